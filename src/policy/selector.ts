import type { Identity } from '../adapters/model.ts'
import type { Path } from '../values/tree.ts'
import { ValuesError } from '../values/value.ts'
import { parseGlob, type Glob } from './glob.ts'
import type { SelectorSpec } from './kinds.ts'
import { readLabelSelector, type Labels } from './label-selector.ts'
import type { LabelsOf } from './model.ts'
import type { Problems } from './problems.ts'
import { parseVersionRange, type VersionRange } from './versions.ts'

/** What each list of a selector is compared with. */
export const SUBJECTS = {
  kinds: (identity) => [identity.kind],
  names: (identity) => identity.names,
  charts: (identity) => identity.charts,
  namespaces: (identity) => [identity.namespace, identity.targetNamespace],
  targetNamespaces: (identity) => [identity.targetNamespace],
  projects: (identity) => (identity.project === undefined ? [] : [identity.project]),
  clusters: (identity) => identity.clusters ?? [],
} satisfies Record<string, (identity: Identity) => readonly string[]>

export type ListName = keyof typeof SUBJECTS

export interface Selector {
  lists: readonly { name: ListName; globs: readonly Glob[] }[]
  chartVersion?: VersionRange
  namespaceSelector?: (labels: Labels) => boolean
  /** Labels of which the namespace selector demands one of some values, for indexing. */
  labels: readonly { key: string; values: readonly string[] }[]
}

/** The releases that a policy or mirror applies to. */
export interface Scope {
  match: readonly Selector[]
  exclude: readonly Selector[]
}

const EVERY_RELEASE: Selector = { lists: [], labels: [] }

const fits = (globs: readonly Glob[], subject: string): boolean => globs.some((glob) => glob.test(subject))

/** For `match`, where doubt brings a release in. Labels come last, since they may have to be fetched. */
export function mayHold(selector: Selector, identity: Identity, labelsOf: LabelsOf): boolean {
  const { lists, chartVersion, namespaceSelector } = selector
  return (
    lists.every(({ name, globs }) => SUBJECTS[name](identity).some((subject) => fits(globs, subject))) &&
    (!chartVersion || chartVersion.mayInclude(identity.chartVersion)) &&
    (!namespaceSelector || SUBJECTS.namespaces(identity).some((namespace) => namespaceSelector(labelsOf(namespace))))
  )
}

/** For `exclude` and exceptions, where a team must not get out by choosing a release name or a target namespace. */
export function surelyHolds(selector: Selector, identity: Identity, labelsOf: LabelsOf): boolean {
  const { lists, chartVersion, namespaceSelector } = selector
  return (
    lists.every(({ name, globs }) => {
      const subjects = name === 'names' ? identity.names.slice(0, 1) : SUBJECTS[name](identity)
      const isListed = (subject: string): boolean => fits(globs, subject)
      return name === 'namespaces' ? subjects.every(isListed) : subjects.some(isListed)
    }) &&
    (!chartVersion || chartVersion.contains(identity.chartVersion)) &&
    (!namespaceSelector || SUBJECTS.namespaces(identity).every((namespace) => namespaceSelector(labelsOf(namespace))))
  )
}

export function readMatch(match: readonly SelectorSpec[] | undefined, problems: Problems): Selector[] {
  if (!match) return [EVERY_RELEASE]
  return readSelectors(['spec', 'match'], match, problems)
}

export function readSelectors(field: Path, selectors: readonly SelectorSpec[], problems: Problems): Selector[] {
  return problems.readEach(field, selectors, (spec, at) => readSelector(spec, at, problems))
}

/** A release that another object generates has that object's identity too. */
export function anyMayHold(
  selectors: readonly Selector[],
  identities: readonly Identity[],
  labelsOf: LabelsOf,
): boolean {
  return selectors.some((selector) => identities.some((identity) => mayHold(selector, identity, labelsOf)))
}

/** As `match`, except that a release whose version is in doubt waits for a later wave. */
export function isInWave(selectors: readonly Selector[], identities: readonly Identity[], labelsOf: LabelsOf): boolean {
  return identities.some((identity) =>
    selectors.some(
      (selector) =>
        (selector.chartVersion?.contains(identity.chartVersion) ?? true) && mayHold(selector, identity, labelsOf),
    ),
  )
}

export function readScope(spec: { match?: SelectorSpec[]; exclude?: SelectorSpec[] }, problems: Problems): Scope {
  return {
    match: readMatch(spec.match, problems),
    exclude: problems.readEach(['spec', 'exclude'], spec.exclude, (selector, field) => {
      if (Object.keys(selector).length === 0) throw new ValuesError('an empty selector would exclude every release')
      return readSelector(selector, field, problems)
    }),
  }
}

function readSelector(spec: SelectorSpec, field: Path, problems: Problems): Selector {
  const { matchLabels = {}, matchExpressions = [] } = spec.namespaceSelector ?? {}
  return {
    lists: (Object.keys(SUBJECTS) as ListName[])
      .filter((name) => spec[name])
      .map((name) => ({
        name,
        globs: problems.readEach([...field, name], spec[name], (text) => readGlob(text, name)),
      })),
    chartVersion: problems.read([...field, 'chartVersion'], spec.chartVersion, parseVersionRange),
    namespaceSelector: problems.read([...field, 'namespaceSelector'], spec.namespaceSelector, (selector, at) =>
      readLabelSelector(selector, at, problems),
    ),
    labels: [
      ...Object.entries(matchLabels).map(([key, value]) => ({ key, values: [value] })),
      ...matchExpressions.filter(({ operator }) => operator === 'In').map(({ key, values = [] }) => ({ key, values })),
    ],
  }
}

/** Refuses what looks like a richer pattern: it would match nothing, and the policy would protect nothing. */
function readGlob(text: string, list: ListName): Glob {
  if (/\{[\w-]+\}/.test(text)) throw new ValuesError('variables do not expand in a selector')
  // A cluster's server may be an IPv6 address in brackets.
  if ((list === 'clusters' ? /^!|[{}|^$]/ : /^!|[[\]{}|^$,]/).test(text)) {
    throw new ValuesError('a name takes only the wildcards * and ?; list alternatives one by one, or use exclude')
  }
  return parseGlob(text)
}
