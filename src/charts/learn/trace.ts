// Traces every image of one render back to the keys whose defaults name it.
import { pathKey } from '../../images/named-image.ts'
import { hasHost, isFileName, parseImage, splitVersion } from '../../images/reference.ts'
import { isImage, type Word, type Words } from '../../images/rendered.ts'
import type { Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { RenderError } from '../helm.ts'
import { filledKeys, keysHolding, lastKey, mentionsImage } from './candidates.ts'
import { formulaOf, untracedIn, type Formula } from './formula.ts'
import { renderMost, withSettings, type Marked, type Markers, type ReadRendering, type Render, type Setting } from './probe.ts'

/** The chart under one set of values. */
export interface Scenario {
  values: ValueMap
  rendering: ReadRendering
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

export function markedWordsOf(words: Words | undefined, markers: Markers): MarkedWords {
  return new Map([...(words ?? [])].map(([place, word]) => [markers.read(place).text, { ...word, ...markers.read(word.text) }]))
}

/** One render shows every key that has a default: each keeps its value, behind a marker. */
export async function traceDefaults(scenario: Scenario, render: Render, markers: Markers): Promise<Trace> {
  const { values, rendering, optional } = scenario
  const plain = rendering.words
  const keys = filledKeys(
    rendering.values,
    [...plain.values()].filter(isImage).map(({ text }) => text),
  )
  const settings = keys.map(({ path, value }) => markers.mark(path, value))
  const probe = await renderMost(settings, (chosen) => render(withSettings(values, chosen)))
  const marked = markedWordsOf(probe.rendering?.words, markers)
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
  const trace = { ...scenario, formulas, marked: withSettings(values, probe.accepted) }
  await traceBareNames(trace, defaults, render, markers)
  return trace
}

/**
 * A word such as `busybox` may stand under any key. Marking such keys can change what a chart does, so they get a
 * render of their own, and only when a part of some name is still untraced. Completes the trace in place.
 */
async function traceBareNames(
  trace: Trace,
  probed: ReadonlyMap<string, string>,
  render: Render,
  markers: Markers,
): Promise<void> {
  const { formulas, marked, rendering } = trace
  const open = [...formulas].filter(([, formula]) => untracedIn(formula).length > 0)
  const stretches = open.flatMap(([, formula]) => untracedIn(formula))
  const keys = keysHolding(rendering.values, stretches).filter(({ path }) => !probed.has(pathKey(path)))
  const settingsOf = (chosen: Readonly<typeof keys>): Setting[] => chosen.map(({ path, value }) => markers.mark(path, value))
  const probe = await renderMost(keys, async (chosen) => {
    const result = await render(withSettings(marked, settingsOf(chosen)))
    const seen = markedWordsOf(result.words, markers)
    if (open.every(([place, { image }]) => seen.get(place)?.text === image)) return result
    throw new RenderError('a marker changed the images')
  })
  if (!probe.rendering) return
  const { manifests } = probe.rendering
  const words = markedWordsOf(probe.rendering.words, markers)
  const inImages = [...formulas.keys()].flatMap((place) => words.get(place)?.marks ?? []).map(({ path }) => pathKey(path))
  // A key that also names an object, say, cannot take a mirror's host.
  const held = probe.accepted.filter(({ path }) => {
    const uses = inImages.filter((key) => key === pathKey(path)).length
    return uses > 0 && manifests.split(markers.of(path)).length - 1 <= uses
  })
  const texts = new Map([...probed, ...held.map(({ path, value }) => [pathKey(path), value] as const)])
  for (const [place, formula] of open) {
    const word = words.get(place)
    if (word) formulas.set(place, formulaOf(word, (path) => texts.get(pathKey(path)) ?? '', formula.use))
  }
  trace.marked = withSettings(marked, settingsOf(held))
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
