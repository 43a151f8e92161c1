// What a chart's files say, to spare renders and to tell its words from a release's.
import type { Path } from '../../values/tree.ts'

const RENDERED_FILE = /^(?!(?:.*\/)?crds\/)(?!.*(?:\.md|values\.schema\.json)$)/
const VALUES_FILE = /(?:^|\/)values\.yaml$/

export class ChartText {
  readonly #texts: string[]
  readonly #templates: string[]
  readonly #readKeys = new Map<string, boolean>()

  constructor(chart: { files(wanted: RegExp): ReadonlyMap<string, string> }) {
    const files = [...chart.files(RENDERED_FILE)]
    this.#texts = files.map(([, text]) => text.toLowerCase())
    this.#templates = files.flatMap(([name, text]) =>
      (VALUES_FILE.test(name) ? text.split('\n') : [text]).filter((part) => part.includes('{{')),
    )
  }

  /** `text` is in lower case. */
  holds(text: string): boolean {
    return this.#texts.some((own) => own.includes(text))
  }

  /** False if no template names the path's last key, or `global` for a global one. */
  mayRead(path: Path): boolean {
    return [path.at(-1), ...(path[0] === 'global' ? ['global'] : [])].every((step) => this.#names(String(step)))
  }

  #names(key: string): boolean {
    const forms = [`.${key}`, `"${key}"`, `\`${key}\``]
    const named = this.#readKeys.get(key) ?? this.#templates.some((text) => forms.some((form) => text.includes(form)))
    this.#readKeys.set(key, named)
    return named
  }
}
