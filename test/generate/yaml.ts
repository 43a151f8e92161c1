// Values files in every style that YAML has, and damaged ones.
import type { Random } from './random.ts'
import { KEYS, someValues } from './values.ts'

const WORDS = [
  ...['x', 'two words', 'http://h:80/p', 'a#b', '-x', 'é😀', '=', '1:30', '2024-01-02', '2024-01-02T03:04:05Z'],
  ...['yes', 'No', 'ON', 'y', 'yEs', '~', 'null', 'nUll', '0', '-0', '7', '+1', '010', '0o10', '08', '0x1F', '-0X1f'],
  ...['0b11', '0b-1', '1_000', '1.10', '1e3', '.5', '.5_0', '1.', '-.5e-3', '1e999', '9007199254740993'],
  ...['18446744073709551615', '0xFFFFFFFFFFFFFFFFF', '123456789012345678901234567890'],
  ...['""', '"yes"', "'010'", "'it''s'", '"a\\tb\\x41\\u00e9\\U0001F600\\N\\_\\ \\""', '"a # b: c"'],
  ...['!!str 1', '!!int "3"', '!!float 1', '!!bool yes', '!!null ~', '!!binary aGk=', '!foo 1', '! 1'],
]
const ODD_KEYS = ['on', 'n', '010', '1.50', '0x10', '"true"', "'a'", '"<<"', 'a.b', 'a b', '__proto__', '!!str 1', '""']
const NUMBER_PIECES = ['0', '0', '1', '7', '9', '_', '.', 'e', 'E', '-', '+', 'x', 'b', 'o', 'B', 'f']
const BLOCK_LINES = ['text', 'more text ', '', '', '  deeper', '# no comment', 'a: b', '- a', ' ', '\ttab']
export const YAML_PIECES = [
  ...[' ', ' ', '  ', '\n', '\n', '\n  ', '\t', ':', ': ', '-', '- ', '?', '? ', ',', '#', ' #', '[', ']', '{', '}'],
  ...['"', "'", '\\', '|', '>', '|2', '+', '&p ', '*p', '*p ', '!', '!!str ', '<<: ', 'a', 'a: ', '1', '%', '@'],
  ...['\n---\n', '\n...\n', '---', '\r', '\r\n', '\x85', '\u2028', '\ufeff', '\xa0', '\x7f'],
]

/** Nearly always a text that Helm reads. */
export function someYaml(random: Random): string {
  const body = random.oneIn(12)
    ? `${JSON.stringify(someValues(random, 3, true), undefined, random.pick(['', '  ', '\t']))}\n`
    : new Author(random).document()
  const head = random.oneIn(4) ? random.pick(['---\n', '# top\n', '\n', '# top\n--- # start\n', '\ufeff']) : ''
  const tail = random.oneIn(6) ? random.pick(['---\n', '...\n', '# end\n', '\n\n', '---\n# none\n']) : ''
  const text = (head + body + tail).slice(0, random.oneIn(5) ? -1 : undefined)
  return random.oneIn(8) ? text.replaceAll('\n', '\r\n') : text
}

/** As often as not, a text with slips in it. */
export function anyYaml(random: Random): string {
  if (random.oneIn(8)) return `a: ${random.soup(YAML_PIECES, 8)}`
  return random.oneIn(2) ? someYaml(random) : random.damage(someYaml(random), YAML_PIECES)
}

class Author {
  readonly #random: Random
  /** Whether each finished anchor is a map. */
  readonly #anchors = new Map<string, boolean>()

  constructor(random: Random) {
    this.#random = random
  }

  document(): string {
    if (this.#random.oneIn(30)) return this.#random.pick(['', '# nothing\n', '{}\n', 'null\n'])
    const column = this.#random.oneIn(12) ? 2 : 0
    return ' '.repeat(column) + this.#blockMap(column, 3)
  }

  #blockMap(column: number, depth: number): string {
    const margin = ' '.repeat(column)
    const entry = (index: number): string => {
      const merge = this.#merge(index)
      if (merge) return merge + this.#lineEnd(column)
      const key = this.#random.oneIn(30) ? `? ${this.#key()}\n${margin}` : this.#key()
      return `${key}:${this.#blockValue(column, depth, false)}`
    }
    return this.#random.some(1, 4, entry).join(margin)
  }

