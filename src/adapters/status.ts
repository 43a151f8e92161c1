// A release as its controller and Helm's records tell it, whichever controller that is.
import { namespaceOf, type KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import type { ValueChanges } from '../values/changes.ts'

/** An adapter's name, or `helm` for a release that none installs. */
export type ControllerName = string

export type State =
  'deployed' | 'pending' | 'failed' | 'degraded' | 'out-of-sync' | 'suspended' | 'uninstalled' | 'unknown'

export interface Status {
  state: State
  reason?: string
  /** True when the reason is in our own words, or is masked already. */
  safe?: boolean
}

/** Kept for every release, so it holds no text from a status but a name. */
export interface Health {
  state: 'healthy' | 'pending' | 'failing' | 'suspended'
  /** Since when it is pending, if the status says. */
  since?: string
  /** The Job, in the object's namespace, whose outcome decides in place of `state`. */
  job?: string
}

export interface Owner {
  kind: string
  namespace: string
  name: string
  /** Tells apart the releases of one object, such as `spec.sources[1]`. */
  part?: string
}

export interface Revision {
  revision: number
  source: ControllerName
  time?: string
  /** Helm's word for it: `deployed`, `superseded`, `failed`, `pending-upgrade`… */
  status: string
  chart?: string
  version?: string
  appVersion?: string
  description?: string
  /** Since the revision before it that could be read. Absent where that is not known. */
  changes?: ValueChanges
  /** Known more often than which paths changed. */
  valuesChanged?: boolean
}

/** What one source remembers of a release. */
export interface Trail {
  source: ControllerName
  /** Oldest first. */
  revisions: Revision[]
  /** True when it starts at the release's first revision. */
  complete: boolean
}

/** One owner's word on one release. It keeps no hold on the object that it came from. */
export interface Claim {
  controller: ControllerName
  /** Absent for plain Helm. */
  owner?: Owner
  name: string
  namespace: string
  /** Absent for the cluster that we read. */
  cluster?: string
  /** Where Helm's release Secrets are, if this cluster has any. */
  storageNamespace?: string
  /** The chart, and the version or range, that the owner asks for. */
  chart?: string
  wanted?: string
  /** Absent while the owner says nothing. */
  status?: Status
  /** The newest revision in the owner's status. */
  latest?: Revision
  /** Present when a Job runs Helm; `unseen` when we cannot tell which. */
  job?: { namespace: string; name: string } | 'unseen'
  /** The object that the owner was generated from. */
  parent?: ObjectRef
}

export function ownerOf(object: KubeObject, part?: string): Owner {
  return { kind: object.kind, namespace: namespaceOf(object), name: object.metadata.name, part }
}
