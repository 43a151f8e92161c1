// The controller-neutral picture of a release that adapters give the engine.
import type { KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import type { SetMode } from '../values/set.ts'
import type { Path } from '../values/tree.ts'
import type { Value, ValueMap } from '../values/value.ts'

/** A field of an object, from the object's root. */
export interface Place {
  object: ObjectRef
  field: Path
}

/** Why a layer's values are not known. */
export interface Unread {
  /** `absent`: it may still arrive. `opaque`: we cannot see it. `invalid`: we cannot read it as the controller would. */
  state: 'absent' | 'opaque' | 'invalid'
  reason: string
  line?: number
  /** What it holds or refers to, so that the ratchet notices a change. Never shown. */
  content?: Value
  /** For an opaque layer; `unreadableSources` unless given. */
  channel?: ChannelName
}

/** One input of Helm's values. */
export interface Layer {
  /** For people: `ConfigMap/web-values`, `Kind/web spec.set`. */
  source: string
  place: Place
  /** The release object that holds the layer or refers to it. */
  owner: ObjectRef
  /** What the layer sets by itself. Empty while unread. */
  values: ValueMap
  unread?: Unread
  /** Present when the layer is a `--set` argument, which edits the values below it. */
  assignment?: { expression: string; mode: SetMode }
  /** A path that the layer is declared to set, even while its content is unknown. */
  target?: Path
  /** True when it can set nothing but `target`. */
  confined?: boolean
  /** For a confined layer: it may put a map at `target`, and not only a scalar or a list. */
  mayBeTree?: boolean
  /** For an opaque layer: it outranks every slot, so that nothing which we write can hide its values. */
  unshadowable?: boolean
  /** For a controller that runs values as a template: the spelling that keeps one of ours literal. */
  escape?: (value: Value) => Value
  secret?: boolean
  /** It is all that Helm was given, as Helm's record holds it. Nothing can be written to it. */
  recorded?: boolean
  /** The layer that we write in its owner. It may not be in the object yet. */
  slot?: boolean
  /** True for a layer that can beat the slot although it is listed below it. */
  mayOutrank?: boolean
  /** How we can change the layer, if it sits in its owner: as a tree at `place`, or as one encoded scalar there. */
  edit?: 'tree' | { encode(value: Value): Value | undefined; entry: Path }
  /** Tells the values that a distribution or an operator put there, which are not the team's. */
  isVendorValue?: (path: Path) => boolean
}

/** A way to change what is installed that does not go through values. */
export interface Channel {
  name: ChannelName
  place: Place
  content: Value
  /** Completes "… which": what the channel can do. */
  effect: string
  /** For a channel that names an image: the controller's own, which opens no way round a rule. */
  usualImage?: string
}

/** The name of one of an adapter's `adviceRules`. */
export type AdviceRule = string & { readonly advice: unique symbol }

export interface Typo {
  field: Path
  reason: string
}

/** A likely mistake that only the adapter can see. */
export interface Advice {
  rule: AdviceRule
  place: Place
  message: string
}

/** Where to get a chart's archive. A `version` may be a range and, in a registry, a tag or a digest. */
export type ArchiveSource =
  | { type: 'embedded'; base64: string }
  | { type: 'apiServer'; path: string }
  | { type: 'artifact'; url: string; digest: string }
  | { type: 'url'; url: string }
  | { type: 'repository'; url: string; name: string; version: string }
  | { type: 'oci'; url: string; version: string; plainHttp?: boolean; tagFilter?: string }
  /** `reason` says why, of the chart: "it is in a Git repository". `pending` while an object may still bring it. */
  | { type: 'none'; reason: string; pending?: boolean }

export interface Chart {
  name?: string
  /** A version or a range. */
  version?: string
  /** What admission goes by, where the name or version above comes from a checkout or from a tag that nothing checks. */
  inAdmission?: Pick<Chart, 'name' | 'version'>
  place: Place
  /** The spellings of where it comes from; `pending` while the object that would say is not there. */
  repositories(): readonly string[] | 'pending'
  /** Where it is published. This and the next two may read other objects. */
  archive(): ArchiveSource
  /** The exact copy that the controller has fetched, for a controller that serves one. */
  artifact?(): ArchiveSource
  /** A stable key for this very archive, or for this chart in this repository. It holds no login. */
  origin(): string | undefined
}

/** Tells apart the releases of one chart in one object, by keys that survive a new name or position. */
export interface Reach {
  /** One key for each place that the release is installed in. */
  destinations: readonly string[]
  /** The key of the part of the object that sets a field. Nothing for what all its releases share. */
  setterOf(field: Path): string | undefined
}

export interface Release {
  identity: Identity
  /** A second way to select it, when its objects land in two namespaces or a checkout gives its chart another name. */
  alias?: Identity
  /** The release that this one is generated from. Its policies apply here too. */
  parent?: Identity
  /** Helm's name for the release. */
  releaseName: string
  /** Tells apart the releases of one object, such as `spec.sources[1]`. */
  part?: string
  chart: Chart
  /** The objects that exist, the one that takes defaults first. */
  members: readonly KubeObject[]
  /** Lowest first. Reads other objects, so it is not called for a release that nothing governs. */
  layers(): readonly Layer[]
  /** The object that takes what ranks below the team. Without it, Helm does not run. */
  base: ObjectRef
  /** Merges layers as the controller does. Throws a ValuesError where it would fail. */
  compose(layers: readonly Layer[]): ValueMap
  channels: readonly Channel[]
  advice: readonly Advice[]
  /** The distribution's or an operator's: its chart and its own fields are not a team's choice. */
  vendored?: boolean
  /** The cluster needs it in order to boot. */
  bootstrap?: boolean
  /** It is installed into another cluster. */
  remote?: boolean
  suspended?: boolean
  /** True for a kind whose objects can hold several releases, each of another chart. */
  sharesObject?: boolean
  /** The releases of its object are forms of one, each for other clusters. An overlay goes to all with its chart. */
  variant?: boolean
  reach?: Reach
  /** What one operation installs in place of the spec. It is judged, and takes no overlay. */
  transient?: boolean
  /** A transient release that files in a checkout make of another on every sync, so that it has a past of its own. */
  patched?: boolean
  /** One of more releases than an object may hold. All such have the same finding, and nothing is written to them. */
  surplus?: boolean
  /** It may be no chart at all. Only `allowCharts` and policies that name its chart judge it, and nothing is written. */
  presumed?: boolean
  /** No webhook can change its objects. Nothing is written, so the team must supply what a policy would add. */
  readOnly?: boolean
}

export const CHANNELS = [
  'postRenderers',
  'valueFiles',
  'preserveValues',
  'jobImage',
  'unmanaged',
  'unreadableSources',
  'manifests',
  'templates',
] as const

export type ChannelName = (typeof CHANNELS)[number]

/** What selectors see of a release. */
export interface Identity {
  kind: string
  /** The object's name, and the Helm release's where that differs. `match` takes any; `exclude` only the first. */
  names: readonly string[]
  namespace: string
  targetNamespace: string
  /** The chart's name or, while that is unknown, the names that stand in for it. */
  charts: readonly string[]
  /** A version or a range. Absent when unknown. */
  chartVersion?: string
  project?: string
  /** The names and addresses of the cluster that it is installed into. */
  clusters?: readonly string[]
}
