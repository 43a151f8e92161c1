// Recognises images in values by their shape alone, for keys that no profile describes.
import { getAt, type Path, type Step } from '../values/tree.ts'
import { getKey, isMap, type Value, type ValueMap } from '../values/value.ts'
import { pathKey, type Concern, type KeyedPiece, type NamedImage } from './named-image.ts'
import { hasHost, isFileName, parseImage, parsePrefix, splitVersion } from './reference.ts'

export interface Sightings {
  images: NamedImage[]
  /** Values that may be images, with their text. */
  uncertain: (Concern & { text: string })[]
  /** Lists of pull secrets that are not empty. */
  pullSecretLists: Path[]
}

const IMAGE_KEY = /image(?:_?name|_?ref|_?repository|_?registry)?$/i
const IMAGE_MAP_KEY = /images?$/i
const CONTAINERS_KEY = /(?:container|sidecar)s?$/i
const REGISTRY_KEY = /image_?registry$/i
const OTHER_REPOSITORY_KEY = /^(?:git|chart|helm|backup|restic|source)s?$/i
const NOT_A_REGISTRY = /^(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)\//
const IMAGE_LINE = /^[ \t-]{0,80}image: *["']?([^\s"']+)/gm

const IMAGE_FIELDS = ['tag', 'digest', 'pullPolicy', 'imagePullPolicy']
const CONTAINER_FIELDS = ['command', 'args', 'volumeMounts', 'imagePullPolicy', 'securityContext']
const GIT_FIELDS = ['branch', 'revision', 'ref']

/** Keys that many charts put in front of every image. */
const CHART_WIDE_REGISTRIES: readonly Path[] = [
  ['global', 'imageRegistry'],
  ['global', 'image', 'registry'],
  ['global', 'systemDefaultRegistry'],
  ['global', 'cattle', 'systemDefaultRegistry'],
]

/** `claimed` holds the `pathKey` of each key that a profile accounts for. */
export function findByShape(values: ValueMap, claimed: ReadonlySet<string>): Sightings {
  const found: Sightings = { images: [], uncertain: [], pullSecretLists: [] }
  const chartWide = CHART_WIDE_REGISTRIES.find((path) => {
    const value = getAt(values, path)
    return typeof value === 'string' && value !== ''
  })
  const path: Step[] = []

  const isFree = (piece: KeyedPiece): boolean => claimed.size === 0 || !claimed.has(pathKey(piece.path))
  const pieceAt = (map: ValueMap, key: string): KeyedPiece | undefined => {
    const text = getKey(map, key)
    return typeof text === 'string' && text !== '' ? { path: [...path, key], text, written: true } : undefined
  }
  const add = (head: KeyedPiece, rest: KeyedPiece[] = [], open = false): void => {
    const pieces = [head, ...rest]
    if (pieces.every(isFree)) found.images.push({ head, rest, open, inputs: pieces.map((piece) => piece.path) })
  }
  const noteUncertain = (piece: KeyedPiece, reason: string, text = piece.text): void => {
    if (!isFree(piece)) return
    const message = `${text} may be an image, and is not moved to the mirror: ${reason}`
    found.uncertain.push({ kind: 'unsure', path: piece.path, inputs: [piece.path], message, text })
  }
  const doubtHostless = (piece: KeyedPiece): void => {
    if (parseImage(piece.text) && !isFileName(piece.text)) {
      noteUncertain(piece, 'it has no host, and the chart may add one. Write its registry, or add a ChartProfile.')
    }
  }
  const addWhole = (piece: KeyedPiece): boolean => {
    const isImage = hasHost(piece.text) && !NOT_A_REGISTRY.test(piece.text) && !isFileName(splitVersion(piece.text)[0])
    if (isImage) add(piece)
    return isImage
  }

  /** A map that spells one image over several keys. Returns false if it is no such map. */
  const readImageMap = (map: ValueMap): boolean => {
    const key = path.at(-1)
    const named = isImageMapKey(key) || path.at(-2) === 'images'
    if (!named && !(hasAny(map, IMAGE_FIELDS) && !hasAny(map, GIT_FIELDS))) return false
    if (!named && typeof key === 'string' && OTHER_REPOSITORY_KEY.test(key)) return false
    const registry = pieceAt(map, 'registry')
    const repository = pieceAt(map, 'repository') ?? (named ? pieceAt(map, 'repo') : undefined)
    if (!registry && !repository && !named) return false
    const image = pieceAt(map, 'image')
    // Beside a repository, `name` is the image's last segment in some charts and a label in others.
    const name = named && !image ? pieceAt(map, 'name') : undefined
    const parts = [repository, image ?? (repository ? undefined : name)].filter((piece) => piece !== undefined)
    const [first, ...rest] = parts
    if (registry && parsePrefix(registry.text) !== undefined) {
      if (first && hasHost(first.text))
        noteUncertain(first, 'it has a host, and a registry beside it.', `${registry.text}/${first.text}`)
      else if (repository && name) add(registry, [], true)
      else add(registry, parts, !first)
    } else if (!first) return false
    else if (registry) noteUncertain(registry, 'its registry is not a host name.', `${registry.text}/${first.text}`)
    else if (NOT_A_REGISTRY.test(first.text) || isFileName(first.text)) return true
    else if (!hasHost(first.text) && !(rest.length > 0 && parsePrefix(first.text))) doubtHostless(first)
    else if (chartWide)
      noteUncertain(first, `the chart may put ${chartWide.join('.')} in front of it. Add a ChartProfile.`)
    else add(first, rest, Boolean(repository && name))
    return true
  }

  const readString = (map: ValueMap, key: string, text: string): void => {
    const piece = { path: [...path, key], text, written: true }
    if (REGISTRY_KEY.test(key)) {
      if (parsePrefix(text) !== undefined) add(piece, [], true)
    } else if (key === 'image' && isContainer(map, path) && (hasHost(text) || parseImage(text))) add(piece)
    else if (!addWhole(piece) && (key === 'image' || splitVersion(text)[1] !== '')) doubtHostless(piece)
  }

  const visitMap = (map: ValueMap, name?: Step): void => {
    const listsImages = name === 'images'
    const spellsImage =
      !listsImages &&
      (typeof map.repository === 'string' || typeof map.registry === 'string' || isImageMapKey(name)) &&
      readImageMap(map)
    for (const key of Object.keys(map)) {
      const value = map[key]
      if (typeof value === 'object') visit(key, value)
      else if (typeof value !== 'string' || value === '' || (spellsImage && key === 'image')) continue
      else if (value.includes('\n')) {
        if (CONTAINERS_KEY.test(key)) readText({ path: [...path, key], text: value, written: true })
      } else if (IMAGE_KEY.test(key)) readString(map, key, value)
      else if ((key === 'registry' && listsImages) || (key === 'hub' && (hasHost(value) || 'tag' in map))) {
        if (parsePrefix(value) !== undefined) add({ path: [...path, key], text: value, written: true }, [], true)
      } else if (listsImages || (key === 'value' && typeof map.name === 'string' && /IMAGE/.test(map.name))) {
        if (splitVersion(value)[1] !== '') addWhole({ path: [...path, key], text: value, written: true })
      }
    }
  }

  const readText = (piece: KeyedPiece): void => {
    for (const [, text = ''] of piece.text.matchAll(IMAGE_LINE)) {
      if (parseImage(text))
        noteUncertain(piece, 'it is inside a block of text. Write its name in the mirror there.', text)
    }
  }

  const visit = (step: Step, node: Value): void => {
    path.push(step)
    if (isMap(node)) visitMap(node, step)
    else if (Array.isArray(node)) {
      if ((step === 'imagePullSecrets' || step === 'pullSecrets') && node.length > 0)
        found.pullSecretLists.push([...path])
      for (const [i, item] of node.entries()) {
        if (typeof item === 'object') visit(i, item)
        else if (step === 'images' && typeof item === 'string')
          addWhole({ path: [...path, i], text: item, written: true })
      }
    }
    path.pop()
  }

  visitMap(values)
  return found
}

function isImageMapKey(key: Step | undefined): boolean {
  return typeof key === 'string' && IMAGE_MAP_KEY.test(key)
}

function hasAny(map: ValueMap, keys: readonly string[]): boolean {
  return keys.some((key) => Object.hasOwn(map, key))
}

/** Charts pass a container through as it is, so its `image` is a whole reference even with no host. */
function isContainer(map: ValueMap, path: Path): boolean {
  if (hasAny(map, ['tag', 'registry', 'repository'])) return false
  const [holder, item] = [path.at(-2), path.at(-1)]
  if (typeof holder === 'string' && CONTAINERS_KEY.test(holder) && (typeof item === 'number' || holder.endsWith('s'))) {
    return true
  }
  return typeof item === 'number' && typeof map.name === 'string' && hasAny(map, CONTAINER_FIELDS)
}
