import type { Path } from '../values/tree.ts'
import type { ImageProblem } from './model.ts'

/** A stretch of an image's name, and the key that holds it. */
export interface Piece {
  /** Absent when the text cannot be changed. */
  path?: Path
  text: string
  /** The values set this key. Otherwise the text is the chart's default. */
  written: boolean
}

export type KeyedPiece = Piece & { path: Path }

/** An image as a chart puts it together: `head`, then each of `rest` after a slash, then `suffix`. */
export interface NamedImage {
  head: KeyedPiece
  rest: readonly Piece[]
  suffix?: string
  /** `head` is a registry, and what the chart puts after it is not known. */
  open?: boolean
  /** A key of this image alone that outranks `head`, for when the images that share `head` cannot move together. */
  ownHead?: KeyedPiece
  /** A system default registry that is not set yet, and that the chart would put in front of `head`. */
  systemHead?: KeyedPiece
  /** The keys, none of them set, that the chart would put in front of `head`. Strongest first. */
  prefixedBy?: readonly Path[]
  /** Why the image is not to be moved. */
  held?: string
  /** The release does not seem to pull it: it is moved if it can be, and not reported otherwise. */
  idle?: boolean
  /** Every key that decides the name. */
  inputs: readonly Path[]
}

/** A problem, before it is known which mirror answers for it. */
export type Concern = Omit<ImageProblem, 'mirror'>

export function textOf({
  head,
  rest,
  suffix = '',
}: { head: Pick<Piece, 'text'> } & Pick<NamedImage, 'rest' | 'suffix'>): string {
  if (rest.length === 0) return head.text + suffix
  const text = head.text.replace(/\/$/, '') + tailOf(rest) + suffix
  return head.text === '' ? text.slice(1) : text
}

/** The pieces, each after one slash. */
export function tailOf(pieces: readonly Piece[]): string {
  return pieces.map(({ text }) => (text.startsWith('/') ? text : `/${text}`).replace(/\/$/, '')).join('')
}

/** A key for maps. Cheaper than `formatPath`, and never shown. */
export function pathKey(path: Path): string {
  return JSON.stringify(path)
}

/** Some distributions set this key for the whole cluster. */
export function isSystemRegistry(path: Path): boolean {
  return path.at(-1) === 'systemDefaultRegistry'
}
