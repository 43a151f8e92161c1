// Runs the examples in docs/expressions.md: a spec, then a table of what teams write and what comes of it.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { parse } from 'yaml'
import { packagePath } from '../../src/io/package-root.ts'
import { admit, flux, world } from '../engine/world.ts'

const page = readFileSync(packagePath('docs/expressions.md'), 'utf8')
const examples = [...page.matchAll(/```yaml\n([^`]+)```\n\n((?:\|.*\n)+)/g)]
t.equal(examples.length, page.split('```yaml').length - 1, 'each example has a table')

for (const [, policy, table] of examples) {
  for (const row of table.trim().split('\n').slice(2)) {
    const [release, stored] = Array.from(row.matchAll(/`(\{[^`]+)`/g), ([, text]) =>
      flux({ values: parse(text) }),
    ).reverse()
    const refusal = /Refused: `(.+)`/.exec(row)?.[1]
    const { allowed, findings } = admit(release, world({ policy: parse(policy) }), stored)
    t.same(
      [allowed, findings.map(({ message }) => message.includes(refusal))],
      refusal ? [false, [true]] : [true, []],
      row,
    )
  }
}
