// The keys of a chart's values that are worth probing.
import { pathKey } from '../../images/named-image.ts'
import { isWritable } from '../../images/profile-images.ts'
import { isHost, splitVersion } from '../../images/reference.ts'
import { getAt, leavesOf, merge, startsWith, withValue, type Leaf, type Path } from '../../values/tree.ts'
import { isMap, type ValueMap } from '../../values/value.ts'

const NAME_KEY =
  /(?:image(?:_?name|_?namespace|_?prefix|_?override)?|registry(?:url)?|repository|repo)$|^(?:hub|override)$/i
const NOT_NAME_KEY = /tag|digest|^sha|version|policy|secret|suffix|variant|flavou?r/i
/** Charts that pass a value through `tpl` often fill in its tag. */
const NAME_TEXT = /^\/?\w[\w./:@-]*(?::v?\{\{.*)?$/
const MAX_TEMPLATE_KEYS = 64
const SWITCH_KEYS = ['enabled', 'enable', 'create', 'deploy', 'install']

/** Charts honour these without listing them. */
const UNLISTED: readonly Path[] = [
  ['global', 'imageRegistry'],
  ['global', 'systemDefaultRegistry'],
  ['global', 'cattle', 'systemDefaultRegistry'],
]

const settable = new WeakMap<ValueMap, readonly Leaf[]>()

export function lastKey(path: Path): string {
  return String(path.at(-1) ?? '')
}

export function mentionsImage(path: Path): boolean {
  return path.some((step) => /image/i.test(String(step)))
}

/** Helm copies `global` into each subchart, and some charts keep private copies under keys that start with `_`. */
export function settableLeaves(defaults: ValueMap): readonly Leaf[] {
  const known = settable.get(defaults)
  if (known) return known
  const leaves = new Map<string, Leaf>()
  for (const leaf of leavesOf(defaults)) {
    if (leaf.path.some((step) => String(step).startsWith('_'))) continue
    const top = leaf.path.slice(Math.max(0, leaf.path.indexOf('global')))
    const atTop = getAt(defaults, top)
    if (top.length < leaf.path.length && atTop !== undefined) continue
    const path = isBlank(leaf) ? top : leaf.path
    leaves.set(pathKey(path), { path, value: leaf.value })
  }
  const found = [...leaves.values()]
  settable.set(defaults, found)
  return found
}

/** Adds what the templates put into their own values, except where they only copied text from one key to another. */
export function withHiddenDefaults(before: ValueMap, after: ValueMap): ValueMap {
  const texts = new Set(settableLeaves(before).map(({ value }) => value))
  const added = leavesOf(after).filter((leaf) => {
    const isCopy = typeof leaf.value === 'string' && !isBlank(leaf) && texts.has(leaf.value)
    return !isCopy && getAt(before, leaf.path) === undefined
  })
  return merge(
    added.reduce<ValueMap>((map, { path, value }) => withValue(map, path, value), {}),
    before,
  )
}

export function isUnlisted(defaults: ValueMap, path: Path): boolean {
  return getAt(defaults, path) === undefined && isWritable(defaults, path)
}

export function isBlank({ value }: Leaf): boolean {
  return value === null || value === '' || (Array.isArray(value) && value.length === 0)
}

/** Keys whose text may be part of an image's name: by their own name, or because one of `images` holds that text. */
export function filledKeys(defaults: ValueMap, images: readonly string[]): { path: Path; value: string }[] {
  const names = images.map((image) => `/${splitVersion(image)[0]}/`)
  return settableLeaves(defaults).flatMap(({ path, value }) => {
    if (typeof value !== 'string' || !NAME_TEXT.test(value) || value.includes('//')) return []
    const text = segmentsIn(value)
    const isTelling = text.includes('/') || isHost(text) || text !== value || mentionsImage(path)
    const isSeen = isTelling && names.some((name) => name.includes(`/${text}/`))
    return isNameKey(path) || isSeen ? [{ path, value }] : []
  })
}

/** What a value gives to a name: no tag, and no slash at its edge. */
export function segmentsIn(value: string): string {
  return (isHost(value) ? value : splitVersion(value)[0]).replace(/^\/|\/$/g, '')
}

/** Keys of any name whose text is a run of segments in one of `stretches`. */
export function keysHolding(defaults: ValueMap, stretches: readonly string[]): { path: Path; value: string }[] {
  return settableLeaves(defaults).flatMap(({ path, value }) => {
    if (typeof value !== 'string' || !NAME_TEXT.test(value)) return []
    return stretches.some((stretch) => `/${stretch}/`.includes(`/${segmentsIn(value)}/`)) ? [{ path, value }] : []
  })
}

/** The values without the keys that name images, so that the chart's own names show. Lists stay whole. */
export function withoutNames(values: ValueMap): ValueMap {
  return leavesOf(values)
    .filter(({ path, value }) => (typeof value === 'string' || value === null) && isNameKey(path))
    .filter(({ path }) => path.every((step) => typeof step === 'string'))
    .reduce((rest, { path }) => withValue(rest, path, undefined), values)
}

function isNameKey(path: Path): boolean {
  const inImageMap = /images?$/i.test(String(path.at(-2))) && !NOT_NAME_KEY.test(lastKey(path))
  return inImageMap || NAME_KEY.test(lastKey(path))
}

/** Keys with no default that may name an image once a team sets them. */
export function blankKeys(defaults: ValueMap): Path[] {
  const leaves = settableLeaves(defaults)
  const inImageMap = (path: Path): boolean => /image$/i.test(String(path.at(-2)))
  const listed = leaves.filter(({ path, value }) => {
    const isName = NAME_KEY.test(lastKey(path)) || (inImageMap(path) && lastKey(path) === 'name')
    return isName && (value === null || value === '')
  })
  const siblings = leaves
    .filter(({ path }) => inImageMap(path))
    .flatMap(({ path }) => ['registry', 'repository'].map((key) => [...path.slice(0, -1), key]))
  const absent = [...siblings, ...UNLISTED].filter((path) => isUnlisted(defaults, path))
  return [...new Map([...listed.map(({ path }) => path), ...absent].map((path) => [pathKey(path), path])).values()]
}

/** Where the values of the subcharts are, outermost first. Helm gives each a copy of `global`. */
export function subchartScopes(values: ValueMap): Path[] {
  return Object.entries(values).flatMap(([key, value]) =>
    isMap(value) && isMap(value.global) ? [[key], ...subchartScopes(value).map((path) => [key, ...path])] : [],
  )
}

/** Keys that may name an image, which the templates read and the values do not list. */
export function templateOnlyKeys(defaults: ValueMap, { own, all }: { own: Path[]; all: Path[] }): Path[] {
  const maps = new Set(all.map((path) => pathKey(path.slice(0, -1))))
  const names = (paths: Path[]): Path[] => paths.filter((path) => isNameKey(path) && !maps.has(pathKey(path)))
  const anywhere = names(all)
  const inSubcharts = subchartScopes(defaults)
    .flatMap((scope) => anywhere.map((path) => (path[0] === 'global' ? path : [...scope, ...path])))
    .filter((path) => isMap(getAt(defaults, path.slice(0, -1))))
  const probed = new Set(blankKeys(defaults).map(pathKey))
  return [...names(own), ...inSubcharts]
    .filter((path) => isUnlisted(defaults, path) && probed.size < probed.add(pathKey(path)).size)
    .slice(0, MAX_TEMPLATE_KEYS)
}

/** The switches that are off on the way to any of the keys, outermost first. */
export function switchesAbove(defaults: ValueMap, keys: readonly Path[]): Path[] {
  const switches = settableLeaves(defaults).filter(({ path, value }) => {
    if (value !== false || path.length < 2 || !SWITCH_KEYS.includes(lastKey(path))) return false
    return isMap(getAt(defaults, path.slice(0, -1))) && keys.some((key) => startsWith(key, path.slice(0, -1)))
  })
  return switches.map(({ path }) => path).sort((a, b) => a.length - b.length)
}
