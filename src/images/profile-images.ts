// The images that a profile describes, as one release's values make the chart name them.
import { textAt } from '../values/fields.ts'
import { findAll, formatPath } from '../values/pattern.ts'
import { childOf, getAt, type Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import { isSystemRegistry, pathKey, type KeyedPiece, type NamedImage, type Piece } from './named-image.ts'
import { holdsWholeName, type ProfileImage, type Part, type ReadyProfile } from './profile.ts'
import { DOCKER_HUB, hasHost, splitVersion } from './reference.ts'

export interface ProfileImages {
  images: NamedImage[]
  /** The `pathKey` of every value that these images account for. */
  claimed: Set<string>
  /** Values that make the chart pick an image that the profile does not know. */
  untraced: Map<string, Path>
}

export function imagesOfProfile(profile: ReadyProfile, values: ValueMap, version: string | undefined): ProfileImages {
  const found: ProfileImages = { images: [], claimed: new Set(), untraced: new Map() }
  const entries = profile.entries.flatMap((entry): ProfileImage[] =>
    entry.wildcard
      ? findAll(values, entry.wildcard).map(({ path }) => ({ ...entry, head: { paths: [path], default: undefined } }))
      : [entry],
  )
  const otherVersion = !((profile.learnedFrom ?? profile.versions)?.mayInclude(version) ?? true)
  for (const entry of entries) {
    const image = imageOf(entry, values)
    if (!image) continue
    const replacer = entry.replacedBy.find((path) => isSet(getAt(values, path)))
    if (replacer) {
      const isTraced = image.head.written || image.idle === true || profile.keys.has(pathKey(replacer))
      if (!isTraced) found.untraced.set(pathKey(replacer), replacer)
      continue
    }
    for (const path of image.inputs) if (textAt(values, ...path)) found.claimed.add(pathKey(path))
    const [strongest] = entry.head.paths
    if (strongest && strongest !== image.head.path && image.rest.length === entry.rest.length) {
      if (profile.keys.get(pathKey(strongest))?.length === 1 && isWritable(values, strongest))
        image.ownHead = pieceAt(values, strongest, '')
    }
    if (image.head.written && isSystemRegistry(image.head.path) && image.head.text !== '') {
      image.held = `${formatPath(image.head.path)} is the cluster's own setting. Point it at the mirror, or list it under keep.`
    } else if (
      otherVersion &&
      !image.head.written &&
      splitVersion(image.head.text)[1] !== '' &&
      holdsWholeName(entry)
    ) {
      image.held = `its tag is in the same value, and ChartProfile/${profile.source.name} knows only another version's. Run valuesguard profile for this one.`
    }
    found.images.push(image)
  }
  return found
}

function isSet(value: Value | undefined): boolean {
  return typeof value !== 'object' && Boolean(value)
}

/** False when the values hold something of another shape at the path or above it, which a write would destroy. */
export function isWritable(values: ValueMap, path: Path): boolean {
  let node: Value | undefined = values
  for (const step of path) {
    if (typeof step === 'number' ? !Array.isArray(node) : node !== undefined && !isMap(node)) return false
    node = childOf(node, step)
  }
  return node === undefined || node === null || typeof node === 'string'
}

function pieceAt(values: ValueMap, path: Path, fallback: string): KeyedPiece {
  return { path, text: textAt(values, ...path) ?? fallback, written: getAt(values, path) !== undefined }
}

/** Undefined when neither the values nor the profile say what the part is. */
function pieceOf(values: ValueMap, { paths, default: fallback }: Part): Piece | undefined {
  const path = paths.find((candidate) => textAt(values, ...candidate)) ?? paths.at(-1)
  if (path === undefined) return fallback ? { text: fallback, written: false } : undefined
  const isKnown = isWritable(values, path) && (fallback !== undefined || textAt(values, ...path) !== undefined)
  return isKnown ? pieceAt(values, path, fallback ?? '') : undefined
}

function isKeyed(piece: Piece | undefined): piece is KeyedPiece {
  return piece?.path !== undefined
}

/** What follows the head. For a registry that lists nothing, that is the `repository` beside it, if a team sets one. */
export function partsOf(entry: ProfileImage): readonly Part[] {
  if (holdsWholeName(entry) || entry.rest.length > 0) return entry.rest
  return [{ paths: [[...(entry.head.paths.at(-1) ?? []).slice(0, -1), 'repository']], default: undefined }]
}

function imageOf(entry: ProfileImage, values: ValueMap): NamedImage | undefined {
  const { spec, prefixedBy } = entry
  const parts = partsOf(entry)
  const isBare = parts !== entry.rest
  // An empty prefix stands in front of names with no host, which are Docker Hub's.
  const head = pieceOf(
    values,
    isBare && spec.role === 'prefix' && !spec.default ? { ...entry.head, default: DOCKER_HUB } : entry.head,
  )
  const pieces = parts.map((part) => pieceOf(values, part))
  if (!isKeyed(head) || (head.text === '' && entry.rest.length === 0)) return undefined

  const inputs = [...entry.head.paths, ...parts.flatMap(({ paths }) => paths), ...prefixedBy]
  const rest = pieces.filter((piece) => piece !== undefined)
  const idle = !isPulled(entry, values, [head, ...rest])
  let image: NamedImage = { head, rest, suffix: spec.suffix, idle, inputs }
  const whole = pieces.findIndex((piece, i) => isWhole(parts[i], piece, getAt(values, head.path)))
  const first = pieces[whole]
  if (rest.length < parts.length) image = { head, rest: [], open: true, idle: idle || !isBare, inputs }
  else if (isKeyed(first)) image = { ...image, head: first, rest: rest.slice(whole + 1) }
  else image.rest = rest.map((piece, i) => (parts[i]?.wholeWithHost ? { ...piece, path: undefined } : piece))

  const prefix = prefixedBy.find((path) => textAt(values, ...path))
  if (prefix) return { ...image, head: pieceAt(values, prefix, ''), rest: [image.head, ...image.rest] }
  if (prefixedBy.length > 0) image.prefixedBy = prefixedBy
  const system = prefixedBy.find(isSystemRegistry)
  return system && isWritable(values, system) ? { ...image, systemHead: pieceAt(values, system, '') } : image
}

/** Whether a part starts the name, so that the head does not count. */
function isWhole(part: Part | undefined, piece: Piece | undefined, headValue: Value | undefined): boolean {
  if (!part || !piece?.written) return false
  // Teams empty the registry to put a host in the repository.
  if (hasHost(piece.text)) return part.wholeWithHost === true || headValue === '' || headValue === null
  return part.wholeWithHost === true && piece.text.includes('/') && !part.default?.includes('/')
}

/** Judged by the `enabled` switches above the image's keys, which is how most charts turn a component on or off. */
function isPulled({ spec }: ProfileImage, values: ValueMap, pieces: readonly Piece[]): boolean {
  let switchedOn = false
  for (const { path = [] } of pieces) {
    let node: Value | undefined = values
    for (const [depth, step] of path.slice(0, -1).entries()) {
      node = childOf(node, step)
      const enabled = childOf(node, 'enabled')
      if (enabled === false) return false
      // In `relay.image.repository`, only `relay.enabled` speaks for the image; a switch further up may not suffice.
      switchedOn ||= enabled === true && depth >= path.length - 3
    }
  }
  return spec.use === 'optional' ? switchedOn : spec.use !== 'test'
}
