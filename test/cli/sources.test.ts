import { execFileSync } from 'node:child_process'
import t from 'tap'
import { needs } from '../support/tools.ts'
import { denials, helmRelease, policy, stream, tree } from './tree.ts'

const KUSTOMIZE = needs('kustomize')
const LOCK = { 'p.yaml': policy('lock: [a]') }
const FLEET = 'https://git.example.com/fleet'

const object = (apiVersion, kind, name, spec) =>
  `${JSON.stringify({ apiVersion, kind, metadata: { name, namespace: 'flux-system' }, spec })}\n`
const source = (kind, name, spec) => object('source.toolkit.fluxcd.io/v1', kind, name, spec)
const applies = (path, kind, name, more = {}) =>
  object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, { path, sourceRef: { kind, name }, ...more })
const generator = (artifacts) =>
  object('source.extensions.fluxcd.io/v1beta1', 'ArtifactGenerator', 'split', {
    sources: [{ alias: 'git', kind: 'GitRepository', name: 'flux-system' }],
    artifacts: Object.entries(artifacts).map(([name, copy]) => ({ name, copy })),
  })
const breaking = (name) => helmRelease(name, 'values: {a: 1}')
const names = ({ releases }) => releases.map(({ namespace, name }) => `${namespace}/${name}`).sort()
const skipped = ({ stdout }) => JSON.parse(stdout).skipped.map(({ reason, file }) => `${file} ${reason}`)

t.test('OCI sources, Buckets and includes are followed to their checkouts', KUSTOMIZE, async (t) => {
  const include = [{ repository: { name: 'shared' }, fromPath: 'deploy', toPath: 'vendor' }]
  const { json } = tree(t, {
    ...LOCK,
    'fleet/all.yaml': stream(
      source('OCIRepository', 'image', { url: 'oci://registry.example.com/apps' }),
      source('Bucket', 'store', { endpoint: 's3.example.com', bucketName: 'apps' }),
      source('GitRepository', 'team', { url: 'ssh://git@git.example.com/team.git', include }),
      source('GitRepository', 'shared', { url: 'https://git.example.com/shared' }),
      applies('./', 'OCIRepository', 'image'),
      applies('./', 'Bucket', 'store'),
      applies('./prod', 'GitRepository', 'team'),
    ),
    'oci/web.yaml': breaking('image'),
    'bucket/web.yaml': breaking('store'),
    'team/prod/kustomization.yaml': 'resources: [../vendor/web.yaml]',
    'shared/deploy/web.yaml': breaking('shared'),
  })
  const repos = [
    'oci://registry.example.com/apps=oci',
    's3.example.com/apps=bucket',
    'https://git.example.com/team=team',
    'https://git.example.com/shared=shared',
  ]
  const { releases, stderr } = await json(`check -p p.yaml --repo ${repos.join(' --repo ')} fleet`)
  t.same(denials(releases).sort(), ['bucket/web.yaml:6 a', 'oci/web.yaml:6 a', 'shared/deploy/web.yaml:6 a'])
  t.equal(stderr, '')
})

t.test('an ArtifactGenerator is followed as it copies, and each release counts once', KUSTOMIZE, async (t) => {
  const from = (name, path) => applies(path, 'ExternalArtifact', name, { targetNamespace: name })
  const { json } = tree(t, {
    ...LOCK,
    'cluster/apps.yaml': stream(from('moved', './prod'), from('mixed', './'), from('packed', './')),
    'cluster/sources.yaml': applies('./sources', 'GitRepository', 'flux-system'),
    'sources/split.yaml': generator({
      moved: [{ from: '@git/apps/**', to: '@artifact/' }],
      mixed: [
        { from: '@git/extra/', to: '@artifact/', exclude: ['old.yaml'] },
        { from: '@git/single/one.yaml', to: '@artifact/renamed.yaml' },
      ],
      packed: [{ from: '@git/apps/all.tgz', to: '@artifact/', strategy: 'Extract' }],
    }),
    'apps/prod/web.yaml': breaking('web'),
    'apps/all.tgz': '',
    'extra/new.yaml': breaking('new'),
    'extra/old.yaml': breaking('old'),
    'single/one.yaml': breaking('one'),
  })
  const result = await json('check -p p.yaml cluster')
  t.same(names(result), ['mixed/new', 'mixed/one', 'moved/web'])
  t.same(denials(result.releases).sort(), ['apps/prod/web.yaml:6 a', 'extra/new.yaml:6 a', 'single/one.yaml:6 a'])
  t.same(skipped(result), ['cluster/apps.yaml generator'])
  t.same(names(await json('check .')), ['default/old', 'mixed/new', 'mixed/one', 'moved/web'])
})

