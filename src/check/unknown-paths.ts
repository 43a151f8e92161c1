// Holds a policy's paths against a chart's defaults: a misspelt lock protects nothing.
import { nearest } from '../base/nearest.ts'
import { readChartDefaults, type ChartDefaults } from '../charts/defaults.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { parseGlob } from '../policy/glob.ts'
import type { SelectorSpec, ValuesPolicySpec } from '../policy/kinds.ts'
import type { Document } from '../repo/documents.ts'
import type { PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { findAll, formatPath, parsePattern, type Pattern } from '../values/pattern.ts'
import { leavesOf, type Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'

interface NamedPath {
  pattern: Pattern
  /** Where the policy names it. */
  field: Path
}

/** Warns of each path that a chart lacks, and says whether there was one. */
export async function flagUnknownPaths(
  charts: readonly string[],
  { documents }: PolicyFiles,
  diagnostics: Diagnostics,
): Promise<boolean> {
  let flagged = false
  for (const file of charts) {
    const chart = await readChartDefaults(file)
    const policies = documents.filter((document) => isPolicyFor(document, chart.name))
    if (policies.length === 0) diagnostics.error(`no ValuesPolicy from -p applies to the chart ${chart.name}`, { file })
    for (const document of policies) {
      for (const { pattern, field } of pathsIn(document.value.spec ?? {})) {
        const fault = faultOf(pattern, chart)
        if (fault)
          diagnostics.warn(
            `${String(field[0])} names ${formatPath(pattern)}, but ${fault}`,
            positionOf(document, ['spec', ...field]),
          )
        flagged ||= fault !== undefined
      }
    }
  }
  return flagged
}

function isPolicyFor({ value }: Document, chart: string): boolean {
  const { match } = (value.spec ?? {}) as { match?: SelectorSpec[] | null }
  const fits = ({ charts }: SelectorSpec): boolean => charts?.some((glob) => parseGlob(glob).test(chart)) ?? true
  return value.kind === 'ValuesPolicy' && (match?.some(fits) ?? true)
}

function pathsIn(written: Value): NamedPath[] {
  const spec = written as ValuesPolicySpec
  const trees = (rules: Pick<ValuesPolicySpec, 'defaults' | 'enforce'>, above: Pattern, at: Path): NamedPath[] =>
    (['defaults', 'enforce'] as const).flatMap((verb) =>
      leavesOf((rules[verb] ?? {}) as ValueMap).map(({ path }) => ({
        pattern: [...above, ...path],
        field: [...at, verb, ...path],
      })),
    )
  const listed = (verb: string, paths: readonly (string | undefined)[] | undefined): NamedPath[] =>
    (paths ?? []).flatMap((path, i) => (path === undefined ? [] : { pattern: parsePattern(path), field: [verb, i] }))
  return [
    ...trees(spec, [], []),
    ...(['lock', 'allowOnly', 'atomic'] as const).flatMap((verb) => listed(verb, spec[verb])),
    ...(['validate', 'ensure'] as const).flatMap((verb) =>
      listed(
        verb,
        spec[verb]?.map(({ path }) => path),
      ),
    ),
    ...(spec.each ?? []).flatMap((rule, i) => trees(rule, parsePattern(rule.path), ['each', i])),
  ]
}

/**
 * A key is unknown where the defaults have other keys but not this one. An empty map, a null and a list may hold
 * anything, and so may what lies below a wildcard.
 */
function faultOf(pattern: Pattern, { name, values }: ChartDefaults): string | undefined {
  for (const [depth, key] of pattern.entries()) {
    if (typeof key !== 'string' || key.includes('{')) return undefined
    const above = pattern.slice(0, depth)
    const map = findAll(values, above)[0]?.value
    const isOpen = map === null || Array.isArray(map) || (isMap(map) && Object.keys(map).length === 0)
    if (isOpen) return undefined
    if (!isMap(map)) return `in the chart ${name}, ${formatPath(above)} is not a map`
    if (Object.hasOwn(map, key)) continue
    if (depth === 0 && key === 'global') return undefined
    const meant = nearest(key, Object.keys(map))
    const advice = meant === undefined ? '' : `; did you mean ${formatPath([...above, meant])}?`
    return `the chart ${name} has no ${formatPath([...above, key])}${advice}`
  }
  return undefined
}
