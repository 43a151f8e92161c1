// What a policy's `object` rules may touch in a release object's spec.
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { nearest, quote } from '../base/nearest.ts'
import { ANY_DEPTH, ANY_ITEM, ANY_KEY, formatPath, parsePattern, type Pattern } from '../values/pattern.ts'
import type { Expansion } from './variables.ts'

export const SPEC_FIELDS = [...new Set(RELEASE_RESOURCES.flatMap(({ specFields }) => specFields))].sort()
const VALUES = RELEASE_RESOURCES.flatMap(({ valuePaths }) => valuePaths).map(parsePattern)
const REFERENCES = RELEASE_RESOURCES.flatMap(({ referencePaths = [] }) => referencePaths).map(parsePattern)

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
  const listsCharts = RELEASE_RESOURCES.some(({ chartList }) => chartList === top)
  if (use === 'lock' && listsCharts && path.length <= 2 && path[1] !== ANY_DEPTH) return undefined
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
