import type { Layer } from '../../adapters/model.ts'
import { ANY_DEPTH, ANY_ITEM, covers, findAll, formatPath, type Pattern } from '../../values/pattern.ts'
import { childOf, getAt, leavesOf, startsWith, type Leaf, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import { subchartsWithGlobals } from '../conflicts.ts'
import { isExcepted } from '../demands.ts'
import { showPath } from '../findings.ts'
import { claimOf } from '../stack.ts'
import type { Check } from './check.ts'

export function checkLocks(check: Check): void {
  if (check.rules.lock.length === 0) return
  const topKeys = check.topKeys()
  for (const layer of check.required.stack.layers) {
    const claim = claimOf(layer)
    for (const lock of check.rules.lock) {
      if (claim) checkClaim(check, layer, lock, claim)
      const top = lock[0]
      if (typeof top !== 'string' || topKeys.has(top)) checkUnder(check, layer, lock, [])
      if (top === 'global') for (const at of subchartsWithGlobals(layer.values)) checkUnder(check, layer, lock, at)
    }
  }
}

/** The steps before the first wildcard. */
function fixedPart(lock: Pattern): Path {
  const end = lock.findIndex((step) => typeof step === 'symbol')
  return (end < 0 ? lock : lock.slice(0, end)).filter((step) => typeof step !== 'symbol')
}

/** `at` is the top of the values, or a subchart's part of them. */
function checkUnder(check: Check, layer: Layer, lock: Pattern, at: Path): void {
  const root = getAt(layer.values, at) ?? null
  const above = obstacleAbove(root, lock)
  if (above === 'clear') return
  const { stack } = check.required
  // It may well be a map without the locked key; `checkHiddenPaths` names it.
  if (above && stack.unknowns?.mayBeTree(above.value)) return
  if (above && isExcepted(check.binding, stack, fixedPart(lock))) return
  for (const leaf of above ? [above] : lockedLeaves(root, lock)) {
    const path = [...at, ...leaf.path]
    if (isExcepted(check.binding, stack, leaf.path)) continue
    const [shown, locked] = [showPath(stack, path), formatPath([...stack.prefix, ...lock])]
    const message = above
      ? `${layer.source} replaces ${shown}, and with it the locked ${locked}. Remove ${shown} there, or make it a map.`
      : `${shown} is locked, but ${layer.source} sets it. Remove it there.`
    check.report({ rule: 'lock', path, value: leaf.value, layer, message })
  }
}

/** The non-map that stands above a lock's first wildcard, or `clear` when the values stop short of it. */
function obstacleAbove(root: Value, lock: Pattern): Leaf | 'clear' | undefined {
  let node: Value | undefined = root
  for (let depth = 0; depth < lock.length; depth++) {
    const step = lock[depth] ?? ''
    const wantsList = typeof step === 'number' || step === ANY_ITEM
    const fits = isMap(node) || (Array.isArray(node) && (wantsList || step === ANY_DEPTH))
    if (!fits) return { path: fixedPart(lock).slice(0, depth), value: node }
    if (typeof step === 'symbol') break
    node = childOf(node, step)
    if (node === undefined) return 'clear'
  }
  return undefined
}

function* lockedLeaves(root: Value, lock: Pattern): Generator<Leaf> {
  let outer: Path | undefined
  for (const { path, value } of findAll(root, lock)) {
    if (outer && startsWith(path, outer)) continue
    outer = path
    yield* leavesOf(value, path)
  }
}

/** A layer that we cannot read yet will put a scalar or a list at the path that it names. */
function checkClaim({ required, report }: Check, layer: Layer, lock: Pattern, path: Path): void {
  const nested = lock[0] === 'global' ? path.indexOf('global', 1) : -1
  const hits = (own: Path): boolean => covers(lock, own) || startsWith(fixedPart(lock), own)
  if (!hits(path) && !(nested > 0 && hits(path.slice(nested)))) return
  const message = `${showPath(required.stack, path)} is locked, but ${layer.source} is aimed at it. Remove that reference.`
  report({ rule: 'lock', path, layer, message })
}