t.test("another repository's path is never taken for a local folder of that name", KUSTOMIZE, async (t) => {
  const files = (own) => ({
    'repo/cluster/all.yaml': stream(
      source('GitRepository', own, { url: FLEET }),
      source('GitRepository', 'vendor', { url: 'https://bot:hunter2@git.example.com/vendor' }),
      applies('./apps', 'GitRepository', own),
      applies('./deploy', 'GitRepository', 'vendor'),
    ),
    'repo/apps/web.yaml': helmRelease('web'),
    'repo/deploy/old.yaml': helmRelease('old'),
  })
  const cloned = (own, remote) => {
    const made = tree(t, files(own))
    for (const args of ['init -q', `remote add origin ${remote}`])
      execFileSync('git', args.split(' '), { cwd: `${made.root}/repo` })
    return made
  }
  const results = {
    '--repo': await tree(t, files('own')).json(`check --repo ${FLEET}=repo repo/cluster`),
    'the remote': await cloned('own', 'git@git.example.com:fleet.git').json('check repo/cluster'),
    'the bootstrap source of a fork': await cloned('flux-system', `${FLEET}-fork`).json('check repo/cluster'),
  }
  for (const [evidence, result] of Object.entries(results)) {
    t.same([names(result), skipped(result)], [['default/web'], ['repo/cluster/all.yaml otherRepository']], evidence)
    t.notMatch(result.stdout + result.stderr, 'hunter2')
  }
})

t.test('a path with a variable waits for the bootstrap that fills it in', KUSTOMIZE, async (t) => {
  const own = { sourceRef: { kind: 'GitRepository', name: 'flux-system' } }
  const { json } = tree(t, {
    'cluster/all.yaml': stream(
      applies('./apps/${ENV}', 'GitRepository', 'apps', own),
      applies('./cluster', 'GitRepository', 'flux-system', { postBuild: { substitute: { ENV: 'prod' } } }),
    ),
    'loose.yaml': applies('./apps/${ENV}', 'GitRepository', 'loose', own),
    'apps/prod/web.yaml': helmRelease('web'),
  })
  const result = await json('check cluster loose.yaml')
  t.same([names(result), skipped(result)], [['default/web'], ['loose.yaml variable']])
})

t.test('whatever may hold Helm values and is not judged is named', async (t) => {
  const application = (path, repoURL = FLEET) =>
    object('argoproj.io/v1alpha1', 'Application', path, { source: { repoURL, path } })
  const set = (spec) => object('fluxcd.controlplane.io/v1', 'ResourceSet', 'set', spec)
  const release = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', spec: {} }
  const named = {
    'appset.yaml generator': object('argoproj.io/v1alpha1', 'ApplicationSet', 'set', { generators: [] }),
    'set.yaml generator': set({ resources: [release] }),
    'set-text.yaml generator': set({ resourcesTemplate: helmRelease('<< inputs.name >>') }),
    'crossplane.yaml otherKind': object('helm.crossplane.io/v1beta1', 'Release', 'r', { forProvider: {} }),
    'rancher.yaml generator': object('provisioning.cattle.io/v1', 'Cluster', 'c', {
      rkeConfig: { additionalManifest: helmRelease('web') },
    }),
    'k0s.yaml otherKind':
      'apiVersion: k0s.k0sproject.io/v1beta1\nkind: ClusterConfig\nspec: {extensions: {helm: {a: 1}}}',
    'fleet-prod.yaml otherKind': 'helm:\n  chart: web\n',
    'helmfile.yaml.gotmpl otherKind': 'releases:\n  - name: {{ .Values.name }}\n',
    'web.yaml.j2 template': helmRelease('web'),
    'jinja.yaml template': `{% if on %}\n${helmRelease('web')}{% endif %}\n`,
    'vendor.yaml otherRepository': application('deploy', 'https://git.example.com/vendor'),
    'outside.yaml leftOut': application('outside'),
    'umbrella.yaml chart': application('umbrella'),
  }
  const { json } = tree(t, {
    ...Object.fromEntries(Object.entries(named).map(([key, text]) => [`in/${key.split(' ')[0]}`, text])),
    'in/ok.yaml': helmRelease('ok'),
    'in/root.yaml': application('in'),
    'in/edge.yaml': object('provisioning.cattle.io/v1', 'Cluster', 'edge', {
      rkeConfig: {
        additionalManifest: 'apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: a}\nspec: {}',
      },
    }),
    'in/accounts.yaml': set({ resources: [{ apiVersion: 'v1', kind: 'ServiceAccount' }] }),
    'umbrella/Chart.yaml': 'name: umbrella',
  })
  const result = await json(`check --repo ${FLEET}=. in`)
  const expected = Object.keys(named).map((key) => `in/${key}`)
  t.same([result.status, skipped(result).sort()], [0, expected.sort()])
})

t.test('a file that cannot be read stops a run only if it may hold a release', async (t) => {
  const pool = 'apiVersion: example.com/v1\nkind: Pool\nmetadata: {name: p}\nspec:\n'
  const { json, write } = tree(t, {
    'ok.yaml': helmRelease('ok'),
    'jinja.yaml': `${pool}  {% for r in ranges %}\n  - {{ r }}\n  {% endfor %}\n`,
    'odd.yaml': `${pool}  a: [\n`,
    'binary.yaml': Buffer.from([0xff, 0xd8, 0, 0x80]),
  })
  const result = await json('check --strict .')
  t.same([result.status, names(result), skipped(result)], [0, ['default/ok'], []])
  write('wide.yaml', Buffer.from(`\ufeff${helmRelease('wide')}`, 'utf16le'))
  write('broken.yaml', helmRelease('broken', 'values: ['))
  t.match(await json('check .'), { status: 2, stderr: /error: broken\.yaml:[^]*error: wide\.yaml: not UTF-8/ })
})
