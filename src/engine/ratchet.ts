import { placeChart, placeImage } from '../images/mirror.ts'
import type { Mirror } from '../policy/model.ts'
import { canonicalJson, mapStrings } from '../values/value.ts'
import { isRefusal, type Note } from './findings.ts'
import type { Judgement } from './judge.ts'

/** Equal for findings with the same policy, rule, path and value, whatever their source. */
export function fingerprint({ policy, rule, path, value }: Note, { release, governance }: Judgement): string {
  const { mirrors } = governance
  // A new mirror changes how an old violation is spelt, not what it is.
  const stored =
    value === undefined || mirrors.length === 0 ? value : mapStrings(value, (text) => mirrored(text, mirrors))
  // An old violation in one of an object's charts excuses none in another.
  const chart = release.sharesObject ? (release.chart.name ?? null) : null
  return canonicalJson([policy ?? null, rule, path ?? null, chart, stored === undefined ? [] : [stored]])
}

function mirrored(text: string, mirrors: readonly Mirror[]): string {
  const placed = text.includes('://') ? placeChart(text, mirrors) : placeImage(text, mirrors)
  return placed.state === 'moved' ? placed.reference : text
}

/** Turns the refusals that the stored release already has into warnings. That is judged only if it has to be. */
export function ratchet(after: readonly Judgement[], stored: () => readonly Judgement[]): readonly Judgement[] {
  if (!after.some(({ notes }) => notes.some(isRefusal))) return after
  const old = new Set(stored().flatMap((one) => one.notes.filter(isRefusal).map((note) => fingerprint(note, one))))
  return after.map((judgement) => ({
    ...judgement,
    notes: judgement.notes.map((note) =>
      isRefusal(note) && old.has(fingerprint(note, judgement))
        ? { ...note, severity: 'warn', message: `${note.message} (It was there before, so this write is admitted.)` }
        : note,
    ),
  }))
}
