/** Items that point at keys, found by those keys. */
export class ReverseIndex<T> {
  readonly #keysOf = new Map<T, Set<string>>()
  readonly #itemsAt = new Map<string, Set<T>>()

  add(item: T, key: string): void {
    this.#keysOf.set(item, (this.#keysOf.get(item) ?? new Set<string>()).add(key))
    this.#itemsAt.set(key, (this.#itemsAt.get(key) ?? new Set<T>()).add(item))
  }

  /** Replaces the item's keys. With none, the item is forgotten. */
  set(item: T, keys: readonly string[]): void {
    for (const key of this.#keysOf.get(item) ?? []) {
      const items = this.#itemsAt.get(key)
      items?.delete(item)
      if (items?.size === 0) this.#itemsAt.delete(key)
    }
    this.#keysOf.delete(item)
    for (const key of keys) this.add(item, key)
  }

  get(key: string): T[] {
    return [...(this.#itemsAt.get(key) ?? [])]
  }
}
