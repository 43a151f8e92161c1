import { getAt, type Path } from './tree.ts'
import type { Value } from './value.ts'

/** The string at a path. An empty one is absent, as it is to a Go controller. */
export function textAt(root: Value | undefined, ...path: Path): string | undefined {
  const value = getAt(root, path)
  return typeof value === 'string' && value !== '' ? value : undefined
}

export function listAt(root: Value | undefined, ...path: Path): readonly Value[] {
  const value = getAt(root, path)
  return Array.isArray(value) ? value : []
}

/** The strings in the list at a path. */
export function textsAt(root: Value | undefined, ...path: Path): string[] {
  return listAt(root, ...path).filter((item) => typeof item === 'string')
}

/** False for what a Go controller cannot tell from an absent field. */
export function isSet(value: Value | undefined): value is Value {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value)
}

export function countAt(root: Value | undefined, ...path: Path): number | undefined {
  const value = getAt(root, path)
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined
}

/** In UTC, so that times compare as text. Go's zero time is absent. */
export function timeAt(root: Value | undefined, ...path: Path): string | undefined {
  const time = new Date(textAt(root, ...path) ?? '')
  return time.getTime() > 0 && time.getUTCFullYear() <= 9999 ? time.toISOString() : undefined
}
