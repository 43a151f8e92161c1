// A write to a ConfigMap, Secret or chart source is a change to the releases that use it.
import { releaseKeyOf } from '../adapters/registry.ts'
import { validateSource, type ReleaseFindings } from '../engine/index.ts'
import { remembering, type ObjectSource } from '../io/object-source.ts'
import { foundObject, type KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { HELM_RELEASE_SECRET } from '../kube/resources.ts'
import { answerOf, isWrite, nameOnly, type Handler, type WriteRequest } from './handler.ts'
import type { Answer } from './protocol.ts'
import { TooLarge } from './size.ts'
import { isPassing, judge, type ReviewContext } from './state.ts'

/** Releases in memory at a time: thousands may share one ConfigMap. */
const BATCH = 16

export const guardSource: Handler<WriteRequest> = {
  whenUnavailable: 'admit',
  whenCrashed: 'admit',
  concerns(request, cluster): request is WriteRequest {
    if (!isWrite(request) || request.object.type === HELM_RELEASE_SECRET) return false
    // The envelope need not name its object.
    const { namespace, name } = request.ref
    return namespace === '' || name === '' || cluster.dependents(request.ref).length > 0
  },
  review: judgeDependents,
}

async function judgeDependents(write: WriteRequest, review: ReviewContext): Promise<Answer> {
  const { cluster, deadline } = review
  const refs = [...new Map(cluster.dependents(write.ref).map((ref) => [releaseKeyOf(ref), ref])).values()]
  const releases: ReleaseFindings[] = []
  const refused = new Map<ReleaseFindings, KubeObject>()
  // Each release is sized by itself, so that many ordinary ones do not pass for a large one.
  const judgeOne = async (ref: ObjectRef, source: ObjectSource): Promise<void> => {
    const object = foundObject(await source.get(ref))
    if (!object) return
    const sized = { ...review, sizeLimit: review.sizeLimit?.copy().count(object) }
    const verdict = await judge(sized, (context) => validateSource(write, [object], context), source)
    releases.push(...verdict.releases)
    if (!verdict.allowed) for (const release of verdict.releases) refused.set(release, nameOnly(object))
  }
  for (let start = 0; start < refs.length; start += BATCH) {
    const source = remembering(cluster.objects(deadline))
    const results = await Promise.allSettled(refs.slice(start, start + BATCH).map((ref) => judgeOne(ref, source)))
    const failure = results.find((result) => result.status === 'rejected')
    if (!failure) continue
    // A failure does not undo a refusal that is already certain.
    if (refused.size === 0 || !(isPassing(failure.reason) || failure.reason instanceof TooLarge)) throw failure.reason
    break
  }
  return answerOf({ allowed: refused.size === 0, releases: releases.sort(byName) }, (release) => refused.get(release))
}

/** Reads end in any order. */
function byName(a: ReleaseFindings, b: ReleaseFindings): number {
  return a.namespace.localeCompare(b.namespace) || a.name.localeCompare(b.name)
}
