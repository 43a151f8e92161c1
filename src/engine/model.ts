// What goes into a review and what comes out.
import type { ChartFiles, Installation } from '../adapters/installation.ts'
import { ADAPTERS } from '../adapters/list.ts'
import type { AdviceRule, ArchiveSource, ChannelName, Identity, Place, Release } from '../adapters/model.ts'
import type { KubeObject, ObjectReader } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import type { Profile } from '../policy/kinds.ts'
import type { Action, Mirror, Overlay, RuleSet } from '../policy/model.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import type { Leaf, Path } from '../values/tree.ts'
import { Unknowns } from '../values/unknowns.ts'
import type { Value, ValueMap } from '../values/value.ts'

/** The objects around a release. */
export interface ObjectView extends ObjectReader {
  /** The valid overlays in a namespace that name a release of this kind and name, in any order. */
  overlays(kind: string, namespace: string, name: string): readonly Overlay[]
}

export interface Context {
  policies: PolicySet
  objects: ObjectView
  /** The objects before the write under review. Absent when a release is judged as new. */
  stored?: ObjectReader
  /** Milliseconds since the epoch, for exceptions' expiry. */
  now: number
  /** The variables that files leave unexpanded. In a cluster there are none, and `${NAME}` is plain text. */
  unknowns?: Unknowns
  /** What a command learnt from the very chart of a release. Asked only under a mirror with `learn`. */
  learnt?: (release: Release) => Profile | undefined
  /** What a command rendered from a release as it would be stored. Only `preview` asks. */
  rendered?: (release: Release) => Rendered | undefined
}

export interface Rendered {
  /** What Helm will apply, after post-renderers: hooks and crds/ too. */
  objects: readonly ValueMap[]
  /** The same for the release as it is deployed, for the ratchet. */
  deployed?: readonly ValueMap[] | (() => readonly ValueMap[]) | undefined
  /** Words a finding about an image without showing it, given its object and its repository. */
  describeImage?: (object: string, repository: string) => string
  /** By a breach's `id`. */
  causes?: ReadonlyMap<string, Cause> | undefined
}

/** Tells the breaches of `rendered` rules apart. It may hold a Secret's value, so it is never shown. */
export interface BreachKey {
  /** The same for the same policy, object, check and field. */
  id: string
  /** The same whatever the object and its containers are called. */
  family: string
  /** `Kind/name`. */
  object?: string
}

/** Why a chart renders a breach. `unseen`: a value that the render lacked may decide it. */
export type Cause =
  | { by: 'value'; path: string; source: string; location?: Location | undefined }
  | { by: 'chart' | 'postRenderer' | 'untraced' }
  | { by: 'unseen'; reason: SkipReason }

/** All that a release's controller gives Helm. Nothing in it comes from a Secret's value. */
export interface RenderRequest extends Installation {
  releaseName: string
  namespace: string
  archive: ArchiveSource
  origin: string | undefined
  /** The mirrors that rewrite its Pods. */
  mirrorsForPods: readonly Mirror[]
  /** `read` gives what the chart's own values files hold, if it can. */
  values(read: (files: ChartFiles) => ValueMap | undefined): {
    /** A leaf from a Secret is `"<secret>"`. */
    masked: ValueMap
    withoutSecrets: ValueMap
    /** The layers that both lack. */
    unread: string[]
  }
}

/** A create or an update. */
export interface Write {
  object: KubeObject
  oldObject?: KubeObject
}

export type Severity = 'deny' | 'warn' | 'audit'

