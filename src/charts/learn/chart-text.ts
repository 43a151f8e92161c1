// What a chart's files say, to spare renders and to tell its words from a release's.
import type { Path } from '../../values/tree.ts'
import { keysReadBy, keysReadWith } from './template-keys.ts'

const RENDERED_FILE = /^(?!(?:.*\/)?crds\/)(?!.*(?:\.md|values\.schema\.json)$)/
const VALUES_FILE = /(?:^|\/)values\.yaml$/
const SUBCHART_FILE = /(?:^|\/)charts\//

export class ChartText {
  readonly #texts: string[]
  readonly #templates: string[]
  readonly #ownTemplates: string[]
  readonly #readKeys = new Map<string, boolean>()

  constructor(chart: { files(wanted: RegExp): ReadonlyMap<string, string> }) {
    const files = [...chart.files(RENDERED_FILE)]
    this.#texts = files.map(([, text]) => text.toLowerCase())
    const templatesIn = ([name, text]: [string, string]): string[] =>
      (VALUES_FILE.test(name) ? text.split('\n') : [text]).filter((part) => part.includes('{{'))
    this.#templates = files.flatMap(templatesIn)
    this.#ownTemplates = files.filter(([name]) => !SUBCHART_FILE.test(name)).flatMap(templatesIn)
  }

  /** The keys that the chart's own templates read, and those of any template, each from its own chart's top. */
  keysRead(): { own: Path[]; all: Path[] } {
    return { own: this.#ownTemplates.flatMap(keysReadBy), all: this.#templates.flatMap(keysReadBy) }
  }

  /** The values that may decide what the chart uses while `path` is not set. `scope` is its subchart's key. */
  keysReadWith(path: Path, scope: Path): Path[] | undefined {
    return keysReadWith(path.slice(scope.length), this.#templates)?.map((key) =>
      key[0] === 'global' ? key : [...scope, ...key],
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
