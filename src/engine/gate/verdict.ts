// The verdict on a record that Helm is about to store, and so on all that it is about to apply.
import { once } from '../../base/once.ts'
import { noteBrokenPolicies } from '../broken-policies.ts'
import { isRefusal, noteOf, type Note } from '../findings.ts'
import type { Context, Verdict } from '../model.ts'
import { verdictOf } from '../report.ts'
import type { RecordContent, RecordReview } from './model.ts'
import { judgeObjects } from './objects.ts'
import { contentOf, subjectsOf, type RecordSubject } from './subject.ts'
import { judgeSupplied } from './values.ts'

/** No finding holds a value from the record. */
export function validateRecord(review: RecordReview, context: Context): Verdict {
  const subjects = subjectsOf(review, context)
  const deployed = once(() => contentOf(review.deployed?.()))
  const reason = subjects.map((subject) => whyNotHeld(review, subject)).find(Boolean)
  const admitted = (note: Note): Note =>
    reason && isRefusal(note) ? { ...note, severity: 'warn', message: `${note.message} (${reason})` } : note
  return verdictOf(
    subjects.map((subject) => ({
      release: subject.release,
      notes: [
        ...judgeRecord(review, deployed, subject, context).map(admitted),
        ...noteBrokenPolicies(subject.release, context),
      ],
    })),
  )
}

function judgeRecord(
  { record: { content, ref } }: RecordReview,
  deployed: () => RecordContent | undefined,
  subject: RecordSubject,
  context: Context,
): Note[] {
  if (!('problem' in content))
    return [...judgeSupplied(content, deployed, subject, context), ...judgeObjects(content, deployed, subject, context)]
  const { bindings, mirrors } = subject.governance
  const message = `${ref.kind}/${ref.name} cannot be read as Helm's record: ${content.problem}.`
  return [
    ...bindings.map(({ policy }) => noteOf({ rule: 'input', message }, [], policy)),
    ...mirrors.map((mirror) => noteOf({ rule: 'mirror', message }, [], mirror)),
  ]
}

function whyNotHeld(
  { record, uninstalled, rewritten }: RecordReview,
  { release, owner }: RecordSubject,
): string | undefined {
  if (release.bootstrap || (release.vendored && !release.parent)) return 'A chart that the cluster needs is never held.'
  const { content, status, revision } = record
  if (rewritten || ('problem' in content && !content.oversize)) return undefined
  if (status === 'pending-rollback' && revision > 1) return 'A rollback is never held.'
  if (status !== 'pending-install' || !owner?.storage.reinstalls || owner.otherChart) return undefined
  const wasDeployed = owner.storage.wasDeployed === true || uninstalled?.includes(owner.object)
  return wasDeployed ? 'A reinstall is never held, since nothing would be left running.' : undefined
}