const ENGINE_RULES = {
  lock: 'A team layer sets a locked path.',
  enforce: 'An enforced value is overridden or missing.',
  defaults: 'A policy in Audit would write a default.',
  allowOnly: 'A team layer sets a path outside the allowed ones.',
  ensure: 'A list lacks a required item, or holds a conflicting one.',
  validate: 'An effective value does not meet a schema or a CEL rule.',
  immutable: 'A write changes or removes a value that may not change.',
  secretOnly: 'A team layer that is no Secret sets a value that only a Secret may.',
  rendered: 'An object that the chart renders breaks a rule.',
  allowCharts: 'The chart is not on the allowed list.',
  channel: 'The release uses an opaque channel that could defeat a rule.',
  vars: 'A variable has no value for this release.',
  input: 'Values cannot be read exactly as the controller would read them.',
  source: 'An object that the release refers to does not exist yet.',
  mirror: 'An image or chart stays outside the mirror.',
  profile: 'A chart has no profile for its version, or its profile turns a check of the chart off.',
  overlay: 'An overlay names no release, cannot be applied, or replaces a value of the release.',
  withheld: "A team's value waits in the record, because a rule would refuse it.",
  shadowed: 'A value has no effect because `--set` outranks it.',
  drift: 'The deployed revision has another chart or other values than the object that owns it.',
  dottedKey: 'A key with dots looks like it was meant as a path.',
} as const

export type RuleName = keyof typeof ENGINE_RULES | AdviceRule

/** Every rule that a finding can name, with what it means. */
export const RULES: Readonly<Record<string, string>> = Object.fromEntries(
  [ENGINE_RULES, ...ADAPTERS.map(({ adviceRules = {} }) => adviceRules)].flatMap((rules) => Object.entries(rules)),
)

/** Why something was not judged. Programs read these words, so they only ever grow. */
export type SkipReason =
  | 'generator'
  | 'template'
  | 'otherKind'
  | 'otherRepository'
  | 'remoteBase'
  | 'leftOut'
  | 'namespace'
  | 'variable'
  | 'unreadable'
  | 'chart'
  | 'scope'
  | 'secret'
  | 'base'

/** Where a person would make the change. */
export interface Location extends Place {
  /** The path inside the field, when the field holds values as a tree or as text. */
  path?: Path
  /** The line inside the field's text, from 1. */
  line?: number
}

/** Safe to print whole: nothing in it comes from a Secret's value. */
export interface Finding {
  rule: RuleName
  severity: Severity
  /** The ValuesPolicy, or for `mirror` and `profile` the RegistryMirror. */
  policy?: string
  path?: string
  source?: string
  /** `Kind/name` of the rendered object that it is about. */
  object?: string
  /** One line: what is wrong, where, and what to do. It names neither the policy nor the release. */
  message: string
  location?: Location
  /** True when a rule is broken, as opposed to advice or a change that we made or would make. */
  violation: boolean
  /**
   * For `mirror`: it is about an image that a Secret hides from us, one that a render shows, or no image at all. For
   * `enforce` and `ensure`: the value is absent.
   */
  topic?: 'hiddenImage' | 'renderedImage' | 'pullSecret' | 'missing'
  /** Present when it says that a part of the release was not judged. */
  skipped?: SkipReason
}

export interface ReleaseName {
  kind: string
  namespace: string
  name: string
  chart?: string
  /** Tells apart the releases of one object, such as `spec.sources[1]`. */
  part?: string
}

export interface ReleaseFindings extends ReleaseName {
  findings: readonly Finding[]
}

export interface Verdict {
  allowed: boolean
  /** The releases that have findings. Findings that the ratchet lets through are warnings here. */
  releases: readonly ReleaseFindings[]
}

export interface Mutation {
  /** The request's own object, by reference, when there is nothing to write. Unchanged parts stay shared. */
  object: KubeObject
  /** Warnings about what was changed or left out. */
  releases: readonly ReleaseFindings[]
}

export interface Origin {
  /** A layer's name, or `ValuesPolicy/x`, `ValuesOverlay/x`, `RegistryMirror/x`. */
  source: string
  /** For our own writes: `defaults`, `enforce`, `each`, `atomic`, `immutable`, `ensure`, `overlay`, `mirror`, `profile`, `copy`. */
  rule?: string
  /** The variables that the policy expanded. */
  variables?: readonly string[]
  /** True for a sealed policy's write. */
  sealed?: boolean
  /** Why a policy's value gave way, where a seal decided that. */
  lostBecause?: string
  value: Value
  location?: Location
}

