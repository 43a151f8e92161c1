import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { parseAllDocuments } from 'yaml'
import { releaseResourceOf } from '../../src/adapters/registry.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { refOf } from '../../src/kube/object.ts'
import { POD, SECRET, VALIDATING_WEBHOOKS } from '../../src/kube/resources.ts'
import { policy as policyFile } from '../cli/tree.ts'
import { admit, flux, world } from '../engine/world.ts'
import { runCli } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { objectsIn } from '../support/crds.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { HOSTILE, releaseSecret, writeChart } from './fixtures.ts'

const options = needsControlPlane('helm')
const plane = options.skip ? undefined : await ControlPlane.start()
t.teardown(() => plane?.stop())

const LONG = 'apps-a-release-with-a-name-that-is-longer-than-helm-allows'
const SHORTENED = `${LONG.slice(0, 40)}-${createHash('sha256').update(LONG).digest('hex').slice(0, 12)}`

const words = (text) => text.split(' ')
const cli = (args, as = 'admin') =>
  runCli(words(args), { env: { KUBECONFIG: plane.kubeconfigOf(as) }, cwd: plane.folder })
const json = async (args, as) => JSON.parse(succeeded(await cli(`${args} -o json`, as)))
const helm = (args) => run(tool('helm'), [...words(args), '--kubeconfig', plane.kubeconfig])
const create = (secret) => plane.client.create(SECRET, secret)
const summary = ({ name, controller, chart, version, state, verdict }) =>
  [name, controller, chart, version, state, verdict].map((cell) => cell ?? '-').join(' ')

await t.test('releases and history agree with helm after an install, upgrades and a rollback', options, async (t) => {
  const [one, two] = ['1.0.0', '1.1.0'].map((version) => writeChart(plane.folder, version))
  succeeded(await helm(`install web ${one} -n plain --create-namespace --set replicas=2,db.password=first-password`))
  succeeded(await helm(`upgrade web ${two} -n plain --set replicas=2,db.password=other-password,tier=front`))
  succeeded(await helm('rollback web 1 -n plain'))
  t.not((await helm(`upgrade web ${two} -n plain --set replicas=2,tier=not/a/label/s3cr3t`)).status, 0)

  const helms = JSON.parse(succeeded(await helm('history web -n plain -o json')))
  const { releases, warnings } = await json('history web -n plain')
  const [{ revisions, sources, cadence }] = releases
  t.same(warnings, [])
  t.equal(helms.length, 4)
  t.same(
    revisions.map((r) => [r.revision, Date.parse(r.time), r.status, `${r.chart}-${r.version}`, r.appVersion]),
    helms.map((r) => [r.revision, Date.parse(r.updated), r.status, r.chart, r.app_version]),
  )
  t.same(...[revisions, helms].map((all) => all.slice(0, 3).map(({ description }) => description)))
  t.same(
    revisions.map(({ changes }) => changes.map(({ path, change }) => `${change} ${path}`)),
    [
      ['added db.password', 'added replicas'],
      ['changed db.password', 'added tier'],
      ['changed db.password', 'removed tier'],
      ['removed db.password', 'added tier'],
    ],
  )
  t.same(sources, [{ source: 'helm', revisions: 4, oldestRevision: 1, since: revisions[0].time, complete: true }])
  t.equal(cadence.versionChanges, 2)

  const [listed] = JSON.parse(succeeded(await helm('list -n plain -o json')))
  t.strictSame((await json('releases -n plain')).releases, [
    {
      name: listed.name,
      namespace: listed.namespace,
      cluster: null,
      controller: 'helm',
      owner: null,
      chart: 'shop',
      version: '1.1.0',
      wantedVersion: null,
      appVersion: listed.app_version,
      revision: Number(listed.revision),
      updated: revisions[3].time,
      state: listed.status,
      reason: revisions[3].description,
      verdict: null,
      policies: [],
      findings: [],
      otherOwners: [],
    },
  ])

  t.match(helms[3].description, 's3cr3t', 'Helm itself quotes the value')
  t.match(revisions[3].description, /^Upgrade "web" failed: .*Invalid value: <secret>/)
  const printed = await Promise.all(
    ['releases', 'history', 'history --html page.html'].map((c) => cli(`${c} -n plain`)),
  )
  const page = readFileSync(join(plane.folder, 'page.html'), 'utf8')
  for (const text of [printed[1].stdout, page]) t.match(text, '~db.password')
  t.notMatch(JSON.stringify([printed, page, releases]), /s3cr3t|-password|front/)
})

await t.test("Helm's pruning shows as the end of the record", options, async (t) => {
  succeeded(await helm(`upgrade web ${writeChart(plane.folder, '2.0.0')} -n plain --history-max 3`))
  const helms = JSON.parse(succeeded(await helm('history web -n plain -o json')))
  const { stdout } = await cli('history -n plain')
  t.match(
    stdout,
    new RegExp(`hold ${helms.length} revisions, back to revision ${helms[0].revision} .*older ones are gone`),
  )
  t.match(stdout, 'values: unknown')
})

