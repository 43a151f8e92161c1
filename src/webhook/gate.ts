// The release gate. Helm stores a revision's record before it applies anything, so refusing that write stops it.
import { storageOf } from '../adapters/registry.ts'
import {
  isReleaseRecord,
  isSameRevision,
  openRecord,
  recordLabelsOf,
  type OpenedRecord,
  type ParsedDocuments,
} from '../charts/release-record.ts'
import { UNINSTALLED, type Surroundings } from '../cluster/record-store.ts'
import { isOwnRelease, validateRecord, type ObjectView, type ReleaseFindings } from '../engine/index.ts'
import { namespaceOf, type KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isEqual, type Value } from '../values/value.ts'
import { guardSource } from './guard.ts'
import { answerOf, isWrite, nameOnly, type Handler, type WriteRequest } from './handler.ts'
import { UNTOUCHED, type Answer } from './protocol.ts'
import { TooLarge } from './size.ts'
import { isPassing, judge, Unavailable, type Gate, type ReviewContext } from './state.ts'

/** A record that is longer as stored, expands to more, or has more YAML, is judged on the worker thread. */
const MAIN_THREAD = { stored: 128 * 1024, expandedMiB: 0.5, characters: 32 * 1024 }

type Opener = (object: KubeObject) => OpenedRecord

export const gateRecord: Handler<WriteRequest> = {
  whenUnavailable: 'admit',
  whenCrashed: 'admit',
  // An update may be an uninstall, or the end of an upgrade that would stay pending. A large body is not parsed yet.
  passesThrottled: ({ operation, ref }, body, cluster) =>
    (operation === 'UPDATE' || body.includes('"status":"pending-rollback"')) && cluster.dependents(ref).length === 0,
  concerns: (request): request is WriteRequest => isWrite(request),
  async review(write, review) {
    const { cluster } = review
    // Labels must not take a source of values out of the guard's sight.
    const guarded = guardSource.concerns(write, cluster) ? await guardSource.review(write, review) : UNTOUCHED
    const { gate } = cluster
    if (guarded.refusal || !gate || !isReleaseRecord(write.object)) return guarded
    if (isOwnRelease(recordLabelsOf(write.object), gate.installation)) return guarded
    const answer = await judgeWrite(write, review, gate)
    return answer === UNTOUCHED ? guarded : answer
  },
}

async function judgeWrite(
  { object, oldObject, user }: WriteRequest,
  review: ReviewContext,
  gate: Gate,
): Promise<Answer> {
  const stored = oldObject && isReleaseRecord(oldObject) ? oldObject : undefined
  if (stored && isEqual(identifying(stored), identifying(object))) return UNTOUCHED
  const open = openerFor(review)
  const record = open(object)
  const replaced = stored && open(stored)
  if (replaced && isSameRevision(replaced, record)) {
    const isUninstall = record.status === 'uninstalling' && replaced.status !== record.status
    return isUninstall ? noteUninstall(replaced, review, gate) : UNTOUCHED
  }
  if (review.sizeLimit && record.texts.reduce((sum, { length }) => sum + length, 0) > MAIN_THREAD.characters)
    throw new TooLarge()

  const { owners, deployed: last, uninstalled: uids } = await surroundingsOf(record, review, gate)
  const uninstalled = owners.filter((owner) => uids.includes(textAt(owner, 'metadata', 'uid') ?? ''))
  const ownerOf = ({ kind, namespace, name }: ReleaseFindings): KubeObject | undefined =>
    owners.find((owner) => owner.kind === kind && namespaceOf(owner) === namespace && owner.metadata.name === name)
  return judge(review, (context) => {
    const deployed = (): OpenedRecord | undefined => replaced ?? (last && openDeployed(last, context.objects, open))
    const verdict = validateRecord({ record, owners, deployed, uninstalled, user, rewritten: Boolean(stored) }, context)
    return answerOf(verdict, ownerOf)
  })
}

function identifying(object: KubeObject): Value {
  return [recordLabelsOf(object).release, getAt(object, ['data', 'release']) ?? null]
}

function openerFor({ sizeLimit }: ReviewContext): Opener {
  const parsed: ParsedDocuments = new Map()
  return (object) => {
    if (sizeLimit && (textAt(object, 'data', 'release')?.length ?? 0) > MAIN_THREAD.stored) throw new TooLarge()
    const record = openRecord(object, sizeLimit && MAIN_THREAD.expandedMiB, parsed)
    if (sizeLimit && 'problem' in record.content && record.content.oversize) throw new TooLarge()
    return record
  }
}

function openDeployed(ref: ObjectRef, objects: ObjectView, open: Opener): OpenedRecord | undefined {
  const lookup = objects.get(ref)
  // Without it, an old violation would pass for a new one.
  if (lookup.state === 'unreadable') throw new Unavailable('it may not read the deployed revision')
  return lookup.state === 'found' ? open(lookup.object) : undefined
}

async function surroundingsOf(record: OpenedRecord, review: ReviewContext, gate: Gate): Promise<Surroundings> {
  const { ref, release, revision, status } = record
  const surroundings = await gate.around({ ref, release, revision, status }, review.deadline)
  for (const owner of surroundings.owners) review.sizeLimit?.copy().count(owner)
  return surroundings
}

/** An uninstall leaves no record. So an Event on the owner tells any replica that the next install is a reinstall. */
async function noteUninstall(record: OpenedRecord, review: ReviewContext, gate: Gate): Promise<Answer> {
  try {
    const { owners, deployed } = await surroundingsOf(record, review, gate)
    if (record.status !== 'deployed' && !deployed) return UNTOUCHED
    const message = `Helm uninstalls ${record.release}, which was deployed. The release gate will not hold its reinstall.`
    return await judge(review, ({ objects }) => ({
      notices: owners
        .filter((owner) => {
          const storage = storageOf(owner, objects)
          return storage?.reinstalls && storage.kind === record.ref.kind
        })
        .map((owner) => ({ about: nameOnly(owner), notice: { type: 'Normal', reason: UNINSTALLED, message } })),
    }))
  } catch (error) {
    if (isPassing(error)) return { failure: { error } }
    throw error
  }
}
