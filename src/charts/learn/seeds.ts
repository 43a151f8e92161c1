// Keeps a release's values out of a profile, which other teams' releases use and can read.
import { pathKey } from '../../images/named-image.ts'
import type { ImageSpec } from '../../images/profile.ts'
import { getAt, leavesOf, type Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { keysOf } from './analogy.ts'
import { ChartText } from './chart-text.ts'
import { entriesOf, type Formula } from './formula.ts'

/** A formula, with the values that it was rendered with. */
type Seeded = Formula & { values: ValueMap }

function isSet(values: ValueMap, path: Path | undefined): boolean {
  return path !== undefined && getAt(values, path) !== undefined
}

/** Whether the values set a key that the entry reads, so that its defaults may not be the chart's. */
export function restsOn(entry: ImageSpec, values: ValueMap): boolean {
  return keysOf(entry).some((path) => isSet(values, path))
}

/** A key that a release set gets no default, and no entry at all where the chart's own entry reads it already. */
export function entriesWithoutSeeds(formulas: readonly Seeded[]): ImageSpec[] {
  const isSeeded = ({ spans, prefixedBy, values }: Seeded): boolean =>
    [...spans.map(({ path }) => path), ...prefixedBy].some((path) => isSet(values, path))
  const own = formulas.filter((one) => !isSeeded(one)).flatMap((one) => entriesOf(one, ({ text }) => text))
  const read = own.map((entry) => new Set(keysOf(entry).map(pathKey)))
  const isCovered = ({ spans }: Seeded): boolean =>
    read.some((keys) => spans.every(({ path = [] }) => keys.has(pathKey(path))))
  const added = formulas
    .filter((one) => isSeeded(one) && !isCovered(one))
    .flatMap((one) => entriesOf(one, ({ path, text }) => (isSet(one.values, path) ? undefined : text)))
  return [...own, ...added]
}

/** What an entry holds besides paths. */
export function textsOf(entry: ImageSpec): string[] {
  return [entry.default, entry.suffix, ...(entry.rest ?? []).map((part) => part.default)].filter(
    (text) => text !== undefined,
  )
}

/** A template can put a release's value anywhere in a name. The check fails a text with a word that only they hold. */
export function ownTextCheck(releases: readonly ValueMap[], chart: ChartText): (text: string) => boolean {
  const scalars = releases.flatMap((values) => leavesOf(values)).map(({ value }) => value)
  const words = [
    ...new Set(
      scalars.flatMap((value) =>
        typeof value === 'string' || typeof value === 'number' ? (String(value).toLowerCase().match(/[\w.-]+/g) ?? []) : [],
      ),
    ),
  ]
  return (text) => words.every((word) => !text.toLowerCase().includes(word) || chart.holds(word))
}
