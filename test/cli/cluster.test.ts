import t from 'tap'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { denials, helmRelease, ours, policy, secret, stream, tree, valuesFrom } from './tree.ts'

t.test(
  'policies, overlays and missing sources come from a cluster only when a flag asks',
  needsControlPlane(),
  async (t) => {
    const plane = await ControlPlane.start({ crds: ['valuesguard', 'flux'] })
    t.teardown(() => plane.stop())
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
    t.match(await json('check --kubeconfig nowhere web.yaml'), { status: 2, stderr: /^error: cannot read the cluster/ })
  },
)
