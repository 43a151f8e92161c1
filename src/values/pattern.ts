import { childOf, getAt, type Leaf, type Path, type Step } from './tree.ts'
import { isMap, ValuesError, type Value } from './value.ts'

export const ANY_KEY = Symbol('*')
export const ANY_ITEM = Symbol('[*]')
export const ANY_DEPTH = Symbol('**')

export type PatternStep = Step | typeof ANY_KEY | typeof ANY_ITEM | typeof ANY_DEPTH
export type Pattern = readonly PatternStep[]

export const MAX_STEPS = 64
const SEGMENT = /((?:\\[^]|[^\\.[\]])*)((?:\[(?:\d{1,5}|\*)\])*)(\.|$)/y

/** Reads a path as policies write it: `a.b\.c[0].*.**`. Throws a ValuesError that says what is wrong. */
export function parsePattern(text: string): Pattern {
  const steps: PatternStep[] = []
  for (let at = 0, more = true; more; at = SEGMENT.lastIndex) {
    SEGMENT.lastIndex = at
    const match = SEGMENT.exec(text)
    if (!match) throw new ValuesError('write a list item as [0] or [*], and put \\ before a literal [, ] or \\')
    const [, key = '', indices = '', dot] = match
    steps.push(keyStep(key))
    for (const [index] of indices.matchAll(/\d+|\*/g)) steps.push(index === '*' ? ANY_ITEM : Number(index))
    if (steps.length > MAX_STEPS) throw new ValuesError(`a path has at most ${MAX_STEPS} parts`)
    more = dot === '.'
  }
  return steps
}

function keyStep(key: string): PatternStep {
  if (key === '') throw new ValuesError('a key is empty; write \\. for a dot inside a key')
  if (key === '*') return ANY_KEY
  if (key === '**') return ANY_DEPTH
  if (key.replace(/\\[^]/g, '').includes('*')) {
    throw new ValuesError('* stands for a whole key, not part of one; write \\* for a literal star')
  }
  return key.replace(/\\([^])/g, '$1')
}

/** The inverse of `parsePattern`. */
export function formatPath(path: Pattern): string {
  let text = ''
  let dot = ''
  for (const step of path) {
    if (typeof step === 'number') text += `[${step}]`
    else if (step === ANY_ITEM) text += '[*]'
    else text += dot + (typeof step === 'string' ? escaped(step) : (step.description ?? ''))
    dot = '.'
  }
  return text
}

/** Testing first is several times quicker for the usual key. */
function escaped(key: string): string {
  return /[\\.[\]*]/.test(key) ? key.replace(/[\\.[\]*]/g, '\\$&') : key
}

export function isConcrete(pattern: Pattern): pattern is Path {
  return pattern.every((step) => typeof step !== 'symbol')
}

/**
 * Matching keeps the set of pattern positions that a path can have reached, so any number of `**` costs one pass.
 * The position `pattern.length` is a whole match.
 */
function closure(pattern: Pattern, positions: number[]): number[] {
  for (const at of positions) if (pattern[at] === ANY_DEPTH && !positions.includes(at + 1)) positions.push(at + 1)
  return positions
}

function advance(pattern: Pattern, positions: readonly number[], step: Step): number[] {
  const next: number[] = []
  for (const at of positions) {
    const wanted = pattern[at]
    const fits = wanted === step || wanted === (typeof step === 'number' ? ANY_ITEM : ANY_KEY)
    const to = wanted === ANY_DEPTH ? at : fits ? at + 1 : -1
    if (to >= 0 && !next.includes(to)) next.push(to)
  }
  return closure(pattern, next)
}

/** True when the pattern matches the path or something above it. */
export function covers(pattern: Pattern, path: Path): boolean {
  let positions = closure(pattern, [0])
  for (const step of path) {
    if (positions.length === 0 || positions.includes(pattern.length)) break
    positions = advance(pattern, positions, step)
  }
  return positions.includes(pattern.length)
}

/** True when the pattern could match something under the path. */
export function reachesBelow(pattern: Pattern, path: Path): boolean {
  const positions = path.reduce((reached, step) => advance(pattern, reached, step), closure(pattern, [0]))
  return positions.some((at) => at < pattern.length)
}

/** Every value under `root` that the pattern matches, outer ones first. */
export function findAll(root: Value, pattern: Pattern): Leaf[] {
  // Most patterns have no wildcard, and a lookup is several times quicker than a search.
  if (isConcrete(pattern)) {
    const value = getAt(root, pattern)
    return value === undefined ? [] : [{ path: pattern, value }]
  }
  const found: Leaf[] = []
  const path: Step[] = []
  const visit = (node: Value, positions: number[]): void => {
    if (positions.includes(pattern.length)) found.push({ path: [...path], value: node })
    if (typeof node !== 'object' || node === null) return
    const only = positions.length === 1 ? pattern[positions[0] ?? 0] : ANY_DEPTH
    if (only === undefined) return
    for (const step of typeof only !== 'symbol' ? [only] : isMap(node) ? Object.keys(node) : node.keys()) {
      const child = childOf(node, step)
      if (child === undefined) continue
      const next = advance(pattern, positions, step)
      if (next.length === 0) continue
      path.push(step)
      visit(child, next)
      path.pop()
    }
  }
  visit(root, closure(pattern, [0]))
  return found
}
