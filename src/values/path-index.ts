import type { Path, Step } from './tree.ts'

interface Node<T> {
  item?: T
  children?: Map<Step, Node<T>>
}

/** Items by path, where no item's path lies under another's. */
export class PathIndex<T> {
  readonly #root: Node<T> = {}

  /** Replaces any items under the path. */
  set(path: Path, item: T): void {
    let node = this.#root
    for (const step of path) {
      const children = (node.children ??= new Map<Step, Node<T>>())
      node = children.get(step) ?? {}
      children.set(step, node)
    }
    node.item = item
    node.children = undefined
  }

  /** The item at the path or above it. */
  covering(path: Path): T | undefined {
    return this.#descend(path)?.item
  }

  /** An item at the path, above it or under it. */
  overlapping(path: Path): T | undefined {
    let node = this.#descend(path)
    while (node && node.item === undefined) node = node.children?.values().next().value
    return node?.item
  }

  /** In the order of their paths. */
  items(node = this.#root, found: T[] = []): T[] {
    const { item, children } = node
    if (item !== undefined) found.push(item)
    if (!children) return found
    const entries = children.size === 1 ? children : [...children].sort(([a], [b]) => (a < b ? -1 : 1))
    for (const [, child] of entries) this.items(child, found)
    return found
  }

  #descend(path: Path): Node<T> | undefined {
    let node: Node<T> | undefined = this.#root
    for (const step of path) {
      if (!node || node.item !== undefined) break
      node = node.children?.get(step)
    }
    return node
  }
}
