import { readFileSync } from 'node:fs'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import * as limits from '../../src/values/limits.ts'
import { readValues } from '../../src/values/read.ts'
import { applySet } from '../../src/values/set.ts'

const sections = readFileSync(packagePath('docs', 'values.md'), 'utf8').split(/^## /m)

function rowsUnder(heading) {
  const lines = sections.find((section) => section.startsWith(heading)).split('\n')
  const rows = lines.filter((line) => line.startsWith('|')).slice(2)
  return rows.map((row) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll('`', '')),
  )
}

t.test('the examples of the dialect are read as shown', async (t) => {
  const rows = rowsUnder('The dialect')
  t.not(rows.length, 0)
  for (const [text, json] of rows) t.strictSame(readValues(text), { values: JSON.parse(json) }, text)
})

t.test('the examples of --set assign what is shown', async (t) => {
  const rows = rowsUnder('`--set`')
  t.not(rows.length, 0)
  for (const [argument, json] of rows) {
    const values = {}
    applySet(values, argument, 'typed')
    t.strictSame(values, JSON.parse(json), argument)
  }
})

t.test('the table of limits has every limit, with its value', async (t) => {
  const documented = rowsUnder('Limits').map(([, limit, name]) => [name, Number(limit.replaceAll(',', ''))])
  const declared = Object.entries(limits).filter(([, value]) => typeof value === 'number')
  t.strictSame(Object.fromEntries(documented), Object.fromEntries(declared))
})
