import { jsonText, lines, printable } from '../base/text.ts'
import { exitStatus, findingsOf, identityOf, isGoverned } from '../check/results.ts'
import type { ReviewedRelease } from '../check/review-manifests.ts'
import { reviewPaths } from '../check/review-paths.ts'
import type { Explanation, Origin } from '../engine/model.ts'
import { formatPosition, InputError, type Position } from '../io/input-error.ts'
import { objectOf } from '../repo/manifests.ts'
import type { PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { covers, isConcrete, parsePattern, reachesBelow, type Pattern } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import { ValuesError } from '../values/value.ts'
import type { InputOptions } from './input-options.ts'
import { paintFor, printDiagnostics, type Paint } from './output/terminal.ts'
import { findingRows, headingOf } from './output/text.ts'

export interface ExplainOptions extends InputOptions {
  output: 'text' | 'json'
  release?: string
  path?: string
}

type PlacedOrigin = Omit<Origin, 'location'> & Partial<Position>
type ExplainedValue = PlacedOrigin & { path: string; shadows: PlacedOrigin[] }

interface Explained {
  release: ReviewedRelease
  values: ExplainedValue[]
  object: ExplainedValue[]
}

export async function explain(paths: string[], options: ExplainOptions): Promise<number> {
  const pattern = patternOf(options.path ?? '**')
  const { releases: all, diagnostics, policyFiles } = await reviewPaths(paths, options)
  const releases = all.filter(({ report: { namespace, name } }) =>
    [undefined, name, `${namespace}/${name}`].includes(options.release),
  )
  if (all.length > 0 && releases.length === 0) diagnostics.error(`no release is called ${options.release ?? ''}`)
  const explained = releases.map((release) => explainRelease(release, pattern, policyFiles))
  printDiagnostics(diagnostics.all)
  process.stdout.write(
    options.output === 'json' ? asJson(explained) : asText(explained, options.path, paintFor(process.stdout)),
  )
  return exitStatus({ releases, diagnostics: diagnostics.all })
}

function patternOf(text: string): Pattern {
  try {
    return parsePattern(text)
  } catch (error) {
    throw error instanceof ValuesError ? new InputError(`--path: ${error.message}`) : error
  }
}

/** Nothing for a path that a policy could not name, such as one with an empty key. */
function stepsOf(path: string): Path | undefined {
  try {
    const steps = parsePattern(path)
    return isConcrete(steps) ? steps : undefined
  } catch {
    return undefined
  }
}

function explainRelease(release: ReviewedRelease, pattern: Pattern, policyFiles: PolicyFiles): Explained {
  const entries = (
    explanations: readonly Explanation[],
    within: (rule: string, steps: Path) => Path,
  ): ExplainedValue[] =>
    explanations.flatMap(({ path, shadows, ...origin }) => {
      const steps = stepsOf(path) ?? []
      const inList = Array.isArray(origin.value) && pattern.length > 1 && reachesBelow(pattern, steps)
      if (!covers(pattern, steps) && !inList) return []
      const place = ({ value, source, rule, variables, location }: Origin): PlacedOrigin => {
        const policy = policyFiles.documents.find((document) => nameOfPolicy(document) === source)
        const position = policy ? positionOf(policy, within(rule ?? '', steps)) : location && release.find(location)
        return { value, source, rule, variables, ...position }
      }
      return { path, ...place(origin), shadows: shadows.map(place) }
    })
  const { values, object } = release.report.explain()
  return {
    release,
    values: entries(values, (rule, steps) => ['spec', rule, ...steps]),
    object: entries(object, (rule, steps) => ['spec', 'object', rule, ...steps.slice(1)]),
  }
}

function nameOfPolicy(document: PolicyFiles['documents'][number]): string {
  const { kind, metadata } = objectOf(document)
  return `${kind}/${metadata.name}`
}

function asJson(explained: readonly Explained[]): string {
  const releases = explained.map(({ release, values, object }) => {
    const { allowed, matched } = release.report
    return { ...identityOf(release.report), allowed, matched, values, object, findings: findingsOf(release) }
  })
  return jsonText({ releases })
}

function asText(explained: readonly Explained[], path: string | undefined, paint: Paint): string {
  const from = ({ source, rule, variables = [], file, line }: PlacedOrigin): string => {
    const how = [rule ?? [], variables.map((name) => `{${name}}`)].flat().join(' ')
    return [how ? `${source} (${how})` : source, file === undefined ? [] : formatPosition({ file, line })]
      .flat()
      .join(', ')
  }
  const rowsOf = (entry: ExplainedValue): string[] => [
    `  ${printable(`${entry.path}: ${JSON.stringify(entry.value)}`)}  ${paint('dim', printable(`# ${from(entry)}`))}`,
    ...entry.shadows.map((lost) =>
      paint('dim', printable(`    shadows ${JSON.stringify(lost.value)} from ${from(lost)}`)),
    ),
  ]
  const blocks = explained.map(({ release, values, object }) => {
    const matched = Object.entries(release.report.matched).filter(([, names]) => names.length > 0)
    return lines([
      headingOf(release, paint),
      ...matched.map(([what, names]) => paint('dim', printable(`  # ${what}: ${names.join(', ')}`))),
      ...(isGoverned(release) ? [] : [paint('dim', '  # no policy or mirror applies')]),
      ...(values.length > 0 ? values.flatMap(rowsOf) : [printable(`  (no values${path ? ` at ${path}` : ''})`)]),
      ...(object.length > 0 ? [paint('dim', '  # in the object itself:'), ...object.flatMap(rowsOf)] : []),
      ...findingRows(release, paint),
    ])
  })
  return blocks.join('\n')
}
