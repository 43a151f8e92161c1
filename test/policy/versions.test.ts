import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import t from 'tap'
import { parseVersionRange } from '../../src/policy/versions.ts'
import { run, succeeded } from '../support/process.ts'
import { needs, tool } from '../support/tools.ts'

// The rule, the release's version, whether `match` holds, and whether `exclude` does.
const TABLE = [
  ['>=1.2, <2.0', '1.5.0', true, true],
  ['>=1.2, <2.0', 'v1.5.0', true, true],
  ['>=v1.2.0 <v2', '2.0.0', false, false],
  ['1.19.x', '1.19.601', true, true],
  ['1.19.x', '1.19.1+up4.2', true, true],
  ['1.19.x', '1.19.1_up4.2', true, true],
  ['>=2024.1.0', '2024.01.05', true, true],
  ['>=1.2.0', '1.2.0-rc.1', true, false],
  ['<1.2.0', '1.2.0-rc.1', true, false],
  ['1.x', '1.5.0-rc.1', true, true],
  ['1.x', '2.0.0-rc.1', false, false],
  ['1.2.0-rc.1', '1.2.0-rc.1', true, true],
  ['1.2.0-rc.1', '1.2.0-rc.2', false, false],
  ['1.2.0', '1.2.0-fork', true, false],
  ['!=1.2.3', '1.2.3', false, false],
  ['!=1.2.3', '1.2.4', true, true],
  ['!=1.2.3', '1.2.x', true, false],
  ['1.x', '>=1.0.0 <2.0.0', true, true],
  ['1.x', '>=1.0.0-0 <2.0.0', true, false],
  ['~1.2 || ~1.3', '>=1.2.0, <1.4.0', true, true],
  ['>=1.2.4', '>1.2.3', true, true],
  ['<2.0.0', '>=2.0.0', false, false],
  ['1.x', '*', true, false],
  ['1.x', '1.2 - 1.4', true, true],
  ['1.x', undefined, true, false],
  ['*', undefined, true, false],
  ['1.x', '', true, false],
  ['1.x', 'main', true, false],
  ['1.x', '>2 <1', true, false],
  ['<1', '~0.0.0', true, false],
  ['1.x', '1.0.0 || '.repeat(100) + '1.0.0', true, false],
]

t.test('a match takes every version that may be in range, an exclusion only those surely inside', async (t) => {
  for (const [rule, version, matches, excludes] of TABLE) {
    const range = parseVersionRange(rule)
    t.same([range.mayInclude(version), range.contains(version)], [matches, excludes], `${rule} and ${version}`)
  }
})

t.test(
  'no version that Helm could pick for a range is missed by a match or let in by an exclusion',
  needs('helm'),
  async (t) => {
    const number = fc.constantFrom('0', '1', '2')
    const part = fc.oneof({ arbitrary: number, weight: 5 }, { arbitrary: fc.constantFrom('x', '*'), weight: 1 })
    const bound = fc
      .tuple(
        fc.constantFrom('', '', 'v'),
        fc.array(part, { minLength: 1, maxLength: 3 }),
        fc.constantFrom('', '', '', '-0', '-rc.1', '+b'),
      )
      .map(([prefix, parts, suffix]) => prefix + parts.join('.') + suffix)
    const operator = fc.constantFrom('', '=', '!=', '>', '<', '>=', '<=', '=>', '~', '~>', '^', '>= ')
    const term = fc.tuple(operator, bound).map((pair) => pair.join(''))
    const range = fc.oneof(
      term,
      fc.tuple(bound, bound).map((pair) => pair.join(' - ')),
      fc.tuple(term, fc.constantFrom(', ', ' ', ' || '), term).map((parts) => parts.join('')),
    )
    const ranges = [...new Set(fc.sample(range, { seed: 7, numRuns: Number(process.env.RUNS ?? 300) }))]
    const digits = ['0', '1', '2', '3']
    const finals = digits.flatMap((a) => digits.flatMap((b) => digits.map((c) => `${a}.${b}.${c}`)))
    const versions = finals.flatMap((version) => [version, `${version}-rc.1`])

    const chart = t.testdir()
    mkdirSync(join(chart, 'templates'))
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: ranges\nversion: 1.0.0\n')
    writeFileSync(join(chart, 'values.yaml'), JSON.stringify({ ranges, versions }))
    writeFileSync(
      join(chart, 'templates/picks.yaml'),
      'picks:{{ range $r := .Values.ranges }}\n- "{{ range $.Values.versions }}{{ semverCompare $r . | ternary 1 0 }}{{ end }}"{{ end }}\n',
    )
    const picks = succeeded(await run(tool('helm'), ['template', chart])).match(/(?<=")[01]+(?=")/g)
    t.equal(picks.length, ranges.length)

    const wrong = []
    let known = 0
    const rules = versions.map((version) => [parseVersionRange(version), parseVersionRange(`!=${version}`)])
    for (const [r, text] of ranges.entries()) {
      for (const [v, [only, others]] of rules.entries()) {
        const isLeftOut = !only.mayInclude(text) || others.contains(text)
        if (isLeftOut && picks[r][v] === '1') wrong.push(`${text} picks ${versions[v]}`)
        if (isLeftOut) known++
      }
    }
    t.same([...new Map(wrong.map((line) => [line.split(' picks')[0], line])).values()], [])
    t.ok(known > (ranges.length * versions.length) / 5, 'many of the ranges are understood')
  },
)
