/** A small seeded source of choices. Generators that write text line by line are far quicker on it than on fast-check. */
export class Random {
  #state: number

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1) | 1
  }

  /** From 0 up to, but not including, `bound`. */
  below(bound: number): number {
    this.#state ^= this.#state << 13
    this.#state ^= this.#state >>> 17
    this.#state ^= this.#state << 5
    return Math.floor(((Math.imul(this.#state, 0x2c1b3c6d) >>> 0) / 2 ** 32) * bound)
  }

  oneIn(odds: number): boolean {
    return this.below(odds) === 0
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T
  }

  some<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index))
  }

  /** Up to `most` of the pieces, strung together. */
  soup(pieces: readonly string[], most: number): string {
    return this.some(1, most, () => this.pick(pieces)).join('')
  }

  /** The text after a few slips of the hand: pieces put in, and stretches dropped or doubled. */
  damage(text: string, pieces: readonly string[]): string {
    const characters = Array.from(text)
    for (let slips = 1 + this.below(3); slips > 0; slips--) {
      const at = this.below(characters.length + 1)
      if (this.oneIn(6)) characters.splice(at, 0, ...characters.slice(at, at + this.below(12)))
      else if (this.oneIn(3)) characters.splice(at, 1 + this.below(3))
      else characters.splice(at, this.below(2), this.pick(pieces))
    }
    return characters.join('')
  }
}
