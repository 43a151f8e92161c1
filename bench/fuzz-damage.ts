// Slips in structured input: they get further into a reader than slips in its text do.
import { isMap, type Value } from '../src/values/value.ts'
import type { Random } from '../test/generate/random.ts'
import { someValue } from '../test/generate/values.ts'

const ODD_VALUES: Value[] = [
  null,
  '',
  '.',
  '..',
  -1,
  1e21,
  true,
  [],
  [null],
  [[]],
  {},
  '__proto__',
  'a\0b',
  'x'.repeat(300),
]

/** The value with about one node in `odds` dropped, repeated, replaced or misspelt. */
export function damagedValue(random: Random, value: Value, pieces: readonly string[], odds: number): Value {
  const visit = (node: Value): Value => {
    if (random.oneIn(odds)) {
      if (typeof node === 'string' && random.oneIn(2)) return random.damage(node, pieces)
      return random.oneIn(3) ? someValue(random, 2) : random.pick([...ODD_VALUES, [node]])
    }
    if (Array.isArray(node)) return node.flatMap((item) => (random.oneIn(odds) ? [item, visit(item)] : [visit(item)]))
    if (!isMap(node)) return node
    const kept = Object.entries(node).filter(() => !random.oneIn(odds * 3))
    return Object.fromEntries(kept.map(([key, item]) => [key, visit(item)]))
  }
  return visit(value)
}

export function damagedBytes(random: Random, bytes: Buffer): Buffer {
  if (random.oneIn(4)) return bytes.subarray(0, random.below(bytes.length))
  const copy = Buffer.from(bytes)
  for (let slips = 1 + random.below(3); slips > 0; slips--) copy[random.below(copy.length)] = random.below(256)
  return copy
}
