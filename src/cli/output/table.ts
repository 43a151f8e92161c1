import { printable, shorten } from '../../base/text.ts'

const WIDEST_CELL = 120

/** Aligned columns, one line for each row. `paint` gets each cell once it is padded. */
export function table(
  rows: readonly (readonly string[])[],
  paint: (padded: string, row: number, column: number) => string = (padded) => padded,
): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(shorten(cell, WIDEST_CELL))))
  const widths = cells.reduce<number[]>((most, row) => row.map((cell, i) => Math.max(cell.length, most[i] ?? 0)), [])
  return cells.map((row, r) =>
    row.map((cell, c) => paint(c === row.length - 1 ? cell : cell.padEnd(widths[c] ?? 0), r, c)).join('  '),
  )
}
