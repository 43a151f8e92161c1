// Helm's record of one revision, as the engine takes it.
import type { KubeObject } from '../../kube/object.ts'
import type { ObjectRef } from '../../kube/reference.ts'
import type { ValueMap } from '../../values/value.ts'

/** What the Secret or ConfigMap says without being opened. */
export interface RecordLabels {
  ref: ObjectRef
  release: string
  revision: number
  status: string
}

/** All of it but the names may be secret. */
export interface RecordContent {
  /** Where Helm puts an object that names no namespace. */
  namespace: string
  chart: string
  version: string | undefined
  values: ValueMap
  /** What Helm applies, with its hooks. Parsing is the main cost, so a CRD has its schemas only if they are asked for. */
  objects(withSchemas: boolean): readonly ValueMap[]
}

export interface UnreadRecord {
  /** In our own words, such as "it is corrupt". */
  problem: string
  /** True when it is past a limit of ours, so that Helm may well have written it. */
  oversize?: boolean
}

export interface HelmRecord extends RecordLabels {
  content: RecordContent | UnreadRecord
}

export interface RecordReview {
  record: HelmRecord
  /** Release objects that may own it. Those whose controller keeps its records elsewhere are passed over. */
  owners: readonly KubeObject[]
  /** What the ratchet compares with. Asked only when needed. */
  deployed?: () => HelmRecord | undefined
  /** Those of `owners` whose deployed release was uninstalled a short while ago. */
  uninstalled?: readonly KubeObject[]
  /** Who writes it. */
  user?: string
  /** True when it changes a stored record, which neither an install nor a rollback does. */
  rewritten?: boolean
}
