import t from 'tap'
import { simple } from '../charts/charts.ts'
import { configMap, helmRelease, ours, policy, stream, tree, valuesFrom } from '../cli/tree.ts'
import { needs } from '../support/tools.ts'

const KUSTOMIZE = needs('kustomize')
t.setTimeout(300_000)

const flux = (name, path, postBuild) => `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ${name}, namespace: flux-system}
spec: {path: ${path}, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: ${postBuild}}
`
const source = (kind, name, data) =>
  `{apiVersion: v1, kind: ${kind}, metadata: {name: ${name}, namespace: flux-system}, data: ${data}}\n`
const HIDDEN = stream(
  flux('apps', './apps', '{substituteFrom: [{kind: Secret, name: s}]}'),
  source('Secret', 's', '{X: aHVudGVyMg==}'),
)
const MIRROR = ours('RegistryMirror', 'm', 'action: Deny\nmirrors: [{from: ghcr.io, to: m.example/ghcr}]')
const values = (name, text) => helmRelease(name, `values: ${text}`)

async function check(t, files, more = '') {
  const { json } = tree(t, {
    '.git/HEAD': '',
    'p.yaml': policy('lock: [locked]'),
    'cluster/apps.yaml': HIDDEN,
    ...files,
  })
  const result = await json(`check -p p.yaml cluster${more}`)
  const { skipped } = JSON.parse(result.stdout)
  const outcomeOf = ({ name, allowed }) =>
    !allowed ? 'refused' : skipped.some(({ message }) => message.includes(`/${name}:`)) ? 'not judged' : 'admitted'
  return { ...result, skipped, outcomes: Object.fromEntries(result.releases.map((one) => [one.name, outcomeOf(one)])) }
}

