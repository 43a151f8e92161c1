// Finds the values that make a chart assemble each image's mirror name, or leaves the image whole where it was.
import { append, groupBy } from '../base/group-by.ts'
import { once } from '../base/once.ts'
import type { Mirror } from '../policy/model.ts'
import { formatPath } from '../values/pattern.ts'
import { placeImage, placePrefix, type Placement } from './mirror.ts'
import type { ImageEdit } from './model.ts'
import { pathKey, tailOf, textOf, type Concern, type KeyedPiece, type NamedImage } from './named-image.ts'
import { nameOf, parseImage, splitVersion } from './reference.ts'

export interface Moves {
  edits: ImageEdit[]
  concerns: Concern[]
  /** Some image comes from a mirror, or will after the edits. */
  usesMirror: boolean
}

interface Placed {
  image: NamedImage
  text: string
  placement: Placement
}

type Change = [piece: KeyedPiece, text: string]

const TEMPLATE = /\{\{|\$\{/

/** `alone`: the release has no other images, so a key that goes in front of all of them may be set. */
export function moveImages(images: readonly NamedImage[], mirrors: readonly Mirror[], alone = false): Moves {
  if (!images.some(({ prefixedBy }) => prefixedBy)) return moveByHeads(images, mirrors, alone)
  const prefixes = new Set(images.flatMap(({ prefixedBy = [] }) => prefixedBy.map(pathKey)))
  const isShared = ({ path, text }: KeyedPiece): boolean => text === '' && prefixes.has(pathKey(path))
  const shared = new Map(images.flatMap(({ head }) => (isShared(head) ? [[pathKey(head.path), head] as const] : [])))
  if (shared.size === 0) return moveByHeads(images, mirrors, alone)

  // An empty prefix that starts one name also goes in front of others. Either they all move by it, or none does.
  const together = images.map((image) => {
    const front = image.prefixedBy?.map((path) => shared.get(pathKey(path))).find((head) => head !== undefined)
    if (front) return behind(front, image)
    return image.ownHead && isShared(image.ownHead) ? { ...image, ownHead: undefined } : image
  })
  const apart = images.map((image) =>
    isShared(image.head)
      ? { ...image, held: `only ${formatPath(image.head.path)} moves it, and no value of that suits the other images.` }
      : image,
  )
  const [joint, separate] = [moveByHeads(together, mirrors, false), moveByHeads(apart, mirrors, false)]
  return joint.concerns.length < separate.concerns.length ? joint : separate
}

function behind(front: KeyedPiece, image: NamedImage): NamedImage {
  return { ...image, head: front, rest: [image.head, ...image.rest], ownHead: undefined }
}

function moveByHeads(images: readonly NamedImage[], mirrors: readonly Mirror[], alone: boolean): Moves {
  const moves: Moves = { edits: [], concerns: [], usesMirror: false }
  const all = images.map((image) => place(image, mirrors))
  const users = new Map<string, Placed[]>()
  for (const placed of all) for (const { path } of placed.image.rest) if (path) append(users, pathKey(path), placed)
  const done = new Set<Placed>()

  const tryMove = (head: KeyedPiece, group: readonly Placed[], mayChangeRest: boolean): boolean => {
    const mirror = group.map(({ placement }) => placement).find((placement) => placement.state === 'moved')?.mirror
    if (!mirror) return false
    // A key that also names an image outside the group must stay as it is.
    const owned = once(() => keysOnlyOf(group, users))
    const mayChange = (key: string): boolean => mayChangeRest && owned().has(key)
    const changes = solve(head, group, mirrors, mayChange)
    if (!changes) return false
    const inputs = [head.path]
    for (const { image } of group) inputs.push(...image.inputs)
    for (const [{ path, written }, value] of changes) {
      moves.edits.push({ kind: written ? 'move' : 'profile', path, value, mirror, inputs })
    }
    for (const placed of group) done.add(placed)
    return true
  }

  // If the cluster later sets its system default registry, that replaces ours instead of stacking on it.
  const system = alone ? all[0]?.image.systemHead : undefined
  if (system && all.every(({ image }) => image.systemHead && pathKey(image.systemHead.path) === pathKey(system.path))) {
    const below = all.map((one) => ({ ...one, image: behind(system, one.image) }))
    if (tryMove(system, below, false)) return { ...moves, usesMirror: true }
  }
  for (const [key, group] of groupBy(all, ({ image }) => pathKey(image.head.path))) {
    // A host in a key that another image has in the middle of its name would corrupt that one.
    if (!users.has(key) && tryMove(group[0].image.head, group, true)) continue
    for (const placed of group) if (placed.image.ownHead) tryMove(placed.image.ownHead, [placed], true)
  }

  for (const placed of all) {
    const { state } = placed.placement
    if (state === 'inside' || (state === 'moved' && done.has(placed))) moves.usesMirror = true
    else if (state !== 'kept' && !placed.image.idle) moves.concerns.push(concernOf(placed))
  }
  return moves
}

/** `users` are all the images that have a key after their head. */
function keysOnlyOf(group: readonly Placed[], users: ReadonlyMap<string, readonly Placed[]>): Set<string> {
  const keys = group.flatMap(({ image }) => image.rest.flatMap(({ path }) => (path ? pathKey(path) : [])))
  const members = new Set(group)
  return new Set([...new Set(keys)].filter((key) => users.get(key)?.every((placed) => members.has(placed))))
}

function place(image: NamedImage, mirrors: readonly Mirror[]): Placed {
  const text = textOf(image)
  if (image.open) return { image, text, placement: placePrefix(text, mirrors) }
  const [name, version] = splitVersion(text)
  // A tag that the chart or a GitOps tool fills in later does not stand in the way of moving the name.
  if (!TEMPLATE.test(version)) return { image, text, placement: placeImage(text, mirrors) }
  const placed = placeImage(name, mirrors)
  return {
    image,
    text,
    placement: placed.state === 'moved' ? { ...placed, reference: placed.reference + version } : placed,
  }
}

/** The name that an image must have after the edits. One that stays is spelled with its host. */
function targetOf({ image, text, placement }: Placed): string | undefined {
  if (placement.state === 'moved') return image.held === undefined ? placement.reference : undefined
  const parsed = image.open ? undefined : parseImage(text)
  return parsed && nameOf(parsed) + splitVersion(text)[1]
}

/** Changes that give every image of a group its target, with one value for the head that they share. */
function solve(
  head: KeyedPiece,
  group: readonly Placed[],
  mirrors: readonly Mirror[],
  mayChange: (key: string) => boolean,
): Change[] | undefined {
  const targets = group.map(targetOf)
  const changesFor = (start: string): Change[] | undefined => {
    const texts = new Map<string, Change>()
    for (const [i, { image }] of group.entries()) {
      const target = targets[i]
      if (target === undefined) return undefined
      const { rest, suffix } = image
      if (!rest[0]?.path && textOf({ head: { text: start }, rest, suffix }) === target) continue
      const [first, ...fixed] = rest
      const end = tailOf(fixed) + (suffix ?? '')
      const text = target.slice(start.length + 1, target.length - end.length)
      if (!first?.path || text === '' || target !== `${start}/${text}${end}`) return undefined
      const key = pathKey(first.path)
      const spelled = first.text.startsWith('/') ? `/${text}` : text
      if ((texts.get(key)?.[1] ?? spelled) !== spelled || (spelled !== first.text && !mayChange(key))) return undefined
      texts.set(key, [{ ...first, path: first.path }, spelled])
    }
    const own: Change = [head, head.text.endsWith('/') ? `${start}/` : start]
    return [own, ...texts.values()].filter(([piece, text]) => piece.text !== text || (piece === head && !head.written))
  }

  const image = group[0]?.image
  const target = targets[0]
  if (!image || target === undefined) return undefined
  if (image.rest.length === 0) return changesFor(target.slice(0, target.length - (image.suffix?.length ?? 0)))
  // The registry's own place in the mirror comes first: it also suits images that we do not know of.
  const natural = placePrefix(head.text, mirrors)
  const preferred = natural.state === 'moved' ? changesFor(natural.reference) : undefined
  if (preferred) return preferred
  const segments = splitVersion(target)[0].split('/')
  const options = segments.slice(1).map((_, i) => changesFor(segments.slice(0, -1 - i).join('/')))
  return options.filter((changes) => changes !== undefined).sort((a, b) => a.length - b.length)[0]
}

function concernOf({ image, text, placement }: Placed): Concern {
  const { head, inputs } = image
  const at = { path: head.path, inputs }
  if (placement.state === 'invalid') {
    return { ...at, kind: 'unsure', message: 'This is not a plain image reference, so it is not moved to the mirror.' }
  }
  const subject = image.open ? `The images under ${text}` : `The image ${text}`
  const reason =
    placement.state === 'moved'
      ? (image.held ?? `no value of ${formatPath(head.path)} gives every image that uses it its name in the mirror.`)
      : image.open
        ? 'no one mirror rule moves them all. Name the repository as well, or add a ChartProfile.'
        : 'no mirror rule covers it. Add a rule for it, or list it under keep.'
  return { ...at, kind: 'outside', message: `${subject} would be pulled from outside the mirror: ${reason}` }
}
