// The two things that rules govern, each with its way of moving images: values, and an object's own `spec`.
import type { Layer, Release } from '../adapters/model.ts'
import { adapterOf, releaseResourceOf, valueFieldsOf } from '../adapters/registry.ts'
import type { ImagePlan } from '../images/model.ts'
import { planImages } from '../images/plan.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { sameRef, type ObjectRef } from '../kube/reference.ts'
import type { Mirror, RuleSet } from '../policy/model.ts'
import { textAt } from '../values/fields.ts'
import { TreeEditor } from '../values/tree-editor.ts'
import type { Leaf } from '../values/tree.ts'
import { Unknowns } from '../values/unknowns.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import type { Governance } from './governance.ts'
import type { Context } from './model.ts'
import { profileOf } from './profiles.ts'
import { planPulls } from './pulls.ts'
import { sameMeaningIn } from './spelling.ts'
import { stackOf, type Stack, type StackSpec } from './stack.ts'

export type ImagePlanner = (values: ValueMap, mirrors: readonly Mirror[]) => ImagePlan

export interface Subject {
  stack: Stack
  images: ImagePlanner
}

export function valuesOf(release: Release, context: Context): Subject {
  const { policies, unknowns } = context
  const { charts, chartVersion } = release.identity
  const stackSpec: StackSpec = {
    prefix: [],
    unknowns,
    base: release.base,
    vendored: release.vendored,
    readOnly: release.readOnly,
    rulesOf: ({ rules }) => rules.values,
    compose: (layers) => release.compose(layers),
  }
  return {
    stack: stackOf(stackSpec, release.layers()),
    images: (values, mirrors) => {
      const choice = mirrors.length > 0 ? profileOf(release, mirrors, context) : undefined
      return planImages({ values, charts, chartVersion, mirrors, policies, choice })
    },
  }
}

/** False when no rule or mirror has anything to do with the object's own fields, as is usual. */
export function governsSpec(object: KubeObject, { bindings, mirrors }: Governance): boolean {
  return (
    bindings.some(({ rules }) => rules.object) ||
    (mirrors.length > 0 && Boolean(adapterOf(object)?.pulls?.(object).length))
  )
}

/** An object's `spec` as a stack of one layer, without its values. */
export function specOf(object: KubeObject, release: Release | undefined, unknowns?: Unknowns): Subject {
  const owner = refOf(object)
  const editor = new TreeEditor(object)
  for (const field of valueFieldsOf(object)) editor.remove(field)
  const { spec } = editor.snapshot()
  const layer: Layer = {
    source: `${owner.kind}/${owner.name}`,
    place: { object: owner, field: ['spec'] },
    owner,
    values: isMap(spec) ? spec : {},
    slot: true,
    edit: 'tree',
    isVendorValue: release?.vendored && sameRef(owner, release.base) ? () => true : undefined,
  }
  const stackSpec: StackSpec = {
    prefix: ['spec'],
    unknowns,
    base: owner,
    readOnly: release?.readOnly,
    rulesOf: ({ rules }) => rules.object && rulesFor(owner, rules.object),
    isWritable: ([field]) =>
      !(releaseResourceOf(owner)?.alternatives ?? []).some((one) => one === field && !(one in layer.values)),
    sameMeaning: sameMeaningIn(object),
    compose: ([only]) => only?.values ?? {},
  }
  return {
    stack: stackOf(stackSpec, [layer]),
    images: (values, mirrors) => planPulls({ ...object, spec: values }, mirrors),
  }
}

/** Leaves out the fields that the kind lacks, which the API server would prune, and any dependency on itself. */
function rulesFor(owner: ObjectRef, rules: RuleSet): RuleSet {
  const { specFields = [], dependencies, chartField } = releaseResourceOf(owner) ?? {}
  const fitsBelow = (path: readonly unknown[]): boolean =>
    path[0] !== 'chart' || path.length === 1 || chartField === 'map'
  const exists = ({ path }: { path: readonly unknown[] }): boolean =>
    specFields.some((field) => field === path[0]) && (path[0] !== 'chart' || (chartField === 'map') === path.length > 1)
  const others = (path: readonly unknown[], items: readonly Value[]): Value[] =>
    items.filter(
      (item) =>
        path[0] !== dependencies ||
        textAt(item, 'name') !== owner.name ||
        (textAt(item, 'namespace') ?? owner.namespace) !== owner.namespace,
    )
  const leaves = (all: readonly Leaf[]): Leaf[] =>
    all.filter(exists).map(({ path, value }) => ({ path, value: Array.isArray(value) ? others(path, value) : value }))
  return {
    ...rules,
    lock: rules.lock.filter(fitsBelow),
    defaults: leaves(rules.defaults),
    enforce: leaves(rules.enforce),
    ensure: rules.ensure.filter(exists).map((rule) => ({ ...rule, items: others(rule.path, rule.items) })),
  }
}
