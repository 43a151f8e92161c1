// `check --base` must give the verdicts and the stored objects that a cluster gives.
import t from 'tap'
import { needsControlPlane } from '../support/control-plane.ts'
import { core, helmRelease, ours, policy } from '../webhook/fixtures.ts'
import { startBothWays } from './both-ways.ts'

const web = (values, spec = {}) => helmRelease('web', { values, ...spec }, 'apps')
const using = (values, kind = 'ConfigMap') => web(values, { valuesFrom: [{ kind, name: 'shared' }] })
const shared = (text) => core('ConfigMap', 'shared', { data: { 'values.yaml': text } }, 'apps')
const secret = (text) => core('Secret', 'shared', { data: { 'values.yaml': btoa(text) } }, 'apps')
const overlay = (values) =>
  ours('ValuesOverlay', 'more', { release: { kind: 'HelmRelease', name: 'web' }, values }, { namespace: 'apps' })
const k3s = (kind, spec) => ({ ...core(kind, 'web', { spec }, 'apps'), apiVersion: 'helm.cattle.io/v1' })
const chart = (valuesContent) => k3s('HelmChart', { chart: 'web', valuesContent })
const config = (valuesContent) => k3s('HelmChartConfig', { valuesContent })
const bypassed = {
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name: 'apps', labels: { 'valuesguard.dev/bypass': '' } },
}

const RULES = policy('rules', {
  match: [{ namespaces: ['apps'] }],
  defaults: { replicas: 2 },
  enforce: { tls: true },
  lock: ['host'],
})
const OWNER = policy('owner', { match: [{ namespaces: ['apps'] }], validate: [{ schema: { required: ['owner'] } }] })

/** A name, whether it is admitted, the objects before, and the objects after. */
const UNDER_RULES = [
  ['a new release', true, [], [web({ a: 1 })]],
  ['a new release with a violation', false, [], [web({ host: 1 })]],
  ['an old violation beside a change', true, [web({ host: 1 })], [web({ host: 1, a: 1 })]],
  ['an old violation with a new value', false, [web({ host: 1 })], [web({ host: 2 })]],
  ['a value dropped for its default', true, [web({ replicas: 5 })], [web({ a: 1 })]],
  ['a suspension', true, [web({ host: 1 })], [web({ host: 1 }, { suspend: true })]],
  ['a ConfigMap that gains a violation', false, [using({}), shared('a: 1')], [using({}), shared('host: 1')]],
  ['a ConfigMap that keeps one', true, [using({}), shared('host: 1')], [using({}), shared('host: 1\nreplicas: 7')]],
  ['a Secret that gains one', false, [using({}, 'Secret'), secret('a: 1')], [using({}, 'Secret'), secret('host: 1')]],
  ['a violating ConfigMap that is newly used', false, [web({}), shared('host: 1')], [using({}), shared('host: 1')]],
  ['an overlay that gains a violation', false, [web({}), overlay({ a: 1 })], [web({}), overlay({ host: 1 })]],
  ['an overlay that keeps one', true, [web({}), overlay({ host: 1 })], [web({}), overlay({ host: 1, a: 1 })]],
  ['a removed overlay', true, [web({ b: 1 }), overlay({ a: 1 })], [web({ b: 1 })]],
  ['a second object beside an old violation', true, [chart('host: 1')], [chart('host: 1'), config('a: 1')]],
  ['a second object with a violation', false, [chart('a: 1')], [chart('a: 1'), config('host: 1')]],
  [
    'a change to the first of two objects',
    true,
    [chart('a: 1'), config('host: 1')],
    [chart('a: 2'), config('host: 1')],
  ],
  ['a bypassed namespace', true, [], [bypassed, web({ host: 1 })]],
]
const UNDER_OWNER = [
  ['a key moved into a ConfigMap', false, [using({ owner: 1 }), shared('a: 1')], [using({}), shared('owner: 1')]],
  ['a key moved out of one', false, [using({}), shared('owner: 1')], [using({ owner: 1 }), shared('a: 1')]],
  ['a key lost with a deleted object', true, [chart('a: 1'), config('owner: 1')], [chart('a: 1')]],
  ['a key moved into a new one', true, [web({ owner: 1 })], [using({}), shared('owner: 1')]],
  ['a key moved between two objects', false, [chart('owner: 1'), config('a: 1')], [chart('a: 1'), config('owner: 1')]],
]

t.setTimeout(300_000)

t.test('files and a cluster agree', needsControlPlane('helm'), async (t) => {
  t.setTimeout(300_000)
  const bothWays = await startBothWays(t)
  const refusals = new Map()
  for (const [rules, cases] of [
    [RULES, UNDER_RULES],
    [OWNER, UNDER_OWNER],
  ]) {
    for (const [name, allowed, before, after] of cases) {
      const { cluster, files, refusal } = await bothWays({ policies: [rules], before, after })
      t.equal(cluster.allowed, allowed, `${name}: the cluster's verdict`, { refusal })
      t.strictSame(files, cluster, `${name}: the same from files`)
      refusals.set(name, refusal)
    }
  }
  t.match(refusals.get('a key moved into a ConfigMap'), 'split the commit')
})