  #blockList(column: number, depth: number): string {
    return this.#random.some(1, 3, () => `-${this.#blockValue(column, depth, true)}`).join(' '.repeat(column))
  }

  #blockValue(column: number, depth: number, isItem: boolean): string {
    const random = this.#random
    if (random.oneIn(12)) return this.#lineEnd(column)
    if (random.oneIn(10)) return ` ${this.#blockScalar(column)}`
    if (depth === 0 || random.oneIn(2)) {
      const gap = random.oneIn(12) ? random.pick(['   ', `\n${' '.repeat(column + 2)}`]) : ' '
      return gap + this.#flow(column, depth) + this.#lineEnd(column)
    }
    const isMap = !random.oneIn(3)
    const write = (at: number): string => (isMap ? this.#blockMap(at, depth - 1) : this.#blockList(at, depth - 1))
    if (isItem && !random.oneIn(4)) return ` ${write(column + 2)}`
    const inner = column + random.pick(isMap || isItem ? [1, 2, 2, 4] : [0, 2])
    return this.#anchored(
      isMap,
      (anchor) => `${anchor && ` ${anchor}`}${this.#lineEnd(column)}${' '.repeat(inner)}${write(inner)}`,
    )
  }

  #blockScalar(column: number): string {
    const random = this.#random
    const header = random.pick(['|', '>']) + random.pick(['', '', '-', '+', '2', '-2', ' # why'])
    const lines = ['first', ...random.some(0, 4, () => random.pick(BLOCK_LINES))]
    return `${header}\n${lines.map((line) => `${line && ' '.repeat(column + 2)}${line}\n`).join('')}`
  }

  #flow(column: number, depth: number): string {
    const random = this.#random
    if (this.#anchors.size > 0 && random.oneIn(5)) return `*${random.pick([...this.#anchors.keys()])}`
    if (depth === 0 || !random.oneIn(3)) return this.#anchored(false, (anchor) => anchor + this.#scalar(column))
    const isMap = random.oneIn(2)
    const pair = (): string =>
      `${this.#key()}${random.oneIn(10) ? random.pick(['', ': ']) : `: ${this.#flow(column, depth - 1)}`}`
    const entry = (index: number): string =>
      isMap ? (this.#merge(index) ?? pair()) : random.oneIn(10) ? pair() : this.#flow(column, depth - 1)
    const gap = random.pick(['', '', ' ', `\n${' '.repeat(column + 2)}`, ` # note\n${' '.repeat(column)}`])
    return this.#anchored(isMap, (anchor) => {
      const entries = random.some(0, 3, entry)
      const inside = gap + entries.join(`,${gap || ' '}`) + (entries.length > 0 && random.oneIn(6) ? ',' : '') + gap
      return anchor + (isMap ? `{${inside}}` : `[${inside}]`)
    })
  }

  #scalar(column: number): string {
    const random = this.#random
    if (random.oneIn(10)) return random.pick(['0', '1', '.', '+']) + random.soup(NUMBER_PIECES, 5)
    if (!random.oneIn(12)) return random.pick(WORDS)
    const quote = random.pick(['', '"', "'"])
    return `${quote}one${random.pick(['\n', ' \n', '\n\n', '\\\n', '\\\n\n'])}${' '.repeat(column + 1)}two${quote}`
  }

  #key(): string {
    return this.#random.pick(this.#random.oneIn(8) ? ODD_KEYS : [...KEYS, 'e', 'f', 'g', 'h'])
  }

  #merge(index: number): string | undefined {
    const maps = [...this.#anchors].filter(([, isMap]) => isMap).map(([name]) => `*${name}`)
    if (maps.length === 0 || !this.#random.oneIn(index === 0 ? 2 : 12)) return undefined
    return `<<: ${this.#random.oneIn(4) ? `[${maps.join(', ')}]` : this.#random.pick(maps)}`
  }

  #anchored(isMap: boolean, write: (anchor: string) => string): string {
    if (!this.#random.oneIn(isMap ? 3 : 8)) return write('')
    const name = this.#random.pick(['p', 'q', 'r'])
    this.#anchors.delete(name)
    const text = write(`&${name} `)
    if (!this.#anchors.has(name)) this.#anchors.set(name, isMap)
    return text
  }

  #lineEnd(column: number): string {
    if (!this.#random.oneIn(4)) return '\n'
    return this.#random.pick([' # note\n', ' \n', '\n\n', '\n# note\n', `\n${' '.repeat(column + 2)}# note\n`])
  }
}
