// Where each effective value of a release comes from, down to the file and line.
import { releasesOf } from '../adapters/registry.ts'
import type { Explanation, Origin } from '../engine/index.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import type { Position } from '../io/input-error.ts'
import { readingFlag } from '../io/value-flags.ts'
import { NO_OBJECTS } from '../kube/object.ts'
import { objectOf, type Manifest } from '../repo/manifests.ts'
import type { PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { covers, findAll, isConcrete, parsePattern, type Pattern } from '../values/pattern.ts'
import { withValue, type Path } from '../values/tree.ts'
import type { InputOptions } from './input-options.ts'
import { noteUnread, withCluster } from './policy-source.ts'
import type { Results } from './results.ts'
import { isRelease, type ReviewedRelease } from './review-manifests.ts'
import { reviewPaths, type ReviewedPaths } from './review-paths.ts'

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
  const { releases, diagnostics, policyFiles } = await (paths.length > 0 ? inFiles(paths, options) : inCluster(options))
  const explained = releases.map((release) => explainRelease(release, pattern, policyFiles))
  return { releases, diagnostics: diagnostics.all, explained }
}

async function inFiles(paths: string[], options: ExplainOptions): Promise<ReviewedPaths> {
  const reviewed = await reviewPaths(paths, options)
  const releases = reviewed.releases.filter(({ report: { namespace, name } }) =>
    [undefined, name, `${namespace}/${name}`].includes(options.release),
  )
  if (reviewed.releases.length > 0 && releases.length === 0)
    reviewed.diagnostics.error(`no release is called ${options.release ?? ''}`)
  return { ...reviewed, releases }
}

/** Finds a release by the name of its object, or by the name that Helm and `releases` show. */
async function inCluster(options: ExplainOptions): Promise<ReviewedPaths> {
  const [, namespace = options.namespace, name] = /^(?:([^/]+)\/)?(.*)$/s.exec(options.release ?? '') ?? []
  const isWanted = ({ object }: Manifest): boolean =>
    isRelease({ object }) &&
    (object.metadata.name === name || releasesOf(object, NO_OBJECTS).some(({ releaseName }) => releaseName === name))
  const { listStoredReleases } = await import('../live/stored-releases.ts')
  const diagnostics = new Diagnostics()
  return withCluster(options, diagnostics, async (cluster) => {
    const { manifests, complete } = await listStoredReleases(cluster, namespace)
    const stored = manifests.filter(isWanted)
    const live = options.policies ? 'readmitted' : 'stored'
    const reviewed = await reviewPaths([], options, { cluster, diagnostics, stored, live })
    const isFound = reviewed.releases.length > 0
    noteUnread(reviewed.releases, cluster, diagnostics, complete || isFound)
    const place = namespace ? `namespace ${namespace}` : 'any namespace'
    const advice = namespace ? '' : '; name its namespace with -n'
    if (!isFound)
      diagnostics.error(
        complete
          ? `no release object is called ${name ?? ''} in ${place}`
          : `${name ?? ''} is not among the release objects that you may list${advice}`,
      )
    return reviewed
  })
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
