// What a policy's `object` rules may touch in a release object's spec.
import { nearest, quote } from '../base/nearest.ts'
import { ANY_DEPTH, ANY_ITEM, ANY_KEY, formatPath, parsePattern, type Pattern } from '../values/pattern.ts'
import type { Expansion } from './variables.ts'

/** The spec fields of every kind of release object. A test holds this to what the adapters declare. */
export const SPEC_FIELDS: readonly string[] = `
  authPassCredentials authSecret backOffLimit bootstrap chart chartContent chartRef commonMetadata createNamespace
  dependsOn destination dockerRegistrySecret driftDetection driver failurePolicy forceConflicts healthCheckExprs
  helmApiVersion helmVersion ignoreDifferences info insecureSkipTLSVerify install interval jobImage kubeConfig
  maxHistory persistentClient plainHTTP podSecurityContext postRenderStrategy postRenderers project
  projectNamespaceSelector releaseName repo repoCA repoCAConfigMap revisionHistoryLimit rollback securityContext
  serverSide serviceAccountName set source sourceHydrator sources storageNamespace syncPolicy takeOwnership
  targetNamespace test timeout uninstall upgrade values valuesContent valuesFrom valuesSecrets version waitStrategy`
  .trim()
  .split(/\s+/)

const inArgoSources = (...fields: string[]): string[] =>
  ['source', 'sources[*]', 'sourceHydrator.drySource'].flatMap((source) =>
    fields.map((field) => `${source}.helm.${field}`),
  )

const VALUES = [
  'values',
  'valuesContent',
  'set',
  ...inArgoSources('values', 'valuesObject', 'parameters', 'fileParameters'),
].map(parsePattern)

const REFERENCES = [
  'valuesFrom',
  'valuesSecrets',
  'sources',
  'chart.spec.valuesFiles',
  'chart.spec.valuesFile',
  ...inArgoSources('valueFiles'),
].map(parsePattern)

/** True when the patterns can match one path, or one a path under the other's. */
function mayOverlap(a: Pattern, b: Pattern): boolean {
  for (let i = 0; i < Math.min(a.length, b.length); i++) {
    const [step, other] = [a[i], b[i]]
    if (step === ANY_DEPTH) return true
    const fits = other === ANY_ITEM ? typeof step === 'number' : step === ANY_KEY
    if (step !== other && !fits) return false
  }
  return true
}

/** Why an `object` rule cannot write or lock a path. */
export function objectPathProblem(written: Pattern, use: 'write' | 'lock', declared: Expansion): string | undefined {
  const [top] = written
  if (top === 'suspend') return 'a write that changes only "suspend" is never reviewed, so no rule can hold it'
  if (top === 'spec') return 'paths start inside the spec; leave "spec" out'
  if (typeof top !== 'string') return 'must start with a field of the spec, not a wildcard'
  if (!SPEC_FIELDS.includes(top)) {
    const near = nearest(top, SPEC_FIELDS)
    return `no kind of release has a spec field ${quote(top)}${near ? `; did you mean "${near}"?` : ''}`
  }
  // A variable could hold any key.
  const path = written.map((step) => (typeof step === 'string' && declared.uses(step) > 0 ? ANY_KEY : step))
  if (use === 'lock' && top === 'sources' && path.length <= 2 && path[1] !== ANY_DEPTH) return undefined
  const values = VALUES.find((field) => mayOverlap(path, field))
  if (values) {
    return `would ${use} Helm values (${formatPath(values)}); use the policy's own ${use === 'lock' ? 'lock' : 'defaults, enforce or ensure'}`
  }
  const reference =
    use === 'write' && REFERENCES.find((field) => path.length >= field.length && mayOverlap(path, field))
  return reference
    ? `would bring in values that no rule has seen (${formatPath(reference)}); it can only be locked`
    : undefined
}