await t.test('one table holds the releases of every controller', options, async (t) => {
  await Promise.all(words('apps flux project argocd').map((name) => plane.createNamespace(name)))
  const objects = objectsIn(readFileSync(packagePath('test', 'inventory', 'cluster.yaml'), 'utf8'))
  await plane.apply(objects)
  for (const { status, ...object } of objects.filter(({ kind, status }) => status && kind !== 'Application')) {
    const ref = refOf(object)
    await plane.client.patch(releaseResourceOf(ref), ref.namespace, ref.name, { status }, { subresource: 'status' })
  }
  await create(releaseSecret('flux', SHORTENED, 1, { version: '1.4.0' }))
  await create(releaseSecret('apps', 'api', 4, { config: { password: 'hunter2-password' } }))
  await create(releaseSecret('apps', 'legacy', 1))
  await create(releaseSecret('kube-system', 'cni', 1, { chart: 'cni', config: { namespace: 'kube-system' } }))

  const { releases, warnings } = await json('releases -A')
  t.same(warnings, [])
  t.same(releases.map(summary), [
    'api flux shop 1.0.0 failed denied',
    `${SHORTENED} flux shop 1.4.0 deployed admitted`,
    'legacy helm shop 1.0.0 deployed -',
    'legacy argo-cd shop - failed admitted',
    'store argo-cd shop 1.1.0 deployed admitted',
    'store argo-cd cache 0123456789abcdef0123456789abcdef01234567 deployed -',
    'worker k3s shop - pending admitted',
    'worker flux shop - suspended admitted',
    'cni k3s cni 1.0.0 pending denied',
    'web helm shop 2.0.0 deployed -',
    'team-monitoring rancher monitoring.cattle.io/v1alpha1 - failed admitted',
    'api flux shop - pending admitted',
  ])
  t.same(
    releases.flatMap(({ name, otherOwners }) => otherOwners.map(({ controller }) => `${name} ${controller}`)),
    ['legacy argo-cd', 'legacy helm', 'worker flux', 'worker k3s'],
    'two sources, a parent and its child, and one name in two clusters are no conflict',
  )
  t.same(
    releases.flatMap(({ reason }) => reason ?? []),
    [
      'Helm upgrade failed: <secret> was refused',
      'chart not found',
      'Job kube-system/helm-install-cni has not finished.',
      'Error: INSTALLATION FAILED: quota exceeded',
    ],
  )
  t.match(releases[0].findings, [{ rule: 'lock', severity: 'deny', policy: 'base', path: 'hostNetwork' }])
})

