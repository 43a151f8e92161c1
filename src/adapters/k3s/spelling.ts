// The controller updates a HelmChart through its Go types, which spell some fields of `spec` in their own way.
import type { Path } from '../../values/tree.ts'
import { isEqual, isMap, type Value } from '../../values/value.ts'
import { OMITTED } from '../unchanged.ts'

const SECONDS: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 }
const DURATION_PART = /(\d{1,12}(?:\.\d{0,9})?)(ns|us|µs|ms|s|m|h)/g
const SECURITY_CONTEXTS: readonly unknown[] = ['podSecurityContext', 'securityContext']

export function meaningOf(path: Path, value: Value | undefined): Value | undefined {
  if (SECURITY_CONTEXTS.includes(path[0])) return withoutEmpty(value)
  if (path.length !== 1) return value
  if (path[0] === 'timeout' && typeof value === 'string') return durationOf(value)
  return OMITTED.some((empty) => isEqual(empty, value)) ? undefined : value
}

/** In a security context, booleans and maps are pointers, and so they stay. */
function withoutEmpty(value: Value | undefined): Value | undefined {
  if (value === '' || isEqual(value, [])) return undefined
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child]) => {
      const kept = withoutEmpty(child)
      return kept === undefined ? [] : [[key, kept]]
    }),
  )
}

/** Text that is no duration stays as it is. */
function durationOf(text: string): string {
  if (text === '' || text.replace(DURATION_PART, '') !== '') return text
  const parts = [...text.matchAll(DURATION_PART)]
  return `${parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit] ?? 0), 0).toFixed(9)}s`
}
