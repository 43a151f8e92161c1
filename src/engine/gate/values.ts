// Judges the values that Helm was given. A record holds them merged, so they are one layer, and all of it is secret.
import type { Layer, Release } from '../../adapters/model.ts'
import { INJECTED_INTO_RECORDS } from '../../adapters/registry.ts'
import { once } from '../../base/once.ts'
import { covers } from '../../values/pattern.ts'
import type { Path } from '../../values/tree.ts'
import { isEqual } from '../../values/value.ts'
import { isRefusal, noteOf, type Note } from '../findings.ts'
import { judgeValues, type Judgement } from '../judge.ts'
import type { Context } from '../model.ts'
import { fingerprint, ratchet } from '../ratchet.ts'
import type { Stack } from '../stack.ts'
import { valuesOf } from '../subjects.ts'
import type { RecordContent } from './model.ts'
import type { RecordSubject } from './subject.ts'

type Supplied = Pick<RecordContent, 'chart' | 'version' | 'values'>

export function judgeSupplied(
  content: RecordContent,
  deployed: () => RecordContent | undefined,
  subject: RecordSubject,
  context: Context,
): Note[] {
  const { release, governance, owner } = subject
  if (governance.bindings.length === 0) return []
  const owners = owner && valuesOf(release, context).stack.values
  if (owners && !owner.otherChart && isEqual(owners, content.values)) return []

  const stored = once((): Stack | undefined => {
    const old = deployed()
    return old && valuesOf(asSupplied(old, release), context).stack
  })
  const judged = (supplied: Supplied): Judgement => {
    const judgement = judgeValues(asSupplied(supplied, release), governance, context, stored)
    // The rendered images say more than the values can, and an owner's chart was judged with its repository.
    const counts = ({ rule, violation }: Note): boolean =>
      violation && rule !== 'mirror' && rule !== 'profile' && (rule !== 'allowCharts' || !owner || owner.otherChart)
    return { ...judgement, notes: judgement.notes.filter(counts) }
  }

  const now = judged(content)
  if (owners && now.notes.length > 0) {
    const theirs = judged({ ...content, values: owners })
    const known = new Set(theirs.notes.map((note) => fingerprint(note, theirs)))
    now.notes = now.notes
      .filter((note) => note.rule === 'allowCharts' || !known.has(fingerprint(note, now)))
      .map((note) => unlessTolerated(note, subject))
  }
  const before = (): Judgement[] => [deployed()].flatMap((old) => (old ? judged(old) : []))
  return [...ratchet([now], before).flatMap(({ notes }) => notes), ...(owner ? [] : unseenRepositories(subject))]
}

export function isInjected(path: Path): boolean {
  return INJECTED_INTO_RECORDS.some((pattern) => covers(pattern, path))
}

function asSupplied({ chart, version, values }: Supplied, release: Release): Release {
  const layer: Layer = {
    source: 'what Helm was given',
    place: { object: release.base, field: [] },
    owner: release.base,
    values,
    slot: true,
    secret: true,
    recorded: true,
    isVendorValue: isInjected,
  }
  return {
    ...release,
    chart: { ...release.chart, name: chart, version, inAdmission: undefined, repositories: () => 'pending' },
    layers: () => [layer],
    compose: () => values,
    channels: [],
    advice: [],
  }
}

/** Through such a channel, the owner may well have given Helm values that we cannot see in it. */
function unlessTolerated(note: Note, { release, governance }: RecordSubject): Note {
  const allowed = governance.bindings.find(({ policy }) => policy.name === note.policy)?.policy.allowChannels
  const unread = release.layers().flatMap(({ unread }) => (unread?.state === 'opaque' ? unread : []))
  const channel = [
    ...release.channels.map(({ name }) => name),
    ...unread.map((one) => one.channel ?? 'unreadableSources'),
  ].find((name) => allowed?.has(name))
  if (!isRefusal(note) || note.rule === 'allowCharts' || channel === undefined) return note
  return { ...note, severity: 'warn', message: `${note.message} (Admitted, since the policy allows ${channel}.)` }
}

function unseenRepositories({ governance }: RecordSubject): Note[] {
  const message = "The chart's repository is not judged, since Helm does not record it."
  return governance.bindings
    .filter(({ rules }) => rules.allowCharts?.some(({ repository }) => repository !== undefined))
    .map(({ policy }) => noteOf({ rule: 'allowCharts', message, skipped: 'unreadable' }, [], policy))
}
