// Traces every image of one render back to the keys whose defaults name it.
import { pathKey } from '../../images/named-image.ts'
import { hasHost, isFileName, parseImage, splitVersion } from '../../images/reference.ts'
import { isImage, wordsOf, type Word } from '../../images/rendered.ts'
import type { Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { filledKeys, lastKey, mentionsImage } from './candidates.ts'
import { formulaOf, type Formula } from './formula.ts'
import { renderMost, withSettings, type Marked, type Markers, type Render, type Rendering } from './probe.ts'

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

export type MarkedWords = Map<string, Word & Marked>

export function markedWordsOf(manifests: string, markers: Markers): MarkedWords {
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
