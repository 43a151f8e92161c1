import { createHash } from 'node:crypto'
import type { Release } from '../adapters/model.ts'
import { append } from '../base/group-by.ts'
import { once } from '../base/once.ts'
import { placeChart, placeImage } from '../images/mirror.ts'
import type { Mirror } from '../policy/model.ts'
import { canonicalJson, mapStrings, type Value } from '../values/value.ts'
import { isRefusal, type Note } from './findings.ts'
import type { Judgement } from './judge.ts'

/** A refusal of a stored release, with all of that release's. */
interface Past {
  note: Note
  among: readonly Note[]
  release: Release
}

const digests = new WeakMap<Value[], string>()

/** Equal for findings with the same policy, rule, path and value, whatever their source. */
export function fingerprint({ policy, rule, path, value, basis }: Note, { release, governance }: Judgement): string {
  const { mirrors } = governance
  // A new mirror changes how an old violation is spelt, not what it is.
  const asStored = (one: Value): Value =>
    mirrors.length === 0 ? one : mapStrings(one, (text) => mirrored(text, mirrors))
  let digest = basis && digests.get(basis)
  if (basis && digest === undefined) {
    digest = createHash('sha256')
      .update(canonicalJson(asStored(basis)))
      .digest('base64')
    digests.set(basis, digest)
  }
  // An old violation in one of an object's charts excuses none in another.
  const chart = release.sharesObject ? (release.chart.name ?? null) : null
  return canonicalJson([
    policy ?? null,
    rule,
    path ?? null,
    chart,
    value === undefined ? [] : [asStored(value)],
    digest ?? null,
  ])
}

function mirrored(text: string, mirrors: readonly Mirror[]): string {
  const placed = text.includes('://') ? placeChart(text, mirrors) : placeImage(text, mirrors)
  return placed.state === 'moved' ? placed.reference : text
}

/** Turns the refusals that the stored release already has into warnings. That is judged only if it has to be. */
export function ratchet(after: readonly Judgement[], stored: () => readonly Judgement[]): readonly Judgement[] {
  if (!after.some(({ notes }) => notes.some(isRefusal))) return after
  const before = stored()
  const old = new Map<string, Past[]>()
  for (const one of before) {
    const among = one.notes.filter(isRefusal)
    for (const note of among) append(old, fingerprint(note, one), { note, among, release: one.release })
  }
  const isInSamePlace = once(() => placeTest(before, after))
  const isOld = (now: Note, judgement: Judgement): boolean => {
    // A violation that another layer overrode does not excuse the same one taking effect.
    const alike = (old.get(fingerprint(now, judgement)) ?? []).filter(
      ({ note, among }) => now.dormant === true || wasInEffect(note, among),
    )
    return alike.length > 0 && (!judgement.release.reach || isInSamePlace()(now, judgement.release, alike))
  }
  return after.map((judgement) => ({
    ...judgement,
    notes: judgement.notes.map((note) =>
      isRefusal(note) && isOld(note, judgement)
        ? { ...note, severity: 'warn', message: `${note.message} (It was there before, so this write is admitted.)` }
        : note,
    ),
  }))
}

/** An old violation at one of an object's destinations excuses none at another. */
function placeTest(
  before: readonly Judgement[],
  after: readonly Judgement[],
): (now: Note, release: Release, alike: readonly Past[]) => boolean {
  const destinationsOf = ({ release }: { release: Release }): readonly string[] => release.reach?.destinations ?? []
  const [known, kept] = [new Set(before.flatMap(destinationsOf)), new Set(after.flatMap(destinationsOf))]
  const setterOf = ({ location }: Note, { reach }: Release): string | undefined =>
    location && reach?.setterOf(location.field)
  return (now, release, alike) => {
    const existing = destinationsOf({ release }).filter((one) => known.has(one))
    const violated = new Set(alike.flatMap(destinationsOf))
    if (existing.length > 0) return existing.every((one) => violated.has(one))
    // A new destination may inherit a violation, and a part that is pointed elsewhere keeps its own.
    const isMissing = now.value === undefined && now.basis === undefined
    const setter = setterOf(now, release)
    return alike.some(
      (past) =>
        isMissing ||
        setterOf(past.note, past.release) === setter ||
        (past.release.part === release.part && !destinationsOf(past).some((one) => kept.has(one))),
    )
  }
}

/** True also when what overrode it, from above or below its path, broke the same rule. */
function wasInEffect({ dormant, policy, rule, path = '' }: Note, among: readonly Note[]): boolean {
  const isUnder = (inner: string, outer: string): boolean =>
    inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`)
  return (
    !dormant ||
    among.some(
      ({ path: other = '', ...note }) =>
        !note.dormant && note.policy === policy && note.rule === rule && (isUnder(path, other) || isUnder(other, path)),
    )
  )
}