export interface Explanation extends Origin {
  path: string
  /** The values that lost, strongest first. */
  shadows: readonly Origin[]
}

/** What one rule of a policy means for a release's team. Paths in the object itself start with `spec.`. */
export interface Permission {
  /** `only`: these paths and no others. `limited`: on the rule's terms. */
  may: 'yes' | 'only' | 'limited' | 'no'
  rule: 'exception' | Exclude<keyof RuleSet, 'each' | 'atomic'>
  policy: string
  action: Action
  paths: string[]
}

export interface OverlayOutcome {
  name: string
  /** The rules that it breaks. Those keys are left out. */
  findings: readonly Finding[]
  /** Its keys that another layer outranks. */
  shadowed: readonly { path: string; by: string }[]
  /** True when the reviewed objects hold every key that is neither left out nor shadowed. */
  inForce: boolean
}

/** What a team has set in a release. Nothing in it comes from a Secret's value. */
export interface Settings {
  /** The ways in which selectors see the release. An exception must fit each. */
  identities: Identity[]
  /** The chart's name as admission knows it. Absent while other names stand in for it. */
  chart: string | undefined
  /** What any of the team's layers or overlays sets, overridden or not. */
  paths: Path[]
  /** The team's effective values at which a default would write nothing. */
  values: Leaf[]
  /** The channels that its policies object to, and those that an `allowOnly` would meet in a cluster. */
  channels: ChannelName[]
  /** The layers that may set paths which are not listed. */
  unread: string[]
}

export interface ReleaseReport extends ReleaseFindings {
  allowed: boolean
  chartVersion?: string
  targetNamespace: string
  releaseName: string
  suspended: boolean
  /** The objects that exist, the one that takes defaults first. */
  members: readonly ObjectRef[]
  /** Names of what applies. */
  matched: { policies: string[]; mirrors: string[]; exceptions: string[]; profiles: string[] }
  /** Present when a mirror with `learn` applies. */
  learning?: {
    /**
     * `learnt`: the profile in use is that of this very archive or version or, for a range, of a version in it.
     * `own`: the user's profile counts, whatever is learnt. `wanted`: the chart has yet to be learnt.
     */
    state: 'learnt' | 'own' | 'wanted'
    /** Of the archive whose learnt profile is in use. While `wanted`, that is another version's. */
    digest?: string
  }
  /** Pairs of policies of equal priority that write different values at one path. */
  ties: readonly { path: string; winner: string; loser: string }[]
  overlays: readonly OverlayOutcome[]
  /** The effective values, without the chart's own. A leaf from a Secret is `"<secret>"`. */
  values(): ValueMap
  /** A warning for each of the mirrors' pull secrets that is needed and does not exist. It reads Secrets. */
  missingPullSecrets(): Finding[]
  /** Every effective leaf, then what `object` rules wrote, under paths that start with `spec.`. */
  explain(): { values: Explanation[]; object: Explanation[] }
  /** Strongest policy first. */
  permissions(): Permission[]
  settings(): Settings
  /** It may read other objects the first time. */
  renderRequest(): RenderRequest
  /** Present when `rendered` rules apply: their policies, and what they would hold against some objects. */
  rendered?: {
    policies: readonly string[]
    /** True when the context had the rendered objects, so that `findings` covers these rules. */
    judged: boolean
    breachesIn(objects: readonly ValueMap[]): BreachKey[]
  }
}

export interface Preview {
  /** Every member of the release as it would be stored, in the order to write them. Unchanged ones are the input. */
  objects: readonly { before: KubeObject; after: KubeObject }[]
  /** The releases as they would be stored, judged as new: no ratchet. */
  releases: readonly ReleaseReport[]
  /** `ValuesPolicy/x`, `RegistryMirror/x`, `ValuesOverlay/x` whose writes differ from the input's, Audit included. */
  changedBy: readonly string[]
}
