import type { Path, Step } from './tree.ts'

interface Node<T> {
  step: Step
  item: T | undefined
  /** The oldest child. Most nodes have no other, and so need no map. */
  first: Node<T> | undefined
  others: Map<Step, Node<T>> | undefined
}

/** Items by path, where no item's path lies under another's. */
export class PathIndex<T> {
  readonly #root = nodeAt<T>('')

  /** Replaces any items under the path. */
  set(path: Path, item: T): void {
    let node = this.#root
    for (const step of path) node = childOf(node, step) ?? addChild(node, step)
    node.item = item
    node.first = node.others = undefined
  }

  /** The item at the path or above it. */
  covering(path: Path): T | undefined {
    return this.#descend(path)?.item
  }

  /** An item at the path, above it or under it. */
  overlapping(path: Path): T | undefined {
    let node = this.#descend(path)
    while (node && node.item === undefined) node = node.first
    return node?.item
  }

  /** In the order of their paths. */
  items(node = this.#root, found: T[] = []): T[] {
    const { item, first, others } = node
    if (item !== undefined) found.push(item)
    if (!first) return found
    if (!others) return this.items(first, found)
    for (const child of [first, ...others.values()].sort((a, b) => (a.step < b.step ? -1 : 1))) this.items(child, found)
    return found
  }

  #descend(path: Path): Node<T> | undefined {
    let node: Node<T> | undefined = this.#root
    for (const step of path) {
      if (!node || node.item !== undefined) break
      node = childOf(node, step)
    }
    return node
  }
}

function nodeAt<T>(step: Step): Node<T> {
  return { step, item: undefined, first: undefined, others: undefined }
}

function childOf<T>({ first, others }: Node<T>, step: Step): Node<T> | undefined {
  return first?.step === step ? first : others?.get(step)
}

function addChild<T>(parent: Node<T>, step: Step): Node<T> {
  const child = nodeAt<T>(step)
  if (parent.first) (parent.others ??= new Map()).set(step, child)
  else parent.first = child
  return child
}
