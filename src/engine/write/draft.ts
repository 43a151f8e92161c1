import type { KubeObject } from '../../kube/object.ts'
import { PathIndex } from '../../values/path-index.ts'
import { TreeEditor } from '../../values/tree-editor.ts'
import type { Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import type { Cause } from '../record.ts'

export interface Edit {
  path: Path
  cause: Cause
}

/** A team's object with today's edits, and the cause of each. Paths start at the object's root. */
export class Draft {
  readonly team: KubeObject
  readonly #editor: TreeEditor<KubeObject>
  readonly #edits = new PathIndex<Edit>()
  readonly #unwantedItems: Edit[] = []

  constructor(team: KubeObject) {
    this.team = team
    this.#editor = new TreeEditor(team)
  }

  peek(path: Path): Value | undefined {
    return this.#editor.peek(path)
  }

  set(path: Path, value: Value, cause: Cause): void {
    this.#editor.set(path, value)
    this.#note(path, cause)
  }

  /** An item leaves its list at the next snapshot, so that until then the indices of the others hold. */
  remove(path: Path, cause: Cause): void {
    if (typeof path.at(-1) === 'number') this.#unwantedItems.push({ path, cause })
    else {
      this.#editor.remove(path)
      this.#note(path, cause)
    }
  }

  /** One of today's edits at, above or under a path. */
  editAt(path: Path): Edit | undefined {
    return this.#edits.overlapping(path)
  }

  edits(): Edit[] {
    return this.#edits.items()
  }

  snapshot(): KubeObject {
    if (this.#unwantedItems.length > 0) this.#removeItems()
    return this.#editor.snapshot()
  }

  #removeItems(): void {
    const distinct = new Map(this.#unwantedItems.splice(0).map((item) => [JSON.stringify(item.path), item]))
    for (const { path, cause } of [...distinct.values()].sort(
      (a, b) => Number(b.path.at(-1)) - Number(a.path.at(-1)),
    )) {
      this.#editor.remove(path)
      this.#note(path.slice(0, -1), cause)
    }
  }

  /** A change inside an earlier edit is part of it, except that an enforced value takes over from an overlay's. */
  #note(path: Path, cause: Cause): void {
    const outer = this.#edits.covering(path)
    if (!outer || (outer.path.length === path.length && cause.rule !== 'mirror')) this.#edits.set(path, { path, cause })
  }
}
