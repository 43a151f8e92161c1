// A write to a ConfigMap, Secret or chart source is a change to the releases that use it.
import { ApiError } from '../cluster/api-error.ts'
import { releaseKeyOf } from '../releases/adapters.ts'
import { foundObject, refOf, type KubeObject, type ObjectRef } from '../releases/object.ts'
import { validateSource } from '../review/index.ts'
import type { ReleaseFindings, Write } from '../review/model.ts'
import { OverBudget } from './budget.ts'
import type { Deadline } from './deadline.ts'
import { answerOf, isWrite, tooManyRequests, type Handler } from './handler.ts'
import { UNTOUCHED, type Answer } from './protocol.ts'
import { judge, type Surroundings } from './surroundings.ts'

/** Releases in memory at a time: thousands may share one ConfigMap. */
const BATCH = 16

export const guardSource: Handler = {
  whenUnavailable: 'admit',
  whenCrashed: 'admit',
  review(request, world, deadline) {
    if (!isWrite(request) || request.object.type === 'helm.sh/release.v1') return UNTOUCHED
    const dependents = world.dependents(request.ref)
    if (dependents.length === 0) return UNTOUCHED
    const excess = deadline.overBudget
    return excess ? tooManyRequests(request, excess) : judgeDependents(request, dependents, world, deadline)
  },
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
  const concerns = new Map<ReleaseFindings, KubeObject | undefined>()
  let allowed = true
  try {
    for (let start = 0; start < refs.length; start += BATCH) {
      const lookups = await Promise.all(refs.slice(start, start + BATCH).map(async (ref) => source.get(ref)))
      const objects = lookups.flatMap((lookup) => foundObject(lookup) ?? [])
      const verdict = await judge(world, deadline, (context) => validateSource(write, objects, context))
      releases.push(...verdict.releases)
      if (verdict.allowed) continue
      allowed = false
      for (const release of verdict.releases) concerns.set(release, nameOnly(release, objects))
    }
  } catch (error) {
    // Running out of time does not undo a refusal that is already certain.
    if (!(error instanceof ApiError || error instanceof OverBudget)) throw error
    // Were it refused, costly releases elsewhere could keep a chart source from ever being edited.
    if (allowed && error instanceof OverBudget) throw new ApiError(429, error.message)
    if (allowed) throw error
  }
  return answerOf({ allowed, releases }, (release) => concerns.get(release))
}

function nameOnly({ namespace, name }: ReleaseFindings, objects: readonly KubeObject[]): KubeObject | undefined {
  const object = objects.find(
    (candidate) => candidate.metadata.name === name && refOf(candidate).namespace === namespace,
  )
  if (!object) return undefined
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { namespace, name, uid: object.metadata.uid ?? '' },
  }
}
