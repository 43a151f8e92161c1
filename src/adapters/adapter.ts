// All that the rest of the program knows of a controller. Schemas, webhook rules, RBAC and watches follow from it.
import type { KubeObject, ObjectReader } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import type { Resource } from '../kube/resources.ts'
import type { Path } from '../values/tree.ts'
import type { Value, ValueMap } from '../values/value.ts'
import type { Installation } from './installation.ts'
import type { Release, Typo } from './model.ts'
import type { Claim, Health, Trail } from './status.ts'

export interface Adapter {
  /** As JSON output spells it: in lower case, with hyphens. */
  name: string
  /** As people spell it. */
  title: string
  /** In a cluster, it counts only where the chart value `adapters.NAME` switches it on. */
  optional?: boolean
  /** The kinds that make up its releases. The first takes defaults, and is the kind that policies and overlays name. */
  resources: readonly [ReleaseResource, ...ReleaseResource[]]
  /** The other kinds that its releases refer to. */
  sources?: readonly Resource[]
  /** The releases that an object of `resources` belongs to. */
  releases(object: KubeObject, view: ObjectReader): Release[]
  /**
   * For an object that can hold many releases: one item for each, with what it may have in common with another and so
   * is judged again, or null. It tells how much work a review is.
   */
  repeatedInput?(object: KubeObject): Value[]
  /** What an object of `resources` or `sources` refers to directly. */
  references?(object: KubeObject): ObjectRef[]
  /** The fields of an object that hold values as YAML text, set or not. */
  textFields?(object: KubeObject): Path[]
  pulls?(object: KubeObject): Pull[]
  /** The fields that pick rendered images by name, each in an item of a list. They follow the images that we move. */
  imageSelectors?(object: KubeObject): Path[]
  /** For a controller that does more than run Helm on a chart and its values. `object` is the release's first member. */
  installation?(object: KubeObject, release: Release, view: ObjectReader): Installation
  /** The origin at which a default installation serves each `Chart.artifact`. */
  artifactOrigin?: string
  /** Paths that the controller's distribution writes into a team's values. */
  injectedValues?: readonly string[]
  /** Paths that its tools add to the values of any release that they run Helm for. Only Helm's record shows them. */
  injectedIntoRecords?: readonly string[]
  /** For a controller that has Helm keep records in this cluster. It reads other objects only for `reinstalls`. */
  storage?(object: KubeObject, view: ObjectReader): RecordStorage | undefined
  /** The rules of its `Advice`, with what each means. */
  adviceRules?: Readonly<Record<string, string>>
  /** Values in a misspelt or misplaced field, for a controller that keeps them elsewhere than directly in `spec`. */
  typos?(object: ValueMap): Typo[]
  /** Files that bear on an object's values and were not read, for the command line to name. */
  unjudged?(object: KubeObject, view: ObjectReader): Unjudged[]
  /** The objects of a release for `valuesguard test`, the one of the wanted kind last. */
  sample(wanted: Sample): { resource: Resource; spec: ValueMap }[]
  /** Where a sample goes when no namespace is asked for, if the controller would ignore it in `default`. */
  sampleNamespace?: string
  /** What an object of the first kind says of the releases that it declares, for `valuesguard releases`. */
  claims(object: KubeObject, declared: readonly Release[]): Claim[]
  /**
   * How an object of the first kind fares with the spec that it has now. A status about an earlier spec is `pending`.
   * Without it, a rollout waits only for the object to be written.
   */
  health?(object: KubeObject): Health
  /** For a controller that keeps a history in its objects' status. */
  trail?(object: KubeObject, claim: Claim): Trail
  /** For a controller that runs Helm in a Job. */
  jobs?: HelmJobs
}

