// Counts the stored releases that a write to a policy, mirror or exception would take values out of.
import { setImmediate } from 'node:timers/promises'
import { releaseKeyOf, valueFieldsOf } from '../adapters/registry.ts'
import { groupBy } from '../base/group-by.ts'
import { count, firstFew, oneLine } from '../base/text.ts'
import { isGovernedAlike, RECORD_ANNOTATION, recordText, withdrawnFrom, type Context } from '../engine/index.ts'
import { remembering, type ObjectSource } from '../io/object-source.ts'
import { foundObject, refOf, type KubeObject } from '../kube/object.ts'
import { refOfKey, type ObjectRef } from '../kube/reference.ts'
import { presumedScope } from '../policy/broken.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { hasRollout, specsInForce, specText } from '../policy/rollout.ts'
import { ScopeIndex } from '../policy/scope-index.ts'
import { textAt } from '../values/fields.ts'
import { TreeEditor } from '../values/tree-editor.ts'
import { isEqual, isMap, type Value } from '../values/value.ts'
import { Deadline } from './deadline.ts'
import { SizeLimit, TooLarge } from './size.ts'
import { isPassing, judge, type ClusterState, type ReviewContext, type StoredReleases } from './state.ts'

/** The longest that a count delays a write. With less than twice that left of the review's time, it is half of that. */
const COUNT_MS = 2000
/** Each holds a page of releases in memory. */
export const PARALLEL_COUNTS = 4
/** Releases between two pauses in which other requests are served. */
const BATCH = 16
/** Releases that are read one by one, ahead of the list of all. */
const MAX_SUSPECTS = 500
const MAX_NAMED = 3
/** A policy with none of these has no say in what is written. */
const WRITING_FIELDS = ['defaults', 'enforce', 'each', 'ensure', 'atomic', 'immutable', 'object', 'sealed']

/** `object` is absent when it goes. */
export interface Change {
  ref: ObjectRef
  object: KubeObject | undefined
  oldObject: KubeObject | undefined
}

interface Tally {
  /** Keys of the releases that lose values. */
  losing: string[]
  authors: Set<string>
  /** Why some releases were not looked at. */
  gap?: string
}

let running = 0

/** It never fails: a write is worth more than its warning. */
export async function withdrawalWarnings(change: Change, { cluster, deadline }: ReviewContext): Promise<string[]> {
  const { stored } = cluster
  if (!stored || !mayWithdraw(change, cluster.policies)) return []
  const tally: Tally = { losing: [], authors: new Set() }
  if (stored === 'out of reach') tally.gap = 'the object is too large'
  else if (!cluster.ready) tally.gap = 'its policies are not loaded, or may be out of date'
  else if (running >= PARALLEL_COUNTS) tally.gap = 'it is counting for other writes'
  else {
    const budget = Deadline.forReads(Math.min(COUNT_MS, deadline.remainingMs / 2))
    const timeUp = new Promise<never>((_, reject) => {
      budget.signal.addEventListener('abort', () => {
        reject(new Error('time is up'))
      })
    })
    running++
    try {
      await Promise.race([timeUp, countInto(tally, change, cluster, stored, budget)])
    } catch (error) {
      const reason = isPassing(error) ? 'it could not read them' : 'an internal error stopped it'
      tally.gap = budget.signal.aborted ? 'time ran out' : reason
    } finally {
      running--
    }
  }
  return describe(tally, change)
}

function mayWithdraw({ ref, object, oldObject }: Change, { broken }: PolicySet): boolean {
  if (ref.kind === 'ChartProfile') return false
  // While an object is broken nothing is withdrawn, so mending it lets earlier changes through.
  if (broken.some(({ kind, name }) => kind === ref.kind && name === ref.name)) return true
  const effectOf = (one: KubeObject | undefined): Value => {
    const spec = one?.spec
    if (!isMap(spec)) return null
    if (ref.kind === 'ValuesException') return { ...spec, reason: null }
    const writes = ref.kind === 'RegistryMirror' || WRITING_FIELDS.some((field) => field in spec)
    return writes && spec.action !== 'Audit' ? { ...spec, message: null, protect: null, rollout: null } : null
  }
  // Earlier specs still hold releases, and only an edit under `rollout` leaves them be.
  if (oldObject && specsInForce(oldObject))
    return !object || !hasRollout(object) || specText(object) !== specText(oldObject)
  return !isEqual(effectOf(object), effectOf(oldObject))
}

