// What reviews know: a cluster's state, or policy files alone.
import { VALUE_FILE } from '../adapters/sources.ts'
import { ApiError } from '../cluster/api-error.ts'
import type { Surroundings } from '../cluster/record-store.ts'
import type { Context, RecordLabels } from '../engine/index.ts'
import { withObjects, type ObjectSource } from '../io/object-source.ts'
import type { KubeObject, Lookup } from '../kube/object.ts'
import { isOf, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../kube/resources.ts'
import type { LabelsOf } from '../policy/model.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import type { Deadline } from './deadline.ts'
import type { SizeLimit } from './size.ts'

export interface ClusterState {
  /** False until the policies are loaded, and whenever they may be out of date. */
  readonly ready: boolean
  readonly policies: PolicySet
  /** The label selector that a policy must meet to be in force. */
  readonly selector?: string
  /** Present when the release gate is on. */
  readonly gate?: Gate | undefined
  /** Absent with no cluster. The worker thread cannot list them. */
  readonly stored?: StoredReleases | 'out of reach' | undefined
  /** Gives `ready` a part of the deadline to become true. */
  awaitReady(deadline: Deadline): Promise<void>
  objects(deadline: Deadline): ObjectSource
  /** The release objects that use a ConfigMap, Secret or chart source. */
  dependents(ref: ObjectRef): readonly ObjectRef[]
  looksAfter(namespace: string): boolean
  /** True for a Secret outside the namespaces in which Secrets are read. */
  isOffLimits?(ref: ObjectRef): boolean
}

/** What it takes to tell how a write to one of our kinds would change the releases in a cluster. */
export interface StoredReleases {
  /** From the watches, with no request. */
  refs(): readonly ObjectRef[]
  labelsOf: LabelsOf
  pages(signal: AbortSignal): AsyncIterable<readonly KubeObject[]>
  /** The policies once `object` is stored or, without one, deleted. Nothing when a file counts instead. */
  policiesWith(ref: ObjectRef, object: KubeObject | undefined): PolicySet | undefined
}

export interface GateSettings {
  /** When no verdict can be reached, the API server gets an error, so that each entry's `failurePolicy` decides. */
  failsClosed: boolean
  installation: { name: string; namespace: string }
}

export interface Gate extends GateSettings {
  around(record: RecordLabels, deadline: Deadline): Surroundings | Promise<Surroundings>
}

/** What one review has to work with. */
export interface ReviewContext {
  cluster: ClusterState
  deadline: Deadline
  /** Absent on the worker thread. */
  sizeLimit?: SizeLimit
}

/** No verdict can be reached just now. */
export class Unavailable extends Error {}

/** True for a failure that a retry may mend. */
export function isPassing(error: unknown): error is Error {
  return error instanceof Unavailable || error instanceof ApiError
}

/** Runs the engine, never against policies that are missing or stale. Fails with TooLarge or a passing failure. */
export function judge<T>(
  { cluster, deadline, sizeLimit }: ReviewContext,
  review: (context: Context) => T,
  source = cluster.objects(deadline),
): T | Promise<T> {
  const run = (): T | Promise<T> => {
    if (!cluster.ready) throw new Unavailable('its policies are not loaded, or may be out of date')
    const { policies } = cluster
    const now = Date.now()
    const loaded = withObjects(source, (objects) =>
      review({ policies, objects: sizeLimit?.counting(objects) ?? objects, now }),
    )
    return loaded instanceof Promise ? loaded.then(({ result }) => result) : loaded.result
  }
  return cluster.ready ? run() : cluster.awaitReady(deadline).then(run)
}

const HOLD_VALUES = [CONFIG_MAP, SECRET, VALUE_FILE]
const NO_CLUSTER: Lookup = { state: 'unreadable', reason: 'valuesguard runs with --standalone, and reads no cluster' }
const NOTHING: ObjectSource = {
  get: (ref) => (HOLD_VALUES.some((kind) => isOf(kind, ref)) ? NO_CLUSTER : { state: 'missing' }),
  overlays: () => [],
}

export function standalone(policies: PolicySet): ClusterState {
  return {
    ready: true,
    policies,
    awaitReady: () => Promise.resolve(),
    objects: () => NOTHING,
    dependents: () => [],
    looksAfter: () => true,
  }
}
