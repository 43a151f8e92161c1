// Argo CD's files in a checkout: the order that Helm gets them in, and those that stay unread.
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { policy, tree } from './tree.ts'

const URL = 'https://git.example.com/acme/site'
const REPO = `--repo ${URL}=site`
const POLICY = { 'p.yaml': policy('lock: [host]\nallowChannels: [valueFiles]') }
const skippedIn = (result) => ({ ...result, skipped: JSON.parse(result.stdout).skipped })
const app = (helm) =>
  JSON.stringify({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: 'shop', namespace: 'argocd' },
    spec: { project: 'default', destination: { name: 'in-cluster' }, source: { repoURL: URL, path: 'front', helm } },
  })

t.test('value files reach Helm once each, in the order of Argo CD', async (t) => {
  const names = ['env/a.yaml', 'env/z.yaml', 'env/eu/b.yaml', 'env/asia/eu/c.yaml', 'old (1)/d.yaml']
  const files = Object.fromEntries(names.map((name) => [`site/front/${name}`, `last: ${name}`]))
  const { root, json } = tree(t, { ...POLICY, ...files })
  symlinkSync('env/eu', join(root, 'site/front/linked'))
  for (const [valueFiles, last] of [
    [['env/z.yaml', 'env/*.yaml'], 'env/a.yaml'],
    [['env/*.yaml', 'env/a.yaml'], 'env/a.yaml'],
    [['env/z*.yaml', 'env/*.yaml'], 'env/a.yaml'],
    [['env/a.yaml', 'env/z.yaml', '/front/env/./a.yaml'], 'env/z.yaml'],
    [['env/**/*.yaml'], 'env/eu/b.yaml'],
    [['env/**/eu/*.yaml'], 'env/asia/eu/c.yaml'],
    [['env/[!z].yaml'], 'env/a.yaml'],
    [['{env/eu,env}/*.yaml'], 'env/eu/b.yaml'],
    [['old (1)/*.yaml'], 'old (1)/d.yaml'],
    [['l*/*.yaml'], 'env/eu/b.yaml'],
  ]) {
    const { releases } = await json(`check -p p.yaml ${REPO} -`, { input: app({ valueFiles }) })
    t.same(releases[0].values, { last }, valueFiles.join())
  }
})

t.test('a file that was not read is named as not judged', async (t) => {
  const { json } = tree(t, { ...POLICY, 'site/front/prod.yaml': 'a: 1' })
  const check = (file, flags) =>
    json(`check -p p.yaml ${flags} -`, { input: app({ valueFiles: [file] }) }).then(skippedIn)
  t.same((await check('prod.yaml', REPO)).skipped, [])
  t.match(await check('prod.yaml', '--strict'), {
    status: 1,
    skipped: [{ reason: 'unreadable', message: /prod.yaml/ }],
  })
  t.match(await check('$ARGOCD_APP_REVISION.yaml', REPO), { status: 0, skipped: [{ message: /at sync time/ }] })
  t.match(await check('https://files.example.com/v.yaml', REPO), { status: 0, skipped: [{ message: /is a URL/ }] })
})

t.test("a checkout gives a folder's chart its real name, and says that a cluster goes by the folder", async (t) => {
  const { json } = tree(t, {
    'p.yaml': policy('match: [{charts: [store]}]\nlock: [host]'),
    'site/front/Chart.yaml': 'apiVersion: v2\nname: store\nversion: 2.1.0',
  })
  const { releases } = await json(`check -p p.yaml ${REPO} -`, { input: app({ values: 'host: 1' }) })
  t.match(releases, [{ chart: 'store', allowed: false }])
  t.same(releases[0].findings.map(({ rule }) => rule).sort(), ['chartFolder', 'lock'])
})