async function countInto(
  tally: Tally,
  change: Change,
  cluster: ClusterState,
  stored: StoredReleases,
  deadline: Deadline,
): Promise<void> {
  const { ref, object } = change
  // Without its status, a spec applies to all releases, as it does once its rollout is complete.
  const policies = stored.policiesWith(ref, object && { ...object, status: {} })
  if (!policies) return
  const seen = new Set<string>()
  const isNew = (release: KubeObject): boolean => {
    if (recordText(release) === undefined || textAt(release, 'metadata', 'deletionTimestamp')) return false
    const key = releaseKeyOf(refOf(release))
    return !seen.has(key) && Boolean(seen.add(key))
  }
  for await (const page of suspectsFirst(change, cluster, stored, deadline)) {
    const releases = page.filter(isNew)
    for (let start = 0; start < releases.length; start += BATCH) {
      const source = remembering(cluster.objects(deadline))
      const countOne = async (release: KubeObject): Promise<void> => {
        await setImmediate()
        deadline.signal.throwIfAborted()
        const review = { cluster, deadline }
        const authors = await unlessTooLarge(release, review, source, (one, now) => withdrawnFrom(one, now, policies))
        if (authors?.length) tally.losing.push(releaseKeyOf(refOf(release)))
        for (const author of authors ?? []) tally.authors.add(author)
        if (authors) return
        // Selectors read no values, so one large release need not cast doubt on every count.
        const isAlike = (one: KubeObject, now: Context): boolean => isGovernedAlike(one, now, policies)
        if (!(await unlessTooLarge(withoutValues(release), review, source, isAlike))) tally.gap = 'some are too large'
      }
      await Promise.all(releases.slice(start, start + BATCH).map(countOne))
    }
  }
}

/** Time may run out before the list of all releases ends. A release may come twice. */
async function* suspectsFirst(
  change: Change,
  cluster: ClusterState,
  stored: StoredReleases,
  deadline: Deadline,
): AsyncGenerator<readonly KubeObject[]> {
  const [suspects, source] = [suspectsOf(change, stored), cluster.objects(deadline)]
  for (let start = 0; start < suspects.length; start += BATCH) {
    const lookups = await Promise.all(suspects.slice(start, start + BATCH).map(async (ref) => source.get(ref)))
    yield lookups.flatMap((lookup) => foundObject(lookup) ?? [])
  }
  yield* stored.pages(deadline.signal)
}

/** A guess from names and namespaces: the releases that leave or enter the object's scope, then those that stay in it. */
function suspectsOf({ object, oldObject }: Change, stored: StoredReleases): ObjectRef[] {
  const scopes = new ScopeIndex([oldObject, object].flatMap((one) => (one ? { scope: presumedScope(one) } : [])))
  const refs = stored.refs()
  const byScopes = groupBy(refs, ({ kind, namespace, name }) => {
    const identity = { kind, names: [name], charts: [name], namespace, targetNamespace: namespace }
    return scopes.find([identity], stored.labelsOf).length
  })
  // The list is the quicker way to most releases.
  const few = [1, 2].map((number) => byScopes.get(number) ?? []).filter(({ length }) => length <= refs.length / 2)
  return few.flat().slice(0, MAX_SUSPECTS)
}

/** Nothing for a release that would keep the main thread for too long. */
async function unlessTooLarge<T>(
  release: KubeObject,
  review: ReviewContext,
  source: ObjectSource,
  run: (release: KubeObject, context: Context) => T,
): Promise<T | undefined> {
  try {
    const sizeLimit = new SizeLimit().count(release)
    return await judge({ ...review, sizeLimit }, (context) => run(release, context), source)
  } catch (error) {
    if (error instanceof TooLarge) return undefined
    throw error
  }
}

function withoutValues(release: KubeObject): KubeObject {
  const editor = new TreeEditor(release)
  for (const field of valueFieldsOf(release)) editor.remove(field)
  editor.remove(['metadata', 'annotations', RECORD_ANNOTATION])
  return editor.snapshot()
}

function describe({ losing, authors, gap }: Tally, { object, oldObject }: Change): string[] {
  const warnings = gap ? [`valuesguard could not count all the releases that this may take values out of: ${gap}.`] : []
  if (losing.length === 0) return warnings
  const names = losing.map(refOfKey).map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`)
  // A revert applies at once.
  const isStaged = object && oldObject && specsInForce({ ...oldObject, spec: object.spec ?? {} })
  const subject = isStaged ? 'Once its rollout has reached all releases, this' : 'This'
  const number = `${gap ? 'at least ' : ''}${count(losing.length, 'release')}`
  return [oneLine(`${subject} takes values of ${some([...authors])} out of ${number}: ${some(names)}.`), ...warnings]
}

function some(names: readonly string[]): string {
  return firstFew(names.toSorted(), MAX_NAMED)
}
