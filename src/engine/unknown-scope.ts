// Policies and mirrors that may or may not apply, because a selector asks for a part of the release that is unknown.
import type { Identity } from '../adapters/model.ts'
import type { LabelsOf } from '../policy/model.ts'
import { mayHold, SUBJECTS, surelyHolds, type Scope, type Selector } from '../policy/selector.ts'
import type { Unknowns } from '../values/unknowns.ts'
import { authorOf, isRefusal, noteOf, type Note } from './findings.ts'
import { labelsOf } from './governance.ts'
import type { Context } from './model.ts'

/** Names each of them as not judged, and turns its refusals into warnings. */
export function withDoubtfulScopes(identity: Identity, notes: Note[], context: Context): Note[] {
  const { unknowns, policies, objects, now } = context
  const parts = [...Object.values(SUBJECTS).flatMap((subjects) => subjects(identity)), identity.chartVersion ?? '']
  if (!unknowns?.holds(parts)) return notes
  const isDoubtful = (scope: Scope): boolean => inDoubt(scope, identity, unknowns, (name) => labelsOf(name, objects))
  const exceptedFrom = (name: string): Selector[] =>
    policies.exceptions.flatMap(({ policy, match, expires = Infinity }) =>
      policy === name && now < expires ? match : [],
    )
  const message = `Whether it applies is not judged: ${unknowns.explain(parts)}.`
  const doubts = [
    ...policies.policies
      .filter(
        ({ name, scope }) =>
          isDoubtful(scope) || isDoubtful({ ...scope, exclude: [...scope.exclude, ...exceptedFrom(name)] }),
      )
      .map((policy) =>
        noteOf({ rule: 'vars', message: `ValuesPolicy/${policy.name}: ${message}`, skipped: 'variable' }, [], policy),
      ),
    ...policies.mirrors
      .filter(({ scope }) => isDoubtful(scope))
      .map((mirror) =>
        noteOf(
          { rule: 'mirror', message: `RegistryMirror/${mirror.name}: ${message}`, skipped: 'variable' },
          [],
          mirror,
        ),
      ),
  ]
  const authors = new Set(doubts.map(authorOf))
  const soften = (note: Note): Note =>
    isRefusal(note) && authors.has(authorOf(note)) ? { ...note, severity: 'warn' } : note
  return [...notes.map(soften), ...doubts]
}

function inDoubt({ match, exclude }: Scope, identity: Identity, unknowns: Unknowns, labels: LabelsOf): boolean {
  const hidesVersion = unknowns.holds(identity.chartVersion)
  const knownPart = (selector: Selector): Selector => ({
    ...selector,
    lists: selector.lists.filter(({ name }) => !unknowns.holds([...SUBJECTS[name](identity)])),
    chartVersion: hidesVersion ? undefined : selector.chartVersion,
    namespaceSelector: unknowns.holds(SUBJECTS.namespaces(identity)) ? undefined : selector.namespaceSelector,
  })
  const isSure = (selector: Selector): boolean => {
    const known = knownPart(selector)
    return known.chartVersion === selector.chartVersion && known.namespaceSelector === selector.namespaceSelector
  }
  if (!match.some((one) => mayHold(knownPart(one), identity, labels))) return false
  if (exclude.some((one) => isSure(one) && surelyHolds(one, identity, labels))) return false
  return (
    !match.some((one) => isSure(one) && mayHold(one, identity, labels)) ||
    exclude.some((one) => surelyHolds(knownPart(one), identity, labels))
  )
}
