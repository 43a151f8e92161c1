// Entries for image keys that no render reached, because their feature stayed off.
import { groupBy } from '../../base/group-by.ts'
import { pathKey } from '../../images/named-image.ts'
import type { ImageSpec } from '../../images/profile.ts'
import { hasHost, parseImage, splitVersion } from '../../images/reference.ts'
import { findByShape } from '../../images/shapes.ts'
import { textAt } from '../../values/fields.ts'
import { formatPath, isConcrete, parsePattern } from '../../values/pattern.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { filledKeys, lastKey, mentionsImage } from './candidates.ts'

const NAME_KEYS = ['registry', 'defaultRegistry', 'repository', 'image', 'name']
const GUESS = { use: 'optional', verified: false } as const

function pathOf(text: string): Path {
  const pattern = parsePattern(text)
  return isConcrete(pattern) ? pattern : []
}

/** Every key that an entry reads. */
export function keysOf(entry: ImageSpec): Path[] {
  const parts = [entry, ...(entry.rest ?? [])].flatMap(({ path, outrankedBy = [] }) => [path, ...outrankedBy])
  return [...parts, ...(entry.prefixedBy ?? []), ...(entry.replacedBy ?? [])].flatMap((text) =>
    text ? [pathOf(text)] : [],
  )
}

/** A chart builds its images alike, so a map shaped like one that was traced gets the same entry. */
export function guessEntries(
  defaults: ValueMap,
  traced: readonly ImageSpec[],
  subcharts: readonly string[],
): ImageSpec[] {
  const claimed = new Set(traced.flatMap(keysOf).map(pathKey))
  const chartOf = (path: Path): string | undefined => subcharts.find((name) => name === path[0])
  const uses = groupBy(
    traced.flatMap((entry) => keysOf(entry).map((key) => ({ key, entry }))),
    ({ key }) => formatPath(key),
  )
  const chartWide = (key: string): boolean =>
    key.startsWith('global.') ||
    new Set(uses.get(key)?.map(({ entry }) => pathKey(ownKeyOf(entry).slice(0, -1)))).size > 1
  const guesses: ImageSpec[] = []
  const add = (entries: readonly ImageSpec[]): void => {
    guesses.push(...entries)
    for (const path of entries.flatMap(keysOf)) claimed.add(pathKey(path))
  }
  for (const { path } of filledKeys(defaults, [])) {
    if (claimed.has(pathKey(path)) || !(isImageMap(defaults, path.slice(0, -1)) || /image$/i.test(lastKey(path))))
      continue
    for (const model of traced) {
      const own = ownKeyOf(model)
      const move = mover(own, path, defaults, chartWide)
      const copy =
        lastKey(own) === lastKey(path) && chartOf(own) === chartOf(path) && copyOf(model, move, path, defaults)
      if (!copy) continue
      const others = traced.filter((entry) => model.replacedBy?.includes(entry.path) && entry.default === undefined)
      add([
        copy,
        ...others.flatMap((entry) =>
          entry.rest
            ? []
            : move([entry.path]).map((to) => ({
                ...entry,
                path: to,
                suffix: undefined,
                replacedBy: undefined,
                ...GUESS,
              })),
        ),
      ])
      break
    }
  }
  for (const { head, rest, open } of findByShape(defaults, claimed).images) {
    if (open || head.path.some((step) => typeof step === 'number' || step === 'global' || step.startsWith('_')))
      continue
    if (!parseImage([head, ...rest].map(({ text }) => text).join('/'))) continue
    const neighbours = traced.filter((entry) => chartOf(pathOf(entry.path)) === chartOf(head.path))
    const inherited = (list: 'prefixedBy' | 'outrankedBy'): string[] | undefined =>
      orAbsent([...new Set(neighbours.flatMap((entry) => entry[list] ?? []))].filter(chartWide))
    guesses.push({
      path: formatPath(head.path),
      role: rest.length > 0 ? 'registry' : splitVersion(head.text)[1] === '' ? 'repository' : 'reference',
      default: head.text,
      outrankedBy: rest.length > 0 ? inherited('outrankedBy') : undefined,
      rest: orAbsent(rest.map(({ path, text }) => ({ path: path && formatPath(path), default: text }))),
      prefixedBy: inherited('prefixedBy'),
      ...GUESS,
    })
  }
  return guesses
}

/** The key that sets an image apart from the chart's others. */
export function ownKeyOf(entry: ImageSpec): Path {
  return pathOf(entry.rest?.at(-1)?.path ?? entry.path)
}

function isImageMap(defaults: ValueMap, path: Path): boolean {
  return /image$/i.test(lastKey(path)) || (mentionsImage(path) && getAt(defaults, [...path, 'tag']) !== undefined)
}

function orAbsent<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined
}

/** Takes keys beside `from` to the same keys beside `to`. Chart-wide keys stay, and other components' are dropped. */
function mover(
  from: Path,
  to: Path,
  defaults: ValueMap,
  chartWide: (key: string) => boolean,
): (keys?: readonly string[]) => string[] {
  return (keys = []) =>
    keys.flatMap((text) => {
      const path = pathOf(text)
      const moved = [...to.slice(0, -1), lastKey(path)]
      const isBeside = pathKey(path.slice(0, -1)) === pathKey(from.slice(0, -1))
      if (isBeside && (getAt(defaults, moved) !== undefined || getAt(defaults, path) === undefined))
        return [formatPath(moved)]
      return chartWide(text) && !isBeside ? [text] : []
    })
}

function copyOf(model: ImageSpec, move: ReturnType<typeof mover>, to: Path, defaults: ValueMap): ImageSpec | undefined {
  const parts = [model, ...(model.rest ?? [])].map((part) => {
    const [path] = move(part.path === undefined ? [] : [part.path])
    const text = path === undefined || part.default === undefined ? undefined : textAt(defaults, ...pathOf(path))
    const wholeWithHost = 'wholeWithHost' in part ? part.wholeWithHost : undefined
    return { path, default: text, outrankedBy: orAbsent(move(part.outrankedBy)), wholeWithHost }
  })
  const [head, ...rest] = parts
  if (head?.path === undefined || parts.some((part) => part.default === undefined)) return undefined
  const beside = NAME_KEYS.map((key) => [...to.slice(0, -1), key]).filter((path) => textAt(defaults, ...path))
  const inImageMap = isImageMap(defaults, to.slice(0, -1))
  if (inImageMap && beside.some((path) => parts.every((part) => part.path !== formatPath(path)))) return undefined
  const image = parts.map((part) => part.default?.replace(/^\/|\/$/g, '')).join('/')
  const hasVersion = splitVersion(image)[1] !== ''
  if (!parseImage(image) || rest.some((part) => hasHost(part.default ?? ''))) return undefined
  if (!hasHost(image) && !hasVersion && !inImageMap) return undefined
  return {
    path: head.path,
    role: rest.length > 0 ? model.role : hasVersion ? 'reference' : 'repository',
    default: head.default,
    outrankedBy: head.outrankedBy,
    rest: orAbsent(rest),
    prefixedBy: orAbsent(move(model.prefixedBy)),
    replacedBy: orAbsent(move(model.replacedBy)),
    ...GUESS,
  }
}
