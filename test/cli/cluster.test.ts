import { readFileSync } from 'node:fs'
import t from 'tap'
import { stringify } from 'yaml'
import { diffPaths } from '../../src/check/changes.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { listReleases } from '../../src/inventory/releases.ts'
import { POLICY_KINDS } from '../../src/policy/kinds.ts'
import { named, render } from '../chart/chart.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { objectsIn } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { succeeded } from '../support/process.ts'
import { startWebhook } from '../support/webhook.ts'
import { denials, helmRelease, ours, policy, secret, stream, tree, valuesFrom } from './tree.ts'

const options = needsControlPlane('helm')
const plane = options.skip ? undefined : await ControlPlane.start({ crds: ['valuesguard', 'flux'] })
t.teardown(() => plane?.stop())

await t.test('policies, overlays and missing sources come from a cluster only when a flag asks', options, async (t) => {
  const overlay = (name, release, values) =>
    ours('ValuesOverlay', name, `release: {kind: HelmRelease, name: ${release}}\nvalues: ${values}`)
  await plane.apply(
    stream(
      policy('lock: [host]'),
      secret('s', 'host: hunter2'),
      overlay('o', 'web', '{extra: 1}'),
      helmRelease('live', 'interval: 1m'),
    ),
  )
  const { json } = tree(t, {
    'web.yaml': helmRelease('web', valuesFrom('s', 'Secret')),
    's.yaml': secret('s', 'other: 1'),
    'p.yaml': policy('lock: [nothing]'),
    'overlay.yaml': overlay('new', 'live', '{host: 1}'),
  })
  const live = `--kubeconfig ${plane.kubeconfig}`
  const env = { KUBECONFIG: plane.kubeconfig }

  const { status, releases, stdout } = await json(`check ${live} web.yaml`)
  t.same([status, releases[0].values, denials(releases)], [1, { host: '<secret>', extra: 1 }, ['web.yaml:1 host']])
  t.notMatch(stdout, 'hunter2')
  t.same((await json('check web.yaml', { env })).releases[0].values, {}, 'KUBECONFIG alone is not enough')
  t.match(await json('explain --context admin web.yaml s.yaml', { env }), {
    status: 0,
    releases: [{ matched: { policies: ['base'] } }],
  })
  t.equal((await json(`check ${live} -p p.yaml web.yaml`)).status, 0, 'a file replaces the policy of its name')
  t.same(
    denials((await json(`check ${live} overlay.yaml`)).releases),
    ['overlay.yaml:6 host'],
    'an overlay on a stored release',
  )
  t.match(await json(`check --kubeconfig ${plane.kubeconfigOf('tenant')} web.yaml`), {
    status: 2,
    stderr: /cannot read the cluster: .*forbidden/,
  })
  t.match(await json(`explain --release live --kubeconfig ${plane.kubeconfigOf('tenant')}`), {
    status: 2,
    stderr: /live is not among the release objects that you may list/,
  })
  t.match(await json('check --kubeconfig nowhere web.yaml'), { status: 2, stderr: /^error: cannot read the cluster/ })
})

