// A stack of layers that rules apply to: a release's values, or the `spec` of one of its objects.
import type { Layer } from '../adapters/model.ts'
import type { ObjectRef } from '../kube/reference.ts'
import type { RuleSet } from '../policy/model.ts'
import { childOf, getAt, overlaps, type Leaf, type Path } from '../values/tree.ts'
import { Unknowns } from '../values/unknowns.ts'
import { isEqual, isMap, ValuesError, type Value, type ValueMap } from '../values/value.ts'
import type { Binding } from './governance.ts'
import type { Location } from './model.ts'
import type { SameMeaning } from './spelling.ts'

export interface StackSpec {
  /** What paths are shown with, and excepted by. */
  prefix: Path
  /** The object that takes what ranks below the team. */
  base: ObjectRef
  /** True when the chart is a distribution's or an operator's choice. */
  vendored?: boolean
  /** True when nothing is ever written to it. */
  readOnly?: boolean
  rulesOf: (binding: Binding) => RuleSet | undefined
  /** False for a path that we must not create. */
  isWritable?: (path: Path) => boolean
  sameMeaning?: SameMeaning | undefined
  compose: (layers: readonly Layer[]) => ValueMap
  /** A rule that depends on what a value holds asks this first; see rules/unknown.ts. */
  unknowns?: Unknowns
}

export interface Stack extends StackSpec {
  layers: readonly Layer[]
  /** The effective values. */
  values: ValueMap
  /** Why the controller would fail to merge the layers. */
  failure?: ValuesError
}

export function stackOf(
  { prefix, base, vendored, readOnly, rulesOf, isWritable, sameMeaning, compose, unknowns }: StackSpec,
  layers: readonly Layer[],
): Stack {
  let values: ValueMap
  let failure: ValuesError | undefined
  try {
    values = compose(layers)
  } catch (error) {
    if (!(error instanceof ValuesError)) throw error
    failure = error
    values = compose(layers.filter((layer) => !layer.assignment))
  }
  return {
    prefix,
    base,
    vendored,
    readOnly,
    rulesOf,
    isWritable,
    sameMeaning,
    compose,
    unknowns,
    layers,
    values,
    failure,
  }
}

/** False when a layer or the merge is broken, so that the effective values are only a best guess. */
export function isComposed({ failure, layers }: Stack): boolean {
  return !failure && !layers.some((layer) => layer.unread?.state === 'invalid')
}

export function topKeysOf({ layers }: Stack): Set<string> {
  const keys = new Set<string>()
  for (const { values } of layers) for (const key in values) keys.add(key)
  return keys
}

/** A layer that could set any path without our seeing it, and whose value ours might then hide. */
export function blindSpot({ layers }: Stack): Layer | undefined {
  return layers.find((layer) => layer.unread && !layer.confined && !layer.unshadowable)
}

/** The path that a layer will set with content that we do not know. */
export function claimOf(layer: Layer): Path | undefined {
  return layer.assignment ? undefined : layer.target
}

export function setsAnything(value: Value): boolean {
  return !isMap(value) || Object.values(value).some(setsAnything)
}

/**
 * What `values` holds at a path, or the non-map that stands above it. The first `anchor` steps lead to a map of the
 * team's; values without that map hold nothing.
 */
export function heldAt(values: ValueMap, path: Path, anchor = 0): Leaf | undefined {
  let node: Value | undefined = values
  for (let depth = 0; depth < path.length; depth++) {
    const step = path[depth] ?? ''
    const fits = typeof step === 'number' ? Array.isArray(node) : isMap(node)
    if (!fits) return depth > anchor ? { path: path.slice(0, depth), value: node } : undefined
    node = childOf(node, step)
    if (node === undefined) return undefined
  }
  return { path, value: node }
}

/** True when the layer sets the path, something under it, or a non-map above it. */
export function touches(layer: Layer, path: Path, anchor = 0): boolean {
  const held = heldAt(layer.values, path, anchor)
  if (held) return setsAnything(held.value)
  return layer.unread !== undefined && layer.target !== undefined && overlaps(layer.target, path)
}

/** The layer that the effective value at a path comes from. */
export function winnerAt({ layers, values }: Stack, path: Path): Layer | undefined {
  const value = getAt(values, path)
  if (value === undefined) return undefined
  if (layers.length === 1) return layers[0]
  const holders = layers.filter((layer) => getAt(layer.values, path) !== undefined)
  // A list can be the work of several layers, and then none holds it whole.
  return (
    holders.findLast((layer) => isEqual(getAt(layer.values, path), value)) ??
    holders.findLast((layer) => layer.secret) ??
    holders.at(-1)
  )
}

/** True when the effective value at a path may hold something of a Secret's. */
export function isSecretAt(stack: Stack, path: Path): boolean {
  if (!stack.layers.some((layer) => layer.secret)) return false
  return winnerAt(stack, path)?.secret === true
}

/** The outermost list that a path goes through. */
export function listRootOf(path: Path): Path | undefined {
  const index = path.findIndex((step) => typeof step === 'number')
  return index < 0 ? undefined : path.slice(0, index)
}

/** True when the value at a path is a Secret's, or sits in a list that we could edit only by copying one. */
export function isFromSecret(stack: Stack, path: Path): boolean {
  return isSecretAt(stack, listRootOf(path) ?? path) && !winnerAt(stack, path)?.edit
}

export function locate(layer: Layer, path?: Path): Location {
  return layer.assignment || layer.unread || !path ? layer.place : { ...layer.place, path }
}
