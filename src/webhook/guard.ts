// A write to a ConfigMap, Secret or chart source is a change to the releases that use it.
import { releaseKeyOf } from '../releases/adapters.ts'
import { foundObject, namespaceOf, type KubeObject, type ObjectRef } from '../releases/object.ts'
import { HELM_RELEASE_SECRET } from '../releases/resources.ts'
import { validateSource } from '../review/index.ts'
import type { ReleaseFindings, Write } from '../review/model.ts'
import type { Deadline } from './deadline.ts'
import { answerOf, isWrite, nameOnly, type Handler, type WriteRequest } from './handler.ts'
import { TooHeavy } from './meter.ts'
import type { Answer } from './protocol.ts'
import { isPassing, judge, type Surroundings } from './surroundings.ts'

/** Releases in memory at a time: thousands may share one ConfigMap. */
const BATCH = 16

export const guardSource: Handler<WriteRequest> = {
  whenUnavailable: 'admit',
  whenCrashed: 'admit',
  concerns(request, world): request is WriteRequest {
    if (!isWrite(request) || request.object.type === HELM_RELEASE_SECRET) return false
    // The envelope need not name its object.
    const { namespace, name } = request.ref
    return namespace === '' || name === '' || world.dependents(request.ref).length > 0
  },
  review: (request, world, deadline) => judgeDependents(request, world.dependents(request.ref), world, deadline),
}

async function judgeDependents(
  write: Write,
  dependents: readonly ObjectRef[],
  world: Surroundings,
  deadline: Deadline,
): Promise<Answer> {
  const refs = [...new Map(dependents.map((ref) => [releaseKeyOf(ref), ref])).values()]
  const source = world.objects(deadline)
  const releases: ReleaseFindings[] = []
  const reportOn = new Map<ReleaseFindings, KubeObject | undefined>()
  let allowed = true
  try {
    for (let start = 0; start < refs.length; start += BATCH) {
      const lookups = await Promise.all(refs.slice(start, start + BATCH).map(async (ref) => source.get(ref)))
      const objects = lookups.flatMap((lookup) => foundObject(lookup) ?? [])
      const verdict = await judge(world, deadline, (context) => validateSource(write, objects, context))
      releases.push(...verdict.releases)
      if (verdict.allowed) continue
      allowed = false
      for (const release of verdict.releases) {
        const object = objects.find(
          (one) => one.metadata.name === release.name && namespaceOf(one) === release.namespace,
        )
        reportOn.set(release, object && nameOnly(object))
      }
    }
  } catch (error) {
    // Running out of time does not undo a refusal that is already certain.
    if (allowed || !(isPassing(error) || error instanceof TooHeavy)) throw error
  }
  return answerOf({ allowed, releases }, (release) => reportOn.get(release))
}