t.test('a rule that needs an unknown value is not judged, and the others still are', KUSTOMIZE, async (t) => {
  const rules = policy(`lock: [locked, host.network]
enforce: {tls: true}
ensure: [{path: env, key: name, items: [{name: A, value: a}]}]
allowCharts: [{name: podinfo}, {name: pinned, version: 1.x}]
validate:
  - {path: domain, schema: {pattern: '^[a-z.]+$'}}
  - {path: loose, schema: {not: {const: bad}}}
  - {path: cert, schema: {if: {properties: {own: {const: true}}}, else: {required: [issuer]}}}
  - schema: {properties: {replicas: {maximum: 3}, banned: false}}`)
  const chart = (name, text) => helmRelease(name).replace('podinfo', text)
  const cases = {
    'not judged': [
      values('pattern', '{domain: "web.${X}"}'),
      values('would-pass', '{loose: "${X}"}'),
      values('nested', '{replicas: "${X}"}'),
      values('condition', '{cert: {own: "${X}"}}'),
      values('enforced', '{tls: "${X}"}'),
      values('ensured', '{env: [{name: A, value: "${X}"}]}'),
      values('item-name', '{env: [{name: "${X}", value: b}]}'),
      values('above-lock', '{host: "${X}"}'),
      values('key', '{"${X}": 1}'),
      values('image', '{image: "${X}"}'),
      values('repository', '{image: {registry: quay.io, repository: "${X}"}}'),
      chart('version', 'pinned, version: "${X}"'),
      stream(helmRelease('whole', valuesFrom('v')), configMap('v', '${X}')),
    ],
    refused: [
      values('lock', '{locked: "${X}"}'),
      values('forbidden', '{banned: "${X}"}'),
      values('beside', '{replicas: 9, other: "${X}"}'),
      values('escaped', '{domain: "$${Y}"}'),
      values('outside', '{image: "quay.io/a/b:${X}"}'),
      chart('other-chart', 'other, version: "${X}"'),
    ],
    admitted: [values('unread', '{other: "${X}"}'), values('tag', '{image: "ghcr.io/a/b:${X}"}')],
  }
  const { outcomes, stdout } = await check(t, {
    'p.yaml': stream(rules, MIRROR),
    'apps/all.yaml': stream(...Object.values(cases).flat()),
  })
  const expected = Object.entries(cases).flatMap(([outcome, all]) =>
    all.map((text) => [/metadata: \{name: ([\w-]+)/.exec(text)[1], outcome]),
  )
  t.strictSame(outcomes, Object.fromEntries(expected))
  t.notMatch(stdout, 'hunter2')
})

t.test('a policy whose selector needs an unknown value is not judged', KUSTOMIZE, async (t) => {
  const { outcomes } = await check(t, {
    'p.yaml': stream(
      policy('match: [{names: [target], targetNamespaces: [prod]}]\nlock: [a]', 'namespace'),
      policy('match: [{names: [version], chartVersion: "<2"}]\nlock: [a]', 'version'),
      policy('match: [{names: [listed]}]\nallowOnly: [b]', 'names'),
    ),
    'apps/all.yaml': stream(
      helmRelease('target', 'targetNamespace: ${X}'),
      helmRelease('unselected', 'targetNamespace: ${X}'),
      helmRelease('listed', 'targetNamespace: ${X}\nvalues: {a: "${X}"}'),
      values('version', '{a: 1}').replace('podinfo', 'podinfo, version: "${X}"'),
    ),
  })
  t.strictSame(outcomes, { target: 'not judged', unselected: 'admitted', listed: 'refused', version: 'not judged' })
})

t.test('each field of postBuild decides what is known', KUSTOMIZE, async (t) => {
  const builds = {
    always: '{substituteStrategy: Always}',
    idle: '{}',
    optional: '{substituteFrom: [{kind: ConfigMap, name: absent, optional: true}]}',
    lent: '{substituteFrom: [{kind: ConfigMap, name: lent}]}',
    inline: '{substitute: {N: "5"}, substituteFrom: [{kind: ConfigMap, name: lent}]}',
    outranked: '{substituteFrom: [{kind: ConfigMap, name: lent}, {kind: Secret, name: later}]}',
  }
  const quoted = (name, postBuild) => flux(name, `./${name}`, postBuild.replace('{N:', '{"N":'))
  const { releases, skipped, stderr } = await check(
    t,
    {
      'cluster/apps.yaml': stream(
        ...Object.entries(builds).map(([name, postBuild]) => quoted(name, postBuild)),
        quoted('unset', builds.always),
        HIDDEN,
      ),
      ...Object.fromEntries(Object.keys(builds).map((name) => [`${name}/r.yaml`, values(name, '{a: "${N:=2}"}')])),
      'unset/r.yaml': values('unset', '{a: "${U}"}'),
      'apps/child.yaml': quoted('child', '{substitute: {N: "v${X}"}}'),
      'child/r.yaml': values('child', '{a: "${N}"}'),
      'lent.yaml': source('ConfigMap', 'lent', '{"N": "3"}'),
    },
    ' lent.yaml',
  )
  t.strictSame(Object.fromEntries(releases.map(({ name, values }) => [name, values.a])), {
    always: 2,
    idle: '${N:=2}',
    optional: '${N:=2}',
    lent: 3,
    inline: 5,
    outranked: 3,
    unset: '${U}',
    child: '${N}',
  })
  t.match(skipped.map(({ message }) => message).sort(), ['nothing sets ${U}', 'Secret/later is not among the inputs'])
  t.notMatch(stderr, 'lent.yaml')
})

t.test('images --charts hands no unknown value to Helm', needs('kustomize', 'helm'), async (t) => {
  const web = (name, text) => values(name, text).replace('podinfo', 'web')
  const { run } = tree(t, {
    '.git/HEAD': '',
    ...simple('web', 'ghcr.io/acme/web'),
    'm.yaml': MIRROR,
    'cluster/apps.yaml': HIDDEN,
    'apps/all.yaml': stream(
      web('hidden', '{image: {repository: "${X}"}}'),
      web('partial', '{image: {repository: ghcr.io/acme/web}, host: "${X}"}'),
    ),
  })
  const { status, stdout, stderr } = await run('images -p m.yaml --charts charts cluster')
  t.same([status, stdout], [0, 'ghcr.io/acme/web:1.2.0 m.example/ghcr/acme/web:1.2.0\n'])
  t.match(stderr, 'hidden: the chart is not rendered')
  t.match(stderr, 'partial: the chart is rendered without some values')
})