await t.test('commands give the verdict of an installation with baked policies', options, async (t) => {
  const ofKind = (kind, name, spec, metadata = { labels: { by: 'blue' } }) => ({
    apiVersion: 'valuesguard.dev/v1alpha1',
    kind,
    metadata: { name, ...metadata },
    spec,
  })
  const stored = (name, spec, metadata?) => ofKind('ValuesPolicy', name, spec, metadata)
  const release = (namespace, name, values, spec = {}) => {
    const [object] = objectsIn(helmRelease(name, 'interval: 1m'))
    return { ...object, metadata: { name, namespace }, spec: { ...object.spec, values, ...spec } }
  }
  const yaml = (objects) => stream(...objects.map((object) => stringify(object)))

  const policyFile = yaml([
    // A copy of a stored object: the uid does not cost it its rank.
    stored('sealed', { sealed: true, enforce: { rank: 'baked' }, lock: ['hostNetwork'] }, { uid: 'a-copy' }),
    stored('replaced', { defaults: { from: 'baked' } }),
  ])
  const watchNamespaces = ['dev', 'shop', 'free']
  const chart = await render({ policyFile, policySelector: { by: 'blue' }, watchNamespaces })
  const green = await render(
    {
      policyFile: yaml([stored('green', { lock: ['moss'] })]),
      policySelector: { by: 'green' },
      watchNamespaces: ['park'],
    },
    { release: 'valuesguard-green' },
  )
  const labels = { shop: { tier: 'gold' }, free: { 'valuesguard.dev/bypass': 'true' } }
  for (const name of [...watchNamespaces, 'valuesguard', 'park', 'wild'])
    await plane.createNamespace(name, labels[name])

  const rollout = { waves: [{ match: [{ namespaces: ['dev'] }] }] }
  const wave = (name) => JSON.stringify({ enforce: { wave: name } })
  const configMap = { namespace: 'valuesguard', name: 'site', key: 'region' }
  const site = { region: 'north', unrelated: 'not-for-teams' }
  const objects = [
    stored('rival', { sealed: true, priority: 100, enforce: { rank: 'stored' } }),
    stored('replaced', { lock: ['from'] }),
    stored('unselected', { lock: ['replicas'] }, {}),
    stored('waves', { enforce: { wave: 'not yet recorded' }, rollout }),
    stored('gold', {
      match: [{ namespaceSelector: { matchLabels: { tier: 'gold' } } }],
      vars: { region: { configMap } },
      defaults: { region: '{region}', motd: 'yes\n\n' },
      lock: ['debug', 'trace'],
    }),
    ofKind('ValuesException', 'trace', { policy: 'gold', match: [{ names: ['web'] }], paths: ['trace'] }),
    ofKind('ChartProfile', 'learnt', { chart: 'podinfo', digest: `sha256:${'a'.repeat(64)}`, images: [] }),
    ofKind(
      'ValuesOverlay',
      'more',
      { release: { kind: 'HelmRelease', name: 'web' }, values: { extra: 1 } },
      { namespace: 'shop' },
    ),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'site', namespace: 'valuesguard' }, data: site },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'own', namespace: 'shop' },
      stringData: { 'values.yaml': 'key: hunter2' },
    },
    ...[...chart, ...green].filter(({ kind }) => ['Deployment', 'ConfigMap'].includes(kind)),
    named(chart, 'ClusterRole', 'valuesguard-policy-viewer'),
  ]
  // A client-side apply leaves its annotation on every object.
  succeeded(await plane.kubectl(['apply', '--filename', '-'], { input: objects }))
  const status = { rollout: { completed: wave('old'), stages: [{ ...rollout.waves[0], spec: wave('new') }] } }
  await plane.client.patch(POLICY_KINDS[0], '', 'waves', { status }, { subresource: 'status' })

  const candidates = [
    release('shop', 'web', { trace: true, replicas: 2 }),
    release('shop', 'host', { hostNetwork: true }),
    release('shop', 'debug', { debug: true }),
    release('dev', 'debug', { debug: true, from: 'team', moss: true }),
    ...['free', 'wild', 'valuesguard'].map((namespace) => release(namespace, 'host', { hostNetwork: true })),
  ]
  const { root, run, json, write } = tree(t, {
    'baked.yaml': policyFile,
    'apps/all.yaml': yaml(candidates),
    'park.yaml': yaml([release('park', 'host', { hostNetwork: true }), release('park', 'moss', { moss: true })]),
    'next.yaml': yaml([
      stored('gold', { match: [{ namespaces: ['shop'] }], defaults: { region: 'south' }, lock: ['replicas'] }),
      stored('rival', { sealed: true, priority: 200, enforce: { rank: 'edited' } }),
    ]),
  })
  const server = await startWebhook(plane, {
    args: ['-p', `${root}/baked.yaml`, '--policy-selector', 'by=blue', '--watch-namespaces', watchNamespaces.join()],
    // The harness probes with a policy that has no labels.
    manifests: yaml((await render({ watchNamespaces })).filter(({ kind }) => kind.endsWith('WebhookConfiguration'))),
  })
  t.teardown(() => server.stop())
  const other = named(green, 'ValidatingWebhookConfiguration')
  await plane.apply([{ ...other, webhooks: other.webhooks.map((entry) => ({ ...entry, rules: [] })) }])

  const kubeconfig = plane.kubeconfig
  const outcomes = (releases) => releases.map(({ allowed, values }) => (allowed ? values : 'denied'))
  const check = async (path, options) =>
    (await reviewPaths([`${root}/${path}`], options)).releases.map(({ report, unknown }) =>
      unknown ? 'unknown' : report.allowed ? report.values() : 'denied',
    )
  const served = await Promise.all(
    candidates.map(async (input) => {
      const { status, stdout, stderr } = await plane.kubectl(['create', '--dry-run=server', '-o', 'json', '-f', '-'], {
        input,
      })
      return status === 0 ? JSON.parse(stdout).spec.values : /denied the request/.test(stderr) ? 'denied' : stderr
    }),
  )
  t.match(served, [
    { rank: 'baked', from: 'baked', wave: 'old', region: 'north', extra: 1, trace: true },
    'denied',
    'denied',
    { wave: 'new', from: 'team' },
    ...Array(3).fill({ hostNetwork: true, rank: undefined }),
  ])
  t.same(await check('apps', { kubeconfig }), served, 'check agrees with the server')
  const inPark = [{ hostNetwork: true }, 'denied']
  t.same(await check('park.yaml', { kubeconfig }), inPark, 'each installation governs its own namespaces')

  await t.test('an export stands in for the cluster', async (t) => {
    const exported = succeeded(await run(`export --kubeconfig ${kubeconfig}`))
    t.notMatch(exported, /hunter2|not-for-teams|kind: Secret|managedFields|last-applied|resourceVersion|unselected/)
    t.match(exported, /digest: sha256:a{64}/)
    write('apps/cluster.yaml', exported)
    const offline = await json('check --strict -p apps/cluster.yaml apps')
    t.same([outcomes(offline.releases), JSON.parse(offline.stdout).skipped], [served, []])
    const policies = [`${root}/apps/cluster.yaml`]
    t.same(await check('park.yaml', { policies }), inPark)
    const next = [`${root}/next.yaml`]
    write('web.yaml', yaml([release('shop', 'web', {})]))
    t.match(await check('web.yaml', { policies: [...policies, ...next] }), [{ region: 'south', rank: 'baked' }])

    write('shop.yaml', succeeded(await run(`export -n shop --kubeconfig ${kubeconfig}`)))
    t.same(await check('apps/all.yaml', { policies: [`${root}/shop.yaml`] }), served.with(3, 'unknown'))
    t.same(await check('park.yaml', { policies: [`${root}/shop.yaml`] }), ['unknown', 'unknown'])
    write(
      'part.yaml',
      readFileSync(policies[0], 'utf8')
        .split(/^---\n/m)
        .slice(2)
        .join('---\n'),
    )
    await t.rejects(check('web.yaml', { policies: [`${root}/part.yaml`] }), /only a part of an export/)
  })

  await plane.apply([
    candidates[0],
    release('shop', 'keyed', {}, { valuesFrom: [{ kind: 'Secret', name: 'own' }], releaseName: 'vault' }),
  ])

  await t.test('explain and diff need no files', async (t) => {
    const { status, stdout } = await run('explain --release web -n shop', { env: { KUBECONFIG: kubeconfig } })
    t.equal(status, 0)
    t.match(stdout, /^HelmRelease shop\/web: admitted/)
    t.match(stdout, 'rank: "baked"  # ValuesPolicy/sealed (enforce, sealed)')
    for (const row of [
      'may not set hostNetwork  [sealed/lock]',
      'may not set debug  [gold/lock]',
      'may set, by exception, trace',
    ])
      t.match(stdout, row)
    const keyed = await json(`explain --release vault --kubeconfig ${kubeconfig}`)
    t.match(keyed.releases, [{ name: 'keyed', permissions: Array }], 'by the name of its Helm release')
    t.notMatch(keyed.stdout, 'hunter2')

    const diff = await json(`diff --kubeconfig ${kubeconfig} -p next.yaml`)
    const summary = ({ name, allowed, values }) => [
      name,
      allowed.new,
      values.map((one) => `${one.path}=${one.new}`).join(),
    ]
    t.same(
      [diff.status, diff.releases.map(summary)],
      [
        1,
        [
          ['keyed', true, 'motd=undefined,region=south'],
          ['web', false, 'motd=undefined,region=south'],
        ],
      ],
    )
    write('gold.yaml', yaml(objects.filter(({ metadata }) => metadata.name === 'gold')))
    const { changes } = await diffPaths([], { kubeconfig, oldPolicies: [`${root}/gold.yaml`] })
    t.same(
      changes.map(summary)[0],
      ['keyed', true, 'motd=undefined,region=undefined'],
      'a policy that the new side lacks is deleted',
    )
  })

  await t.test('a missing right is named, and admits nothing', async (t) => {
    const tenant = plane.kubeconfigOf('tenant')
    const verdicts = async () => {
      const { releases, warnings } = await listReleases({ kubeconfig: tenant, namespace: 'shop' })
      return [releases.map(({ verdict }) => verdict).join(), warnings.join()]
    }
    const grant = async (name, rules, check) => {
      const apiVersion = 'rbac.authorization.k8s.io/v1'
      const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name }
      await plane.apply([
        ...(rules ? [{ apiVersion, kind: 'ClusterRole', metadata: { name }, rules }] : []),
        {
          apiVersion,
          kind: 'ClusterRoleBinding',
          metadata: { name },
          roleRef,
          subjects: [{ kind: 'User', name: 'tenant' }],
        },
      ])
      await eventually(
        `${name} is granted`,
        async () => (await plane.kubectl(['auth', 'can-i', ...check.split(' ')], { as: 'tenant' })).status === 0,
      )
    }
    const groups = ['valuesguard.dev', 'helm.toolkit.fluxcd.io', 'source.toolkit.fluxcd.io']
    const site = { apiGroups: [''], resources: ['configmaps'], resourceNames: ['site'], verbs: ['get'] }
    await grant(
      'stored',
      [{ apiGroups: groups, resources: ['*'], verbs: ['get', 'list'] }, site],
      'list valuespolicies',
    )

    write('debug.yaml', yaml([release('shop', 'web', { debug: true })]))
    const blind = await run(`check --kubeconfig ${tenant} debug.yaml`)
    t.match(
      blind,
      {
        status: 2,
        stdout: /shop\/web: unknown[^]*0 admitted, 0 denied, 1 unknown/,
        stderr: /forbidden to .*list validatingwebhookconfigurations\S+ at cluster scope/,
      },
      'the labels of the Namespace decide',
    )
    const plain = `--kubeconfig ${tenant} web.yaml`
    t.match(
      await run(`check ${plain}`),
      {
        status: 0,
        stdout: /shop\/web: unknown[^]*0 admitted, 0 denied, 1 unknown; 2 not judged/,
        stderr: /not judged by baked policies.*list validatingwebhookconfigurations/,
      },
      'a role that lists only our kinds does not fail a release that meets the stored policies',
    )
    t.match(await json(`check --strict ${plain}`), { status: 1, releases: [{ allowed: true, unknown: true }] })
    t.match(await verdicts(), ['unknown,unknown', /list validatingwebhookconfigurations/])
    const partial = await run(`export --kubeconfig ${tenant}`)
    t.match(partial, { status: 2, stdout: /name: gold/, stderr: /without the right to list namespaces, validating/ })
    write('partial.yaml', partial.stdout)
    t.same(await check('web.yaml', { policies: [`${root}/partial.yaml`] }), ['unknown'])

    await grant('valuesguard-policy-viewer', undefined, 'list namespaces')
    t.same(await check('apps/all.yaml', { kubeconfig: tenant }), served, "the chart's role is enough")
    t.same(await check('park.yaml', { kubeconfig: tenant }), ['unknown', 'unknown'], 'but not for another installation')
    t.match(await verdicts(), ['unknown,admitted', /get .*secrets in namespace shop/])
    t.match(await run(`diff --kubeconfig ${tenant} -n shop -p next.yaml`), {
      status: 2,
      stdout: /keyed: changed, unknown[^]*web: was admitted, now denied/,
      stderr: /get secrets in namespace shop/,
    })
  })
})
