// The same policies for valuesguard and for OPA.
import { API_VERSION } from '../../src/policy/kinds.ts'
import type { ValueMap } from '../../src/values/value.ts'

export const CHART = 'web'
export const LOCKED_KEY = 'hostNetwork'

const LOCKS = [
  ...[LOCKED_KEY, 'hostPID', 'hostIPC', 'priorityClassName', 'extraObjects', 'extraArgs', 'rbac.clusterAdmin'],
  ...['securityContext.privileged', 'securityContext.runAsUser', 'securityContext.capabilities.add'],
  ...['podSecurityContext.sysctls', 'service.externalIPs', 'service.nodePort', 'ingress.className'],
  ...['serviceAccount.name', 'persistence.hostPath', 'image.pullPolicy', 'controllers.app0.hostNetwork'],
  ...['controllers.app0.containers.main.command', 'networkPolicy.enabled'],
]

export interface Rule {
  /** As in a ValuesPolicy. */
  path?: string
  rule: string
  /** The body of a Rego rule that holds when the values break it. */
  broken: string
}

export interface Locks {
  name: string
  chart: string
  lock: string[]
  rules?: readonly Rule[]
}

/** Each policy has 20 locks. Only the first has exactly `LOCKS`, so that no two policies share all their work. */
export function lockPolicies(count: number, matching: number): Locks[] {
  return Array.from({ length: count }, (_, i) => ({
    name: `policy-${i}`,
    chart: i < matching ? CHART : `chart-${i}`,
    lock: LOCKS.map((path) => (i === 0 ? path : `${path}${i}`)),
  }))
}

const resource = (kind: string, name: string, spec: ValueMap): ValueMap => ({
  apiVersion: API_VERSION,
  kind,
  metadata: { name },
  spec,
})

export function asValuesPolicies(policies: readonly Locks[]): ValueMap[] {
  return policies.map(({ name, chart, lock, rules = [] }) => {
    const validate = rules.map(({ path, rule }): ValueMap => (path ? { path, rule } : { rule }))
    return resource('ValuesPolicy', name, { match: [{ charts: [chart] }], lock, validate })
  })
}

export const BASE_AND_MIRROR = [
  resource('ValuesPolicy', 'base', {
    enforce: { securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false }, podLabels: { tier: 'base' } },
    defaults: { replicaCount: 2, resources: { requests: { cpu: '10m', memory: '32Mi' } } },
    lock: [LOCKED_KEY],
  }),
  resource('RegistryMirror', 'mirror', { mirrors: [{ from: '*', to: 'registry.example.com/{registry}' }] }),
]

/** Indexed by chart, with paths split ahead of time. */
export function asOpaData(policies: readonly Locks[]): ValueMap {
  const byChart: Record<string, ValueMap[]> = {}
  for (const { name, chart, lock } of policies)
    (byChart[chart] ??= []).push({ name, locks: lock.map((path) => path.split('.')) })
  return { policies: byChart }
}

export function asRego(policies: readonly Locks[]): string {
  const denials = policies.flatMap(({ chart, rules = [] }) =>
    rules.map(({ broken }, i) => `deny contains "rule ${i} is broken" if { chart == "${chart}"; ${broken} }\n`),
  )
  return [REGO, ...denials].join('\n')
}

/** It does less than a lock of ours, to OPA's advantage: it does not look at what stands above a path. */
const REGO = `package valuesguard

spec := input.request.object.spec

chart := spec.chart.spec.chart if input.request.kind.kind == "HelmRelease"
chart := spec.chart if input.request.kind.kind == "HelmChart"

values := spec.values if input.request.kind.kind == "HelmRelease"
values := yaml.unmarshal(spec.valuesContent) if input.request.kind.kind == "HelmChart"

deny contains message if {
  some policy in data.policies[chart]
  some path in policy.locks
  object.get(values, path, "absent") != "absent"
  message := sprintf("%s is locked by %s", [concat(".", path), policy.name])
}

review := {
  "apiVersion": "admission.k8s.io/v1",
  "kind": "AdmissionReview",
  "response": {"uid": input.request.uid, "allowed": count(deny) == 0, "status": {"message": concat("\\n", deny)}},
}
`