await t.test('the examples in the manual print what it shows', options, async (t) => {
  const manual = readFileSync(packagePath('docs', 'releases.md'), 'utf8')
  const examples = [...manual.matchAll(/```console\n\$ valuesguard (.*)\n([^`]*)```/g)]
  t.equal(examples.length, 3)
  for (const [, args, shown] of examples) {
    const { status, stdout, stderr } = await cli(args)
    t.same([status, stdout + stderr], [0, shown], args)
  }
})

await t.test('a Helm job that keeps crashing is a failure, whatever Helm last recorded', options, async (t) => {
  const job = JSON.parse(succeeded(await plane.kubectl(words('get job helm-install-cni -n kube-system -o json'))))
  const { metadata, spec } = job.spec.template
  await plane.client.create(POD, { metadata: { ...metadata, namespace: 'kube-system', name: 'job' }, spec })
  const status = { containerStatuses: [{ name: 'helm', restartCount: 3, lastState: { terminated: { exitCode: 1 } } }] }
  await plane.client.patch(POD, 'kube-system', 'job', { status }, { subresource: 'status' })
  const { releases } = await json('releases -n kube-system')
  t.match(
    releases.find(({ name }) => name === 'cni'),
    { state: 'failed', reason: 'Job kube-system/helm-install-cni failed: see its log.' },
  )
})

await t.test("history joins Helm's Secrets and the controllers' status", options, async (t) => {
  const { releases } = await json('history -n apps')
  const [api, shop, cache] = releases.filter(({ name }) => name === 'api' || name === 'store')
  t.same(
    api.revisions.map(({ revision, source, version, valuesChanged }) => [revision, source, version, valuesChanged]),
    [
      [3, 'flux', '0.9.0', null],
      [4, 'helm', '1.0.0', true],
    ],
  )
  t.match(api.sources, [
    { source: 'helm', oldestRevision: 4, complete: false },
    { source: 'flux', oldestRevision: 3, complete: false },
  ])
  t.same(shop.cadence, { versionChanges: 1, lastChange: '2026-02-11T00:00:00.000Z', medianDays: 10 })
  t.same(shop.revisions[1].changes, [
    { path: 'image.tag', change: 'added' },
    { path: 'token', change: 'changed' },
  ])
  t.equal(cache.revisions.length, 1, 'a source that came later has only the later syncs')
  t.notMatch(JSON.stringify(releases), /argo-token|hunter2/)
})

await t.test("one namespace's rights are enough, and what cannot be known is unknown", options, async (t) => {
  const { status, stdout, stderr } = await cli('releases -n apps -o json', 'tenant')
  t.equal(status, 0)
  t.same(JSON.parse(stdout).releases.map(summary), [
    'api flux shop 1.0.0 failed unknown',
    'worker flux shop - suspended unknown',
  ])
  t.match(stderr, /^warning: [^\n]*valuespolicies[^\n]*\n$/)
  t.equal(stderr.match(/secrets/g).length, 1)

  const [own] = (await json('history -n plain', 'tenant')).releases
  t.match(own, { name: 'web', revisions: { length: 3 } })
  const [project] = (await json('releases -n project', 'tenant')).releases
  t.match(project, { state: 'failed', reason: 'Error: INSTALLATION FAILED: quota exceeded' })

  const policy = { apiVersion: 'valuesguard.dev/v1alpha1', kind: 'ValuesPolicy', metadata: { name: 'base' } }
  writeFileSync(join(plane.folder, 'strict.json'), JSON.stringify({ ...policy, spec: { lock: ['hostNetwork'] } }))
  writeFileSync(join(plane.folder, 'lax.json'), JSON.stringify({ ...policy, spec: { lock: ['other'] } }))
  const verdicts = async (flags, as) => (await json(`releases -n apps${flags}`, as)).releases.map((r) => r.verdict)
  t.same(await verdicts(' -p strict.json', 'tenant'), ['denied', 'unknown'], 'a file can deny, and cannot admit')
  t.equal((await verdicts(' -p lax.json'))[0], 'admitted', "a file replaces the cluster's policy of its name")

  await plane.apply(`
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: tenant}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: policies}
    subjects: [{kind: User, name: tenant}]\n---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: policies}
    rules: [{apiGroups: [valuesguard.dev], resources: ["*"], verbs: [list]}]`)
  t.same(await verdicts('', 'tenant'), ['denied', 'unknown'], 'a Secret that only admission can read leaves it open')
})

await t.test('a policy from a file is not held against what its stored version wrote', options, async (t) => {
  const policy = (tier) => ({ match: [{ namespaces: ['trial'] }], enforce: { tier } })
  const { stored } = admit(flux({ interval: '1h' }, { namespace: 'trial' }), world({ policy: policy('old') }))
  await plane.createNamespace('trial')
  await plane.apply([stored, flux({ interval: '1h', values: { tier: 'own' } }, { namespace: 'trial', name: 'own' })])
  const next = {
    apiVersion: 'valuesguard.dev/v1alpha1',
    kind: 'ValuesPolicy',
    metadata: { name: 'p0' },
    spec: policy('new'),
  }
  writeFileSync(join(plane.folder, 'next.json'), JSON.stringify(next))
  const { releases } = await json('releases -n trial -p next.json')
  t.same(
    releases.map(({ name, verdict }) => `${name} ${verdict}`),
    ['app admitted', 'own denied'],
  )

  const spec = { action: 'Audit', match: [{ names: ['own'] }], lock: ['tier'] }
  const audit = { ...next, metadata: { name: 'trial' }, spec }
  writeFileSync(join(plane.folder, 'audit.json'), JSON.stringify(audit))
  const audited = 'releases -n trial -p audit.json'
  const [{ stdout }, listed] = await Promise.all([cli(audited), json(audited)])
  t.match(stdout, /POLICY +AUDIT\ntrial +app .* admitted +-\ntrial +own .* admitted +1\n/)
  t.match(stdout, /^ {2}audit: tier is locked.*\[trial\/lock\]/m)
  t.match(listed.releases[1].findings, [{ rule: 'lock', severity: 'audit', policy: 'trial', path: 'tier' }])
})

await t.test('a corrupt or over-large Secret is one warning each', options, async (t) => {
  await plane.createNamespace('broken')
  const deep = `{"info": {}, "config": ${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}}`
  const payloads = [Buffer.from('s3cr3t'), ...['{"s3cr3t', 'null', Buffer.alloc(2 ** 28), deep].map((p) => gzipSync(p))]
  await create(releaseSecret('broken', 'web', 1, { config: { a: 1 } }))
  for (const [i, payload] of payloads.entries()) await create(releaseSecret('broken', 'web', i + 2, { payload }))
  await create(releaseSecret('broken', 'web', 7, { config: { a: 2 } }))
  await create(releaseSecret('broken', 'lost', 1, { payload: payloads[0] }))

  const { releases, warnings } = await json('history web -n broken')
  t.same(
    warnings.map((warning) => warning.replace(/^Secret broken\/sh.helm.release.v1.web.(v\d) .*?: /, '$1 ')),
    [
      'v2 it is corrupt',
      'v3 it is corrupt',
      'v4 it is corrupt',
      'v5 it expands past the limit of 32 MiB',
      'v6 the values nest deeper than the limit of 64 levels',
    ],
  )
  t.same(releases[0].revisions[6].changes, [{ path: 'a', change: 'changed' }])
  const listing = await json('releases -n broken')
  t.same(listing.releases.map(summary), ['lost helm - - deployed -', 'web helm shop 1.0.0 deployed -'])
  t.equal(listing.warnings.length, 1, 'only the newest Secret of a release is opened')
})

await t.test('names and messages cannot steer the terminal', options, async (t) => {
  await plane.createNamespace('hostile')
  const texts = { chart: HOSTILE, version: HOSTILE, description: '\u001b[2J\nfake', config: { [HOSTILE]: true } }
  await create(releaseSecret('hostile', 'web', 1, { ...texts, status: 'failed' }))
  for (const { stdout } of await Promise.all([cli('releases -n hostile'), cli('history -n hostile')])) {
    t.match(stdout, '\\u001b[2J\\u202e')
    t.notMatch(stdout, /[^\P{Cc}\n]|\u202e|^fake/mu)
  }
})

await t.test('a list longer than a page is read whole', options, async (t) => {
  await plane.createNamespace('many')
  await Promise.all(Array.from({ length: 210 }, (_, i) => create(releaseSecret('many', `r${i % 105}`, i + 1))))
  const { releases } = await json('releases -n many')
  t.same(
    releases.map(({ revision }) => revision).sort((a, b) => a - b),
    Array.from({ length: 105 }, (_, i) => i + 106),
  )
})

await t.test('wrong usage and a cluster that cannot be read exit 2 with the cause', options, async (t) => {
  const cases = [
    ['history nothing -n apps', 'admin', /^error: no release is called nothing in namespace apps; -A looks in all\n$/],
    ['history -n apps --html no/folder.html', 'admin', /^error: cannot write the page: ENOENT[^\n]*\n$/],
    ['releases --context none', 'admin', /^error: cannot read the cluster: [^\n]*"none"[^\n]*\n$/],
    ['releases -n a/b', 'admin', /No namespace can have this name/],
    ['releases -A', 'tenant', /^error: you may not read [^\n]*secrets in namespace default\n$/],
  ]
  for (const [args, as, stderr] of cases) t.match(await cli(args, as), { status: 2, stdout: /^$/, stderr }, args)
  t.same(await cli('releases'), { status: 0, stdout: '', stderr: 'No releases found in namespace default.\n' })
})

await t.test('a record that the gate leaves alone is named, and not judged', options, async (t) => {
  await plane.createNamespace('valuesguard')
  await plane.createNamespace('bypassed', { 'valuesguard.dev/bypass': 'true' })
  const places = ['valuesguard/valuesguard', 'bypassed/web', 'kube-system/valuesguard', 'kube-system/other']
  for (const place of places) await create(releaseSecret(...place.split('/'), 1, { config: { wild: true } }))
  writeFileSync(join(plane.folder, 'tame.yaml'), policyFile('lock: [wild]', 'tame'))
  const judged = async () => {
    const { releases, warnings } = await json('releases -A -p tame.yaml')
    const denied = releases.filter(({ verdict }) => verdict === 'denied').map((one) => `${one.namespace}/${one.name}`)
    const named = (place) => warnings.some((warning) => warning.includes(`${place} has deployed is not judged`))
    return { denied: places.filter((place) => denied.includes(place)), named: places.filter(named) }
  }

  const shipped = parseAllDocuments(readFileSync(packagePath('deploy/webhooks.yaml'), 'utf8'))
    .map((document) => document.toJS())
    .find((object) => object?.kind === VALIDATING_WEBHOOKS.kind)
  const webhooks = shipped.webhooks.map((entry) => ({ ...entry, rules: [] }))
  await plane.client.create(VALIDATING_WEBHOOKS, { ...shipped, webhooks })
  t.same(await judged(), { denied: places.slice(2), named: places.slice(0, 2) })

  const stored = await plane.client.find(VALIDATING_WEBHOOKS, '', shipped.metadata.name)
  const inKubeSystem = webhooks.map((entry) => ({ ...entry, namespaceSelector: {} }))
  await plane.client.replace(VALIDATING_WEBHOOKS, { ...stored, webhooks: inKubeSystem })
  t.same(await judged(), { denied: [places[0], places[3]], named: places.slice(1, 3) })
})