/** A kind whose objects make up releases. */
export interface ReleaseResource extends Resource {
  /** The top-level `spec` fields that a verdict can depend on, and that `object` rules can reach. */
  specFields: readonly string[]
  /**
   * In place of `specFields`, for a kind that is mostly about something else: the only paths in `spec` that the adapter
   * reads. A write that leaves them alone is sent to no webhook.
   */
  releasePaths?: readonly string[]
  /** The paths in `spec` that hold values. `object` rules do not see them. */
  valuePaths: readonly string[]
  /** The paths in `spec` that bring values in from elsewhere. `object` rules may lock them, but not write them. */
  referencePaths?: readonly string[]
  /** The `spec` field that lists several charts. It may be locked whole, although it holds values. */
  chartList?: string
  /** Whether `spec.chart` is text or a map. An `object` rule written for the other shape skips the kind. */
  chartField?: 'text' | 'map'
  /** The `spec` field that can hold a chart's archive, in base64. */
  archiveField?: string
  /** Fields of which an object has only one, so that we must never create them. */
  alternatives?: readonly string[]
  /** The `spec` field that lists the releases that one waits for. */
  dependencies?: string
  /** Top-level fields besides `spec` that the adapter reads. */
  otherFields?: readonly string[]
  /** The annotations that the adapter reads, each with any value that counts as absent. */
  annotations?: Readonly<Record<string, string | undefined>>
  labels?: readonly string[]
  /** The `spec` fields to which the usual rule, that a false or empty value equals none, does not apply. */
  comparisons?: Readonly<Record<string, Comparison>>
  /** For a controller that respells fields of `spec`: equal for all spellings of a value, and nothing for one that it drops. */
  meaningOf?: (path: Path, value: Value | undefined) => Value | undefined
  /** True for a kind with no status subresource, whose status writes arrive as updates. */
  statusInline?: boolean
  /** CEL over an admission request for this kind: it concerns the Helm release `<name>` in `<namespace>`, in this cluster. */
  installs?: string
}

/**
 * How to tell that a controller changed nothing when it sent a field back through its Go types. `map`: only an empty
 * map equals none. `duration`: `5m` comes back as `5m0s`. `itemFields`: in a list, an item's false fields are dropped.
 */
export type Comparison = 'exact' | 'map' | 'duration' | { itemFields: readonly string[] }

/** A field outside the values that names something to pull. */
export interface Pull {
  /** `ociChart` has no scheme; `chart` is a URL. */
  kind: 'image' | 'jobImage' | 'chart' | 'ociChart'
  field: Path
  /** The field that names the pull secret with which it is fetched. */
  login?: Path
  /** Why the field may not say where it comes from: "a Secret may name its repository". */
  doubt?: string
}

/** Where the records of an object's release are. */
export interface RecordStorage {
  /** `Secret` or `ConfigMap`. */
  kind: string
  namespace: string
  /** Helm's name for the release. */
  name: string
  targetNamespace: string
  /** The user that writes them, where each release has its own. */
  writer?: string
  /** True when the controller mends a failed upgrade by uninstalling the release and installing it again. */
  reinstalls: boolean
  /** True when the object's status shows a revision that was deployed. */
  wasDeployed?: boolean
}

export interface Unjudged {
  field: Path
  message: string
}

export interface Sample {
  kind: string
  namespace: string
  chart: string
  version?: string
  values: ValueMap
  /** What the caller merges into the last object's spec. */
  spec: ValueMap
}

export interface HelmJobs {
  /** The label of a Job, and of its pod, that names the release object. */
  podLabel: string
  container: string
  /** True when the pod reads values from a Secret of the team's, which Helm's errors may then quote. */
  mountsSecrets(pod: KubeObject, release: string): boolean
}

/** For `installs`: an update of an object `r` whose `spec` meets the condition, before and after. */
export function updateWhere(condition: string): string {
  return `request.operation == 'UPDATE' &&
[oldObject, object].all(r, [r.?spec.orValue({})].all(spec, type(spec) == map &&
${condition}))`
}

export function fieldList(text: string): string[] {
  return text.trim().split(/\s+/)
}
