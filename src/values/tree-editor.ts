import { childOf, getAt, type Path, type Step } from './tree.ts'
import { isMap, setKey, type Value, type ValueMap } from './value.ts'

type Container = ValueMap | Value[]

/** Many edits to a tree that must not change: each map or list is copied once, however often it is edited. */
export class TreeEditor<Root extends ValueMap = ValueMap> {
  #root: Root
  readonly #copies = new Set<Container>()

  constructor(root: Root) {
    this.#root = root
  }

  /** The tree as it is now. Later edits leave it alone. */
  snapshot(): Root {
    this.#copies.clear()
    return this.#root
  }

  /** Later edits may change a map or list that this returns. */
  peek(path: Path): Value | undefined {
    return getAt(this.#root, path)
  }

  /** Whatever is in the way becomes a map or list. */
  set(path: Path, value: Value): void {
    put(this.#parentOf(path), path.at(-1) ?? '', value)
  }

  remove(path: Path): void {
    if (this.peek(path) === undefined) return
    const [parent, step] = [this.#parentOf(path), path.at(-1) ?? '']
    if (Array.isArray(parent)) parent.splice(Number(step), 1)
    else Reflect.deleteProperty(parent, step)
  }

  #parentOf(path: Path): Container {
    let parent = this.#own(this.#root, '')
    this.#root = parent as Root
    for (let i = 0; i < path.length - 1; i++) {
      const step = path[i] ?? ''
      const found = childOf(parent, step)
      const child = this.#own(found, path[i + 1] ?? '')
      if (child !== found) put(parent, step, child)
      parent = child
    }
    return parent
  }

  #own(node: Value | undefined, next: Step): Container {
    const fitting = typeof next === 'number' ? (Array.isArray(node) ? node : []) : isMap(node) ? node : {}
    if (this.#copies.has(fitting)) return fitting
    const copy = Array.isArray(fitting) ? [...fitting] : { ...fitting }
    this.#copies.add(copy)
    return copy
  }
}

function put(container: Container, step: Step, value: Value): void {
  if (!Array.isArray(container)) {
    setKey(container, String(step), value)
    return
  }
  while (container.length < Number(step)) container.push(null)
  container[Number(step)] = value
}
