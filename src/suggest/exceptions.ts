// The narrowest exceptions that free today's violations. Each starts at its finding, and widens only while that stays.
import { nameOf } from '../check/results.ts'
import type { ReviewedRelease } from '../check/review-manifests.ts'
import { authorOf, type Finding } from '../engine/index.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { escapeGlob } from '../policy/glob.ts'
import { parseResource, type Parsed } from '../policy/parse.ts'
import { MAX_ENTRIES } from '../policy/schema/common.ts'
import { withAction } from '../policy/with-action.ts'
import { formatPath, isConcrete, parsePattern } from '../values/pattern.ts'
import { startsWith, type Path } from '../values/tree.ts'
import { canonicalJson, type ValueMap } from '../values/value.ts'
import { claimName, nameablePart, selectorFor } from './names.ts'
import { resourceOf, type Review } from './review.ts'

export interface SuggestedException {
  name: string
  policy: string
  release: string
  selector: ValueMap
  /** With neither, the whole policy is lifted. */
  paths: string[]
  objects: string[]
  /** The rules that the release breaks. */
  rules: string[]
}

export interface Exceptions {
  exceptions: SuggestedException[]
  /** One sentence for each violation that stays. */
  unfreeable: string[]
  releases: ReviewedRelease[]
}

/** What an exception can name. */
type Scope = { path: Path } | { object: string }

interface Grant extends Pick<SuggestedException, 'name' | 'policy' | 'release' | 'selector'> {
  /** By finding: the scope in use, and then the wider ones. When none is left, the whole policy is. */
  scopes: Map<string, Scope[]>
  rules: Set<string>
}

/** Each of the `given` policies is judged as if it were in Deny. `taken` are the names of further exceptions. */
export async function suggestExceptions(
  review: Review,
  given: readonly Parsed[],
  taken: readonly string[],
  diagnostics: Diagnostics,
): Promise<Exceptions> {
  const policies = given.map((one) => withAction(one, 'Deny'))
  const authors = new Map(given.map((one) => [`${one.kind}/${one.name}`, one]))
  const names = new Set([...taken, ...given.flatMap(({ kind, name }) => (kind === 'ValuesException' ? name : []))])
  const grants = new Map<string, Grant>()
  const reviewed = await review(policies, diagnostics)

  for (let releases = reviewed; ;) {
    const unfreeable = new Set<string>()
    const widened = new Set<Scope[]>()
    for (const { report } of releases) {
      const violations = report.findings.filter(({ violation }) => violation)
      const selector = violations.length > 0 ? selectorFor(report.settings()) : {}
      for (const finding of violations) {
        const author = authors.get(authorOf(finding) ?? '')
        if (!author && finding.policy !== undefined) continue
        const obstacle = obstacleIn(author)
        if (!author || obstacle) {
          unfreeable.add(`${nameOf(report)}: ${describe(finding)}. ${obstacle ?? ''}`)
          continue
        }
        const key = canonicalJson([author.name, selector])
        const grant = grants.get(key) ?? {
          name: claimName(`${author.name}-${report.namespace}-${report.name}`, names),
          policy: author.name,
          release: nameOf(report),
          selector,
          scopes: new Map<string, Scope[]>(),
          rules: new Set<string>(),
        }
        grants.set(key, grant)
        if (!widen(grant, finding, widened))
          unfreeable.add(`${nameOf(report)}: ${describe(finding)}. No selector of an exception fits the release.`)
      }
    }
    const exceptions = [...grants.values()].map(exceptionOf)
    if (widened.size === 0) return { exceptions, unfreeable: [...unfreeable], releases: reviewed }
    const granted = exceptions.map((one) => parseResource(resourceOf('ValuesException', one.name, specOf(one))))
    releases = await review([...policies, ...granted])
  }
}

function obstacleIn(author: Parsed | undefined): string | undefined {
  if (!author?.ok) return 'It comes from no policy.'
  if (author.kind !== 'ValuesPolicy') return 'A mirror takes no exceptions; use its keep or exclude.'
  return author.resource.seal ? 'A sealed policy takes no exceptions.' : undefined
}

/** Not the finding's message, which may quote a key or an image that is unfit to be shown. */
function describe(finding: Finding): string {
  const where = finding.object ?? formatPath(pathOf(finding))
  return `${finding.rule}${where && ` at ${where}`} [${authorOf(finding) ?? 'input'}]`
}

/** Widens each scope once a round. False when the whole policy is lifted already. */
function widen({ scopes, rules }: Grant, finding: Finding, widened: Set<Scope[]>): boolean {
  const key = JSON.stringify([finding.rule, finding.object ?? finding.path])
  const known = scopes.get(key)
  if (known && widened.has(known)) return true
  if (known?.length === 0) return false
  const next = known?.slice(1) ?? scopesFor(finding)
  scopes.set(key, next)
  widened.add(next)
  rules.add(finding.rule)
  return true
}

function scopesFor(finding: Finding): Scope[] {
  if (finding.object !== undefined && finding.rule === 'rendered') return [{ object: finding.object }]
  const path = pathOf(finding)
  // An enforced `global` value is excepted by its own path, in whichever subchart it is overridden.
  const global = finding.rule === 'enforce' ? path.indexOf('global') : -1
  const own = path.slice(Math.max(global, 0))
  return own.map((_, i) => ({ path: own.slice(0, own.length - i) }))
}

/** The finding's path as far as it can be named. It is cut short before an empty key, which no pattern can hold. */
function pathOf({ path = '' }: Finding): Path {
  for (let text = path; text !== ''; text = text.slice(0, Math.max(0, text.lastIndexOf('.')))) {
    try {
      const steps = parsePattern(text)
      if (isConcrete(steps)) return nameablePart(steps)
    } catch {
      continue
    }
  }
  return []
}

function exceptionOf({ scopes, rules, ...identity }: Grant): SuggestedException {
  const inUse = [...scopes.values()].map(([scope]) => scope)
  const all = inUse.flatMap((scope) => (scope && 'path' in scope ? [scope.path] : []))
  const outermost = all.filter((path) => !all.some((other) => other.length < path.length && startsWith(path, other)))
  const paths = [...new Set(outermost.map(formatPath))].sort()
  const objects = [...new Set(inUse.flatMap((scope) => (scope && 'object' in scope ? escapeGlob(scope.object) : [])))]
  const isWhole = inUse.includes(undefined) || Math.max(paths.length, objects.length) > MAX_ENTRIES
  return { ...identity, rules: [...rules].sort(), ...(isWhole ? { paths: [], objects: [] } : { paths, objects }) }
}

function specOf({ policy, selector, paths, objects }: SuggestedException): ValueMap {
  return { policy, match: [selector], ...(paths.length > 0 && { paths }), ...(objects.length > 0 && { objects }) }
}
