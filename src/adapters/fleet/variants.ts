// The ways in which Fleet can stack a bundle's options for one cluster. Mirrors
// https://github.com/rancher/fleet/tree/main/internal/cmd/controller/target
import type { KubeObject } from '../../kube/object.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { limitProblem, TOO_MANY } from '../../values/limits.ts'
import { getAt, startsWith, type Path } from '../../values/tree.ts'
import { canonicalJson, isMap, type Value } from '../../values/value.ts'
import type { Reach } from '../model.ts'

export const MAX_VARIANTS = 100
/** Each variant is judged with all the values that it shares with the others. */
export const MAX_NODES_IN_ALL = 500_000
export const SPEC: Path = ['spec']

/** What some clusters get. */
export interface Variant {
  /** The blocks of options that apply, lowest first: the spec, then targets. */
  blocks: readonly Path[]
  part?: string
  cluster?: string
  /** The block that takes our values. */
  slot: Path
  /** The blocks in which an edit reaches no cluster that it is not meant for. */
  editable: readonly Path[]
  surplus?: boolean
}

interface Target {
  at: Path
  /** Its name where that is unique, since an index changes when the list does. */
  label: string
  cluster: string | undefined
  content: Value
}

const SELECTORS = ['clusterName', 'clusterSelector', 'clusterGroup', 'clusterGroupSelector']
const OVERRIDES = ['helm', 'namespace', 'defaultNamespace', 'kustomize', 'yaml']

export function variantsOf(object: KubeObject): Variant[] {
  const variants = possibleVariants(object)
  if (variants.length === 1 && variants[0]?.blocks.length === 1) return variants
  const fits = variants.length <= MAX_VARIANTS && !haveTooManyValues(object, variants)
  return fits ? variants : variants.map((one) => ({ ...one, editable: [], surplus: true }))
}

/** The blocks of options of each variant. */
export function optionsByVariant(object: KubeObject): Value[] {
  const common = { ...(isMap(object.spec) && object.spec), targets: null, targetRestrictions: null }
  return possibleVariants(object).map(({ blocks }) =>
    blocks.map((at) => (at === SPEC ? common : (getAt(object, at) ?? null))),
  )
}

function possibleVariants(object: KubeObject): Variant[] {
  const all = targetsOf(object)
  const restrictions = listAt(object, 'spec', 'targetRestrictions').length
  // Fleet tells fleet.yaml's customizations from the GitRepo's targets by their number alone.
  const firstPlain = restrictions === 0 ? 0 : Math.max(0, all.length - restrictions)
  const customizations = all.slice(0, firstPlain).filter(deploys)
  const plain = all.slice(firstPlain).filter(deploys)

  const cluster = plain[0]?.cluster
  const isAlike = (target: Target): boolean =>
    target.cluster === cluster && OVERRIDES.every((field) => (getAt(target.content, [field]) ?? null) === null)
  if (customizations.length === 0 && plain.every(isAlike)) {
    return [{ blocks: [SPEC], cluster, slot: SPEC, editable: [SPEC] }]
  }
  return textAt(object, 'spec', 'targetCustomizationMode') === 'AllMatches' && customizations.length > 0
    ? allMatches(plain, customizations)
    : firstMatch(plain, customizations)
}

function haveTooManyValues(object: KubeObject, variants: readonly Variant[]): boolean {
  const values = variants.flatMap(({ blocks }) => blocks.map((at) => getAt(object, [...at, 'helm', 'values']) ?? null))
  return limitProblem(values, { nodes: MAX_NODES_IN_ALL, characters: Infinity })?.message === TOO_MANY
}

function targetsOf(object: KubeObject): Target[] {
  const items = listAt(object, 'spec', 'targets')
  const uses = new Map<string | undefined, number>()
  for (const name of items.map((item) => textAt(item, 'name'))) uses.set(name, (uses.get(name) ?? 0) + 1)
  return items.map((content, i) => {
    const name = textAt(content, 'name') ?? ''
    const label = uses.get(name) === 1 && /^[a-z][\w.-]{0,62}$/i.test(name) ? name : String(i)
    return { at: ['spec', 'targets', i], label, cluster: textAt(content, 'clusterName'), content }
  })
}

