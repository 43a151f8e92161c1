// Where each effective value of a release comes from, down to the file and line.
import type { Explanation, Origin } from '../engine/index.ts'
import type { Position } from '../io/input-error.ts'
import { readingFlag } from '../io/value-flags.ts'
import { objectOf } from '../repo/manifests.ts'
import type { PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { covers, findAll, isConcrete, parsePattern, type Pattern } from '../values/pattern.ts'
import { withValue, type Path } from '../values/tree.ts'
import type { InputOptions } from './input-options.ts'
import type { Results } from './results.ts'
import type { ReviewedRelease } from './review-manifests.ts'
import { reviewPaths } from './review-paths.ts'

export interface ExplainOptions extends InputOptions {
  release?: string
  path?: string
}

export type PlacedOrigin = Omit<Origin, 'location'> & Partial<Position>
export type ExplainedValue = PlacedOrigin & { path: string; shadows: PlacedOrigin[] }

export interface Explained {
  release: ReviewedRelease
  values: ExplainedValue[]
  object: ExplainedValue[]
}

export async function explainPaths(
  paths: string[],
  options: ExplainOptions,
): Promise<Results & { explained: Explained[] }> {
  const pattern = readingFlag('--path', () => parsePattern(options.path ?? '**'))
  const { releases: all, diagnostics, policyFiles } = await reviewPaths(paths, options)
  const releases = all.filter(({ report: { namespace, name } }) =>
    [undefined, name, `${namespace}/${name}`].includes(options.release),
  )
  if (all.length > 0 && releases.length === 0) diagnostics.error(`no release is called ${options.release ?? ''}`)
  const explained = releases.map((release) => explainRelease(release, pattern, policyFiles))
  return { releases, diagnostics: diagnostics.all, explained }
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
      const inList = Array.isArray(origin.value) && findAll(withValue({}, steps, origin.value), pattern).length > 0
      if (!covers(pattern, steps) && !inList) return []
      const place = ({ value, source, rule, variables, location, ...rank }: Origin): PlacedOrigin => {
        const policy = policyFiles.documents.find((document) => nameOfPolicy(document) === source)
        const position = policy ? positionOf(policy, within(rule ?? '', steps)) : location && release.find(location)
        return { value, source, rule, variables, ...rank, ...position }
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
