// Finds out what the keys with no default would do to each image if a team set them.
import { groupBy } from '../../base/group-by.ts'
import { pathKey } from '../../images/named-image.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { blankKeys, isUnlisted, lastKey } from './candidates.ts'
import { ChartText } from './chart-text.ts'
import { addEffects, effectOf, type Effect, type Formula } from './formula.ts'
import { renderMost, withSettings, type Marked, type Markers, type Render } from './probe.ts'
import { markedWordsOf, type MarkedWords, type Trace } from './trace.ts'

/** Renders with a host in each of the keys, and `suffix` after it. Undefined if the chart accepts none of them. */
type Fill = (paths: readonly Path[], suffix?: string) => Promise<MarkedWords | undefined>

const MAX_RANKING_ROUNDS = 3

/** Completes the trace's formulas in place. */
export async function traceBlanks(trace: Trace, text: ChartText, render: Render, markers: Markers): Promise<void> {
  if (trace.formulas.size === 0) return
  const fill: Fill = async (paths, suffix = '') => {
    const distinct = [...groupBy(paths, pathKey).values()].map(([path]) => path)
    const { rendering } = await renderMost(distinct, (chosen) =>
      render(
        withSettings(
          trace.marked,
          chosen.map((path) => [path, markers.hostOf(path) + suffix]),
        ),
      ),
    )
    return rendering && markedWordsOf(rendering.words, markers)
  }
  await findEffects(trace, text, fill)
  await findWholeNames(trace, fill)
  await rankRivals(trace, fill)
}

function marksOf(word: Marked | undefined, paths: readonly Path[]): Marked['marks'] {
  return (word?.marks ?? []).filter((mark) => paths.some((path) => pathKey(path) === pathKey(mark.path)))
}

/** Keys of one name seldom meet in one image, so they share a render. */
async function findEffects({ formulas, rendering }: Trace, text: ChartText, fill: Fill): Promise<void> {
  const effects = new Map([...formulas.values()].map((formula): [Formula, Effect[]] => [formula, []]))
  const keys = blankKeys(rendering.values).filter((path) => !isUnlisted(rendering.values, path) || text.mayRead(path))
  const groups = groupBy(keys, (path) =>
    path[0] === 'global' ? `${lastKey(path)} ${path.length}` : lastKey(path),
  )
  for (const group of groups.values()) {
    const words = await fill(group)
    for (const [place, formula] of words ? formulas : []) {
      const word = words?.get(place)
      const [mark, other] = marksOf(word, group)
      if (!word || other) formula.partial = true
      if (!word || !mark || other) continue
      const effect = effectOf(formula, mark.path, mark.at, word.text)
      if (effect) effects.get(formula)?.push(effect)
      else formula.replacedBy.push({ path: mark.path, holdsTag: false })
    }
  }
  for (const [formula, found] of effects) addEffects(formula, found)
}

/** Some charts drop the registry when the key after it has a host of its own. */
async function findWholeNames({ formulas }: Trace, fill: Fill): Promise<void> {
  const later = [...formulas].flatMap(([place, { spans }]) =>
    spans.flatMap((span) => (span.start > 0 && span.path ? [{ place, span, path: span.path }] : [])),
  )
  const words = await fill(
    later.map(({ path }) => path),
    '/x',
  )
  for (const { place, span, path } of later) {
    if (marksOf(words?.get(place), [path])[0]?.at === 0) span.wholeWithHost = true
  }
}

/** Where several keys can take one place, all are set: the one that shows is the strongest. */
async function rankRivals({ formulas, marked }: Trace, fill: Fill): Promise<void> {
  const contests = [...formulas].flatMap(([place, { spans, prefixedBy }]) => [
    { place, keys: [...prefixedBy], settle: (keys: Path[]) => prefixedBy.splice(0, Infinity, ...keys) },
    ...spans.map((span) => {
      // A default that the template holds belongs to the weakest of the keys.
      const blank = span.path && !getAt(marked, span.path) ? [span.path] : []
      const settle = (keys: Path[]): void => {
        if (blank.length > 0) span.path = keys.pop()
        span.outrankedBy = keys
      }
      return { place, keys: [...span.outrankedBy, ...blank], settle }
    }),
  ])
  for (let round = 0; round < MAX_RANKING_ROUNDS; round++) {
    const open = contests.filter(({ keys }) => keys.length > round + 1)
    const words = await fill(open.flatMap(({ keys }) => keys.slice(round)))
    for (const { place, keys } of open) {
      const winner = keys.findIndex((path, i) => i >= round && marksOf(words?.get(place), [path]).length > 0)
      if (winner >= 0) keys.splice(round, 0, ...keys.splice(winner, 1))
    }
  }
  for (const { keys, settle } of contests) settle(keys)
}