function deploys({ content }: Target): boolean {
  return isMap(content) && content.doNotDeploy !== true
}

function partOf(targets: readonly Target[]): string {
  return `spec.targets[${targets.map(({ label }) => label).join('+')}]`
}

function alone(target: Target): Variant {
  const { at, cluster } = target
  return { blocks: [SPEC, at], part: partOf([target]), cluster, slot: at, editable: [at] }
}

/** A customization takes the place of the target that brought the cluster in, which may be the one to name it. */
function firstMatch(plain: readonly Target[], customizations: readonly Target[]): Variant[] {
  const byCluster = [...new Map(plain.map((target) => [target.cluster, target])).values()]
  const variants = plain.map(alone)
  for (const one of customizations) {
    if (one.cluster !== undefined || byCluster.length < 2 || variants.length > MAX_VARIANTS) {
      variants.push({ ...alone(one), cluster: one.cluster ?? byCluster[0]?.cluster })
      continue
    }
    for (const target of byCluster) {
      variants.push({ ...alone(one), part: partOf([target, one]), cluster: target.cluster })
    }
  }
  return variants
}

/** Our values go under the customizations: in one of them, they would outrank the team's in another. */
function allMatches(plain: readonly Target[], customizations: readonly Target[]): Variant[] {
  const stacks = plain.length > 0 ? plain.map((target) => [target]) : [[]]
  for (const next of customizations) {
    // Past the limit, each is still listed once, so that its policies refuse the object.
    const below = stacks.length > MAX_VARIANTS ? [[]] : stacks.filter((stack) => stack.every((t) => mayMeet(t, next)))
    for (const stack of below) stacks.push([...stack, next])
  }
  const custom = new Set(customizations)
  return stacks.map((stack) => {
    const blocks = [SPEC, ...stack.map(({ at }) => at)]
    const own = stack.filter((target) => custom.has(target))
    return {
      blocks,
      part: stack.length > 0 ? partOf(stack) : undefined,
      cluster: stack.find(({ cluster }) => cluster !== undefined)?.cluster,
      slot: own.length < stack.length ? (stack[0]?.at ?? SPEC) : SPEC,
      editable: own.length > 1 ? [] : blocks.slice(-1),
    }
  })
}

/** False when the targets name different clusters, or want different values of one label. */
function mayMeet(a: Target, b: Target): boolean {
  if (a.cluster !== undefined && b.cluster !== undefined && a.cluster !== b.cluster) return false
  const [ours, theirs] = [a, b].map(({ content }) => getAt(content, ['clusterSelector', 'matchLabels']))
  return !isMap(ours) || Object.entries(ours).every(([key, value]) => (getAt(theirs, [key]) ?? value) === value)
}

/** A target is known by the clusters that it picks. */
export function reachOf(object: KubeObject, { blocks, cluster }: Variant): Reach {
  const keyOf = (target: Path): string => {
    const selectors = SELECTORS.map((field) => getAt(object, [...target, field]) ?? null)
    return limitProblem({ selectors }) ? '' : canonicalJson(selectors)
  }
  const own = blocks.slice(1)
  const stacks = own.length > 0 ? [own] : targetsOf(object).flatMap((one) => (deploys(one) ? [[one.at]] : []))
  return {
    destinations: stacks.map((stack) => JSON.stringify([cluster, stack.map(keyOf)])),
    setterOf(field) {
      const target = own.find((block) => startsWith(field, block))
      return target && getAt(object, field) !== undefined ? keyOf(target) : undefined
    },
  }
}

/** The field of the highest block that sets a text option. */
export function optionField(object: KubeObject, { blocks }: Variant, ...option: Path): Path | undefined {
  return blocks.map((block) => [...block, ...option]).findLast((field) => textAt(object, ...field) !== undefined)
}

export function optionOf(object: KubeObject, variant: Variant, ...option: Path): string | undefined {
  const field = optionField(object, variant, ...option)
  return field && textAt(object, ...field)
}
