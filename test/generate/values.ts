// Trees of values, changes to them, and `--set` arguments. Few keys, so that independent cases meet at the same paths.
import { isMap, type Scalar, type Value, type ValueMap } from '../../src/values/value.ts'
import type { Random } from './random.ts'

export const KEYS = ['a', 'b', 'c', 'd']
const ODD_KEYS = ['on', 'true', '1', '', '<<', 'a.b', 'a b', '__proto__', 'constructor', 'é', '~', 'x: y', '#', '-']
const SCALARS: Scalar[] = [null, true, false, 0, 7, -1.5, 1e21, 1e-7, 'x', 'two words', 'ghcr.io/a/b:1.2', 'a,b']
const ODD_STRINGS = [
  ...['', ' ', 'yes', 'No', 'null', '~', '010', '1e3', '1:30', '2024-01-02', '.inf', '0x1F', '=', '<<', '*a', '&a'],
  ...['a: b', 'a #b', 'a:', '- a', "it's", '"', '\\', '{{ x }}', '---', '😀', '\0\x7f\x85\u2028\ufeff', 'a\tb'],
  ...['a\nb', 'a\nb\n', 'a\n\n  b\n', 'a\n\n', '\na', ' a\nb', 'a\r\nb', '# a\n---\n', 'a\n\tb'],
]

/** `plain` leaves out the keys and strings that some controller cannot take. */
export function someValue(random: Random, depth: number, plain = false): Value {
  if (depth > 0 && random.oneIn(2)) {
    if (random.oneIn(3)) return random.some(0, 3, () => someValue(random, depth - 1, plain))
    return someValues(random, depth - 1, plain)
  }
  return random.pick(!plain && random.oneIn(2) ? ODD_STRINGS : SCALARS)
}

export function someValues(random: Random, depth: number, plain = false): ValueMap {
  return Object.fromEntries(random.some(0, 4, () => [someKey(random, plain), someValue(random, depth, plain)]))
}

function someKey(random: Random, plain: boolean): string {
  return random.pick(!plain && random.oneIn(6) ? ODD_KEYS : KEYS)
}

/** A copy with some keys and items added, removed and replaced, at any depth. */
export function changed(random: Random, values: ValueMap): ValueMap {
  const kept = Object.entries(values).filter(() => !random.oneIn(8))
  const entries = kept.map(([key, value]): [string, Value] => [key, changedValue(random, value)])
  if (random.oneIn(3)) entries.push([someKey(random, false), someValue(random, 2)])
  return Object.fromEntries(entries)
}

function changedValue(random: Random, value: Value): Value {
  if (random.oneIn(3)) return value
  if (random.oneIn(6)) return someValue(random, 2)
  if (isMap(value)) return changed(random, value)
  if (!Array.isArray(value)) return value
  const items = value.filter(() => !random.oneIn(6)).map((item) => changedValue(random, item))
  return random.oneIn(3) ? items.toSpliced(random.below(items.length + 1), 0, someValue(random, 2)) : items
}

export const SET_PIECES = [
  ...KEYS,
  '.',
  ',',
  '=',
  '=',
  '[',
  ']',
  '[0]',
  '[2]',
  '[+1]',
  '[-0]',
  '{',
  '}',
  '\\',
  ' ',
  'é',
]
const SET_VALUES = [
  ...['x', 'x', '', '0', '7', '007', '-007', '+5', '-0', '1.5', '1_0', 'TRUE', 'falſe', 'Null', 'yes', '"x"', "'7'"],
  ...['9223372036854775807', '9223372036854775808', '-9223372036854775808', '{x,1,null}', '{}', 'x\\,y', 'x=y', 'x\n'],
]

export function someSetPath(random: Random): string {
  const step = (): string => random.pick(KEYS) + (random.oneIn(5) ? random.soup(['[0]', '[1]', '[2]'], 2) : '')
  return random.some(1, 3, step).join('.')
}

export function someSetValue(random: Random): string {
  const value = random.pick(SET_VALUES)
  return random.oneIn(6) ? `${value},${someSetPath(random)}=${someSetValue(random)}` : value
}

export function someSetArgument(random: Random): string {
  const argument = `${someSetPath(random)}=${someSetValue(random)}`
  return random.oneIn(3) ? random.damage(argument, SET_PIECES) : argument
}
