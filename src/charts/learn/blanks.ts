// Finds out what the keys with no default would do to each image if a team set them.
import { groupBy } from '../../base/group-by.ts'
import { pathKey } from '../../images/named-image.ts'
import { getAt, startsWith, type Path } from '../../values/tree.ts'
import { blankKeys, isUnlisted, lastKey, subchartScopes, templateOnlyKeys } from './candidates.ts'
import { ChartText } from './chart-text.ts'
import { addEffects, effectOf, type Effect, type Formula } from './formula.ts'
import { renderMost, withSettings, type Marked, type Markers, type Render } from './probe.ts'
import { markedWordsOf, type MarkedWords, type Trace } from './trace.ts'

/** Renders with a host in each of the keys, and `suffix` after it. Undefined if the chart accepts none of them. */
type Fill = (paths: readonly Path[], suffix?: string) => Promise<MarkedWords | undefined>

const MAX_RANKING_ROUNDS = 3
const MAX_CONDITIONS = 8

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
  const { values } = trace.rendering
  const likely = blankKeys(values).filter((path) => !isUnlisted(values, path) || text.mayRead(path))
  await findEffects(trace, likely, fill)
  // These cost further renders, so they wait until some name starts with no key.
  if ([...trace.formulas.values()].some(({ spans }) => spans[0]?.start !== 0)) {
    await findEffects(trace, templateOnlyKeys(values, text.keysRead()), fill)
  }
  for (const formula of trace.formulas.values()) guardTag(formula, trace, text)
  await findWholeNames(trace, fill)
  await rankRivals(trace, fill)
}

function marksOf(word: Marked | undefined, paths: readonly Path[]): Marked['marks'] {
  return (word?.marks ?? []).filter((mark) => paths.some((path) => pathKey(path) === pathKey(mark.path)))
}

/** Keys of one name seldom meet in one image, so they share a render. */
async function findEffects({ formulas }: Trace, keys: readonly Path[], fill: Fill): Promise<void> {
  const effects = new Map([...formulas.values()].map((formula): [Formula, Effect[]] => [formula, []]))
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

/**
 * A blank key that takes the tag too overrides whatever the template makes the tag from, such as a version or an
 * edition. So its entry rests while one of those values is set. An unlisted key is given up if they cannot be told.
 */
function guardTag(formula: Formula, { values: given, rendering: { values } }: Trace, text: ChartText): void {
  const span = formula.spans.at(-1)
  const path = span?.path
  if (!path || getAt(values, path) || formula.image === formula.name) return
  if (span.text !== formula.image.slice(span.start)) return
  const scope = subchartScopes(values).findLast((key) => startsWith(path, key)) ?? []
  const traced = formula.spans.flatMap((one) => [one.path ?? [], ...one.outrankedBy])
  const seen = new Set([...traced, ...formula.prefixedBy, ...formula.replacedBy.map((one) => one.path)].map(pathKey))
  const conditions = text.keysReadWith(path, scope)?.filter((key) => seen.size < seen.add(pathKey(key)).size)
  // That tag is the release's, and must not become other releases' default.
  if (conditions?.some((key) => getAt(given, key) !== undefined)) formula.spans.pop()
  // A switch that is on by default changes the image by being false, which counts as not set.
  else if (conditions && conditions.length <= MAX_CONDITIONS && conditions.every((key) => getAt(values, key) !== true)) {
    formula.replacedBy.push(...conditions.map((key) => ({ path: key, holdsTag: false })))
  } else if (isUnlisted(values, path)) formula.spans.pop()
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
