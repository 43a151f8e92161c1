// What must be copied to the mirror: each image that a release would pull by itself, and what it pulls instead.
import { groupBy } from '../base/group-by.ts'
import type { Mirror } from '../policy/model.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { placeImage } from './mirror.ts'
import { textOf, type NamedImage } from './named-image.ts'
import { imagesOfProfile } from './profile-images.ts'
import type { ReadyProfile } from './profile.ts'
import { formatImage, nameOf, parseImage, splitVersion } from './reference.ts'
import { isImage, wordsOf, type Word } from './rendered.ts'
import { findByShape } from './shapes.ts'

export interface Pulled {
  /** Normalised. */
  image: string
  /** Named only by a test pod, or inside a file that may never be used. */
  incidental: boolean
}

export interface Copy {
  source: string
  /** Present when the release pulls the image from there. */
  mirror?: string
  state: 'moved' | 'inside' | 'kept' | 'outside'
  incidental: boolean
}

/** Manifests, or the words that were found in them. */
type Render = string | readonly Word[]

function wordsAmong(render: Render): readonly Word[] {
  return typeof render === 'string' ? [...wordsOf(render).values()] : render
}

function normalised(text: string, incidental: boolean): Pulled[] {
  const image = parseImage(text)
  return image ? [{ image: formatImage(image), incidental }] : []
}

export function pulledImage(text: string | undefined): Pulled[] {
  return text === undefined ? [] : normalised(text, false)
}

/** `named` are the release's images by `pulledByValues`: a word with one of their names is an image wherever it is. */
export function pulledByRender(render: Render, named: readonly Pulled[]): Pulled[] {
  const names = new Set(named.map(({ image }) => splitVersion(image)[0]))
  return wordsAmong(render).flatMap((word) => {
    // With nothing to call it an image, only a version can make it one.
    if (word.context === 'text' && !/[:@]/.test(word.text)) return []
    const [pulled] = normalised(word.text, word.test || word.inFile)
    const [name, version] = splitVersion(pulled?.image ?? '')
    const isNamed = version !== '' && names.has(name)
    return pulled && (isNamed || isImage(word)) ? [pulled] : []
  })
}

/** The containers' images that are no references, as when a tag is a placeholder. They cannot be listed. */
export function unreadableImages(render: Render): string[] {
  const containers = wordsAmong(render).filter(({ context, test }) => context === 'container' && !test)
  return [...new Set(containers.map(({ text }) => text))].filter((text) => !parseImage(text))
}

/** Without the chart, a tag is known only where the values hold it. */
export function pulledByValues(values: ValueMap, profile: ReadyProfile | undefined, chartVersion?: string): Pulled[] {
  const known = profile && imagesOfProfile(profile, values, chartVersion)
  const images = [...(known?.images ?? []), ...findByShape(values, known?.claimed ?? new Set()).images]
  const inUse = images.filter(({ idle, open }) => !idle && !open)
  const fixed = (profile?.source.unreachable ?? []).filter(({ use }) => use !== 'optional')
  return [
    ...inUse.flatMap((image) => {
      const versioned = normalised(withVersion(image, values), false)
      return versioned.length > 0 ? versioned : normalised(splitVersion(textOf(image))[0], false)
    }),
    ...fixed.flatMap(({ image, use }) => normalised(image, use === 'test')),
  ]
}

/** The keys that move images whose names no render shows, since the chart hands the key to an operator. */
export function operatorKeys(profile: ReadyProfile | undefined): string[] {
  return (profile?.source.images ?? []).flatMap(({ path, role, verified, rest }) =>
    role === 'registry' && verified === false && rest?.some((piece) => piece.path === undefined) ? path : [],
  )
}

function withVersion(image: NamedImage, values: ValueMap): string {
  const text = textOf(image)
  const map = getAt(values, (image.rest.at(-1)?.path ?? image.head.path).slice(0, -1))
  const [tag, digest] = [getAt(map, ['tag']), textAt(map, 'digest')]
  if (splitVersion(text)[1] !== '') return text
  const tagged = typeof tag === 'number' || (typeof tag === 'string' && tag !== '') ? `${text}:${tag}` : text
  return digest === undefined || tagged.includes('@') ? tagged : `${tagged}@${digest}`
}

/** An image counts as moved only when its mirror name is among what the release pulls after the edits, and it is not. */
export function copiesOf(
  before: readonly Pulled[],
  after: readonly Pulled[],
  mirrors: readonly Mirror[],
  forPods: readonly Mirror[],
): Copy[] {
  const remaining = groupBy(after, ({ image }) => image)
  return [...groupBy(before, ({ image }) => image)].flatMap(([source, uses]): Copy[] => {
    const placed = placeImage(source, mirrors)
    const incidental = uses.every((use) => use.incidental)
    if (placed.state === 'inside' || placed.state === 'kept') return [{ source, state: placed.state, incidental }]
    const mirror = placed.state === 'moved' && remaining.has(placed.reference) ? placed.reference : undefined
    const left = remaining.get(source)
    const moved: Copy[] = mirror === undefined ? [] : [{ source, mirror, state: 'moved', incidental }]
    if (mirror !== undefined && !left) return moved
    // What the values leave outside, the mirrors that rewrite the release's Pods still move.
    const inPod = left && placeImage(source, forPods)
    if (inPod?.state === 'moved') return [...moved, { source, mirror: inPod.reference, state: 'moved', incidental }]
    return [...moved, { source, state: 'outside', incidental: (left ?? uses).every((use) => use.incidental) }]
  })
}

/** Repositories in the mirror that images of two names would share. */
export function collisionsOf(copies: readonly Copy[]): { mirror: string; sources: string[] }[] {
  const pairs = copies.flatMap(({ source, mirror }) => {
    const [from, to] = [parseImage(source), parseImage(mirror ?? '')]
    return from && to ? [{ from: nameOf(from), to: nameOf(to) }] : []
  })
  return [...groupBy(pairs, ({ to }) => to)]
    .map(([mirror, same]) => ({ mirror, sources: [...new Set(same.map(({ from }) => from))].sort() }))
    .filter(({ sources }) => sources.length > 1)
}
