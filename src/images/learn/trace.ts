// Traces every image of one render back to the keys that name it, and to those that would if a team set them.
import { getAt, type Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { groupBy } from '../move.ts'
import { pathKey } from '../named-image.ts'
import { hasHost, isFileName, parseImage, splitVersion } from '../reference.ts'
import { isImage, wordsOf, type Word } from '../rendered.ts'
import { blankKeys, filledKeys, lastKey, mentionsImage } from './candidates.ts'
import { addEffects, effectOf, formulaOf, type Effect, type Formula } from './formula.ts'
import {
  renderMost,
  withSettings,
  type Marked,
  type Markers,
  type Render,
  type Rendering,
  type Setting,
} from './probe.ts'

/** The chart under one set of values. */
export interface Scenario {
  values: ValueMap
  rendering: Rendering
  /** With options on that the chart has off. */
  optional: boolean
}

export interface Trace extends Scenario {
  /** By their place in the render. */
  formulas: Map<string, Formula>
  /** The scenario's values with a marker in each key that may name an image. */
  marked: ValueMap
}

type MarkedWords = Map<string, Word & Marked>

const MAX_RANKING_ROUNDS = 3

function markedWordsOf(manifests: string, markers: Markers): MarkedWords {
  const words = [...wordsOf(manifests)]
  return new Map(words.map(([place, word]) => [markers.read(place).text, { ...word, ...markers.read(word.text) }]))
}

/** One render shows every key that has a default: each keeps its value, behind a marker. */
export async function traceDefaults(scenario: Scenario, render: Render, markers: Markers): Promise<Trace> {
  const { values, rendering, optional } = scenario
  const plain = wordsOf(rendering.manifests)
  const keys = filledKeys(
    rendering.values,
    [...plain.values()].filter(isImage).map(({ text }) => text),
  )
  const settings = keys.map(({ path, value }) => markers.mark(path, value))
  const probe = await renderMost(settings, (chosen) => render(withSettings(values, chosen)))
  const marked = markedWordsOf(probe.rendering?.manifests ?? '', markers)
  const defaults = new Map(keys.map(({ path, value }) => [pathKey(path), value]))

  const formulas = new Map<string, Formula>()
  for (const [place, word] of plain) {
    const seen = marked.get(place)
    const marks = seen?.text === word.text ? seen.marks : []
    if (!isImage(word) && !startsWithImageKey(word.text, marks)) continue
    const use = word.test ? 'test' : optional ? 'optional' : 'default'
    formulas.set(
      place,
      formulaOf({ text: word.text, marks }, (path) => defaults.get(pathKey(path)) ?? '', use),
    )
  }
  dropFragments(formulas, plain)
  return { ...scenario, formulas, marked: withSettings(values, probe.accepted) }
}

/** Nothing around the word says that it is an image, but the key that it came from does. */
function startsWithImageKey(text: string, [first]: Marked['marks']): boolean {
  if (first?.at !== 0 || !mentionsImage(first.path) || !parseImage(text)) return false
  const [name, version] = splitVersion(text)
  return (
    !isFileName(name) &&
    (version !== '' ? name.includes('/') || /image$|repository$/i.test(lastKey(first.path)) : hasHost(name))
  )
}

/** Charts also print a part of a name by itself, such as the registry. That is no image. */
function dropFragments(formulas: Map<string, Formula>, words: ReadonlyMap<string, Word>): void {
  const keyOf = ({ path = [] }: { path?: Path }): string => pathKey(path)
  const parts = new Set(
    [...formulas.values()].flatMap(({ spans, name }) => (isOneKey(spans, name) ? [] : spans.map(keyOf))),
  )
  for (const [place, { spans, name }] of formulas) {
    const isFragment = isOneKey(spans, name) && spans.every((span) => parts.has(keyOf(span)))
    if (isFragment && words.get(place)?.context !== 'container') formulas.delete(place)
  }
}

function isOneKey([first, second]: Formula['spans'], name: string): boolean {
  return first?.start === 0 && !second && !name.includes('/', first.end)
}

/** Adds to each formula what the keys with no default do to it. */
export async function traceBlanks(trace: Trace, render: Render, markers: Markers): Promise<void> {
  const formulas = [...trace.formulas]
  const probe = async (settings: readonly Setting[]): Promise<MarkedWords | undefined> => {
    const { rendering } = await renderMost(settings, (chosen) => render(withSettings(trace.marked, chosen)))
    return rendering && markedWordsOf(rendering.manifests, markers)
  }
  const marksOf = (word: Marked | undefined, paths: readonly Path[]): Marked['marks'] =>
    (word?.marks ?? []).filter((mark) => paths.some((path) => pathKey(path) === pathKey(mark.path)))

  // Keys of one name seldom meet in one image, so they share a render.
  const effects = new Map(formulas.map(([, formula]): [Formula, Effect[]] => [formula, []]))
  const groups = groupBy(blankKeys(trace.rendering.values), (path) =>
    path[0] === 'global' ? `${lastKey(path)} ${path.length}` : lastKey(path),
  )
  for (const group of groups.values()) {
    const words = await probe(group.map((path) => markers.fill(path)))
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

  const later = formulas.flatMap(([place, { spans }]) =>
    spans.flatMap((span) => (span.start > 0 && span.path ? [{ place, span, path: span.path }] : [])),
  )
  const hosted = await probe(
    [...new Map(later.map(({ path }) => [pathKey(path), path])).values()].map((path) => [
      path,
      `${markers.of(path)}.invalid/x`,
    ]),
  )
  for (const { place, span, path } of later) {
    if (marksOf(hosted?.get(place), [path])[0]?.at === 0) span.wholeWithHost = true
  }

  // Where several keys can take one place, set them all: the one that shows is the strongest.
  const contests = formulas.flatMap(([place, { spans, prefixedBy }]) => [
    { place, keys: [...prefixedBy], settle: (keys: Path[]) => prefixedBy.splice(0, Infinity, ...keys) },
    ...spans.map((span) => {
      const isBlank = span.path !== undefined && !getAt(trace.marked, span.path)
      const settle = (keys: Path[]): void => {
        if (isBlank) span.path = keys.pop()
        span.outrankedBy = keys
      }
      return { place, keys: [...span.outrankedBy, ...(isBlank && span.path ? [span.path] : [])], settle }
    }),
  ])
  for (let round = 0; round < MAX_RANKING_ROUNDS; round++) {
    const open = contests.filter(({ keys }) => keys.length > round + 1)
    const paths = new Map(open.flatMap(({ keys }) => keys.slice(round).map((path) => [pathKey(path), path] as const)))
    const words = await probe([...paths.values()].map((path) => markers.fill(path)))
    for (const { place, keys } of open) {
      const winner = keys.findIndex((path, i) => i >= round && marksOf(words?.get(place), [path]).length > 0)
      if (winner >= 0) keys.splice(round, 0, ...keys.splice(winner, 1))
    }
  }
  for (const { keys, settle } of contests) settle(keys)
}
