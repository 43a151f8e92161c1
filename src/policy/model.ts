// Our kinds as the engine uses them: checked, parsed and ready to apply.
import type { ChannelName } from '../adapters/model.ts'
import type { Pattern } from '../values/pattern.ts'
import type { Leaf, Path } from '../values/tree.ts'
import type { Value, ValueMap } from '../values/value.ts'
import type { Expression } from './cel/expression.ts'
import type { Glob } from './glob.ts'
import type { Labels } from './label-selector.ts'
import type { Seal } from './seal.ts'
import type { Variable } from './variables.ts'

export type Action = 'Deny' | 'Warn' | 'Audit'
/** Called only when a selector or variable needs it. A namespace that does not exist has no labels. */
export type LabelsOf = (namespace: string) => Labels

export interface EachRule {
  path: Pattern
  defaults: readonly Leaf[]
  enforce: readonly Leaf[]
}

export interface EnsureRule {
  /** Wildcards may stand before the last key: the list is then ensured in every map that they match. */
  path: Pattern
  key?: string
  items: readonly Value[]
}

export interface SchemaViolation {
  /** Below the checked value. For a missing or surplus property, that property. */
  path: Path
  /** Such as "must be <= 3". Quotes the schema, never the value. */
  reason: string
}

export interface SchemaRule {
  path: Pattern
  message?: string
  /** True when one value can decide what is asked of another. */
  conditional: boolean
  check(value: Value): SchemaViolation[]
}

export interface ExpressionRule {
  path: Pattern
  message?: string
  expression: Expression
  /** The policy's variables that have a value. */
  vars: ValueMap
}

export type ValidationRule = SchemaRule | ExpressionRule

export interface ChartChoice {
  name?: string
  repository?: string
  version?: string
}

export interface ChartRule extends ChartChoice {
  /** Whatever the rule names must be known and fit; a range must lie inside the rule's. */
  allows(chart: ChartChoice): boolean
}

/** The verbs over one tree: a release's values, or its object's `spec`. */
export interface RuleSet {
  defaults: readonly Leaf[]
  enforce: readonly Leaf[]
  lock: readonly Pattern[]
  ensure: readonly EnsureRule[]
  each: readonly EachRule[]
  atomic: readonly Pattern[]
  allowOnly?: readonly Pattern[]
  immutable: readonly Pattern[]
  secretOnly: readonly Pattern[]
  validate: readonly ValidationRule[]
}

export type PodSecurityLevel = 'baseline' | 'restricted'

export type KindList = (group: string, kind: string) => boolean

/** The rules over the objects that Helm will apply. */
export interface RenderedRules {
  podSecurity?: PodSecurityLevel
  denyKinds?: KindList
  allowKinds?: KindList
  ownNamespace: boolean
  namespacedKinds?: KindList
  validate: readonly (Omit<ExpressionRule, 'path'> & { kinds?: KindList })[]
}

export interface Rules {
  values: RuleSet
  object?: RuleSet
  rendered?: RenderedRules
  allowCharts?: readonly ChartRule[]
  message?: string
}

export interface Policy {
  name: string
  /** Absent unless it is sealed. */
  seal?: Seal
  priority: number
  action: Action
  onConflict: 'Reject' | 'Override'
  allowChannels: ReadonlySet<ChannelName>
  variables: readonly Variable[]
  /**
   * The rules with variables expanded; the same object for the same values. A write that needs a variable with no
   * value is left out, and an enforced one becomes a lock. In a check, such a variable equals nothing.
   */
  rules(variables: ReadonlyMap<string, string>): Rules
}

export interface Mirror {
  name: string
  priority: number
  action: Action
  mirrors: readonly { from: string; to: string }[]
  keep: readonly string[]
  imagePullSecrets: readonly string[]
  jobImage?: string
  learn?: boolean
  unknownCharts?: 'Warn' | 'Deny'
  charts: boolean
  whenUnreadable: 'Wait' | 'Write'
  /** Absent when Pods are not rewritten. */
  coversPodsIn?: (namespaceLabels: Labels) => boolean
}

export interface Overlay {
  name: string
  namespace: string
  release: { kind: string; name: string; chart?: string }
  order: number
  values: ValueMap
}

export interface AppliedPolicy {
  policy: Policy
  /** Paths that exceptions take out of the policy: neither judged nor written. */
  excepted: readonly Pattern[]
  /** The rendered objects that they take out, by `Kind/name`. */
  exceptedObjects?: readonly Glob[]
}

/** What applies to one release. Policies and mirrors come strongest first: by seal, by priority, then by name. */
export interface Selection {
  policies: readonly AppliedPolicy[]
  mirrors: readonly Mirror[]
  /** Names of the unexpired exceptions that cover the release. */
  exceptions: readonly string[]
}
