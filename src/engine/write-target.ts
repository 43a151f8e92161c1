// Which object takes a write, in a release that is made of several. The base object starts Helm, and takes what ranks
// below the team; the others outrank it. Each is written as if it stood alone, so that deleting one loses nothing.
import type { Layer } from '../adapters/model.ts'
import type { ImageEdit } from '../images/model.ts'
import { sameRef, type ObjectRef } from '../kube/reference.ts'
import { formatPath } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import { stackOf, winnerAt, type Stack } from './stack.ts'

/** The part of a stack that one object brings. */
export function ownStack(stack: Stack, owner: ObjectRef): Stack {
  const layers = stack.layers.filter((layer) => sameRef(layer.owner, owner))
  return layers.length === stack.layers.length ? stack : stackOf(stack, layers)
}

export function hasBase({ layers, base }: Stack): boolean {
  return layers.some((layer) => layer.slot && sameRef(layer.owner, base))
}

/** One object's share of the writes. In a release of one object, that is all of them. */
export class WriteTarget {
  /** The layers that the object brings. */
  readonly own: Stack
  readonly isBase: boolean
  readonly #stack: Stack

  constructor(stack: Stack, owner: ObjectRef) {
    this.own = ownStack(stack, owner)
    this.#stack = stack
    this.isBase = sameRef(owner, stack.base)
  }

  /** Whether it takes what it does not hold yet: a default, or a new list. What is anchored stays with its map. */
  takesAddition(anchor?: number): boolean {
    return this.isBase || anchor !== undefined
  }

  /** True for a higher object's layer. Its value wins for now, and once it is gone ours must be there. */
  isAbove(layer: Layer): boolean {
    return this.isBase && !this.own.layers.includes(layer)
  }

  /** Its share of the effective values' image edits. An image with a key in a higher object moves whole, there. */
  imageEdits(edits: readonly ImageEdit[]): (edit: ImageEdit) => boolean {
    const above = new Set(edits.filter(({ path }) => this.#isSetAbove(path)).map(({ path }) => formatPath(path)))
    const movesAbove = ({ path, inputs }: ImageEdit): boolean =>
      above.size > 0 &&
      !winnerAt(this.#stack, path)?.assignment &&
      [path, ...inputs].some((one) => above.has(formatPath(one)))
    return (edit) => movesAbove(edit) !== this.isBase
  }

  /** True for a base object that has a higher one. */
  get isOutranked(): boolean {
    return this.isBase && this.own !== this.#stack
  }

  /** Of the edits that it would get alone, those that a higher object outranks. They wait for the override to go. */
  outrankedEdits(edits: readonly ImageEdit[]): ImageEdit[] {
    const exposed = new Set(edits.filter(({ path }) => !this.#isSetAbove(path)).map(({ path }) => formatPath(path)))
    const isWhole = ({ inputs }: ImageEdit): boolean => !inputs.some((input) => exposed.has(formatPath(input)))
    return edits.filter(
      (edit) => this.#isSetAbove(edit.path) && (edit.kind === 'move' || (edit.kind !== 'switch' && isWhole(edit))),
    )
  }

  #isSetAbove(path: Path): boolean {
    const stack = this.#stack
    return this.own !== stack && !sameRef(winnerAt(stack, path)?.owner ?? stack.base, stack.base)
  }
}
