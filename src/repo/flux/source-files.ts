// Which files of a checkout reach kustomize-controller, and which of them it applies from a folder with no kustomization.
// Mirrors sourceignore/sourceignore.go and kustomize/kustomize_generator.go in https://github.com/fluxcd/pkg
import { readdirSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import picomatch from 'picomatch'
import { accessing, displayPath, isFile, isInside, readText } from '../../io/read-file.ts'
import { KUSTOMIZATION_FILES } from '../kustomize/kustomization.ts'

const IGNORE_FILE = '.sourceignore'
const ALWAYS_IGNORED = '.git/ .gitignore .gitmodules .gitattributes'
/** These hold only for a source that has no pattern of its own. */
const IGNORED_BY_DEFAULT = `*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml
  .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml
  .sops.yaml .flux.yaml`

const PLAIN_GLOBS = { dot: true, nobrace: true, noextglob: true, nonegate: true }

interface Rule {
  folder: string
  /** Takes a file's path from that folder. */
  test: (path: string) => boolean
  keeps: boolean
}

/** Unlike Git, Flux lets a later `!` bring a file back from an ignored folder, so each line is matched alone. */
function rulesOf(lines: readonly string[], folder: string): Rule[] {
  return lines
    .filter((line) => line.trim() !== '' && !line.startsWith('#'))
    .map((line) => {
      const pattern = line.replace(/^!|(?<!\\) +$/g, '').replace(/(?<!\\)[()|+"]/g, '\\$&')
      const name = pattern.replace(/\/$/, '')
      const glob = name.includes('/') ? name.replace(/^\//, '') : `**/${name}`
      const test = picomatch([`${glob}/**/*`, ...(name === pattern && glob ? [glob] : [])], PLAIN_GLOBS)
      return { folder, test, keeps: line.startsWith('!') }
    })
}

const ALWAYS = rulesOf(ALWAYS_IGNORED.split(/\s+/), '')
const BY_DEFAULT = rulesOf(IGNORED_BY_DEFAULT.split(/\s+/), '')

function entriesOf(folder: string): { path: string; name: string; isFolder: boolean }[] {
  return accessing(displayPath(folder), () => readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => name !== '.git')
    .map((entry) => ({ path: join(folder, entry.name), name: entry.name, isFolder: entry.isDirectory() }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
}

export class SourceFiles {
  readonly #root: string
  readonly #always: Rule[]
  readonly #defaults: Rule[]
  readonly #fromSpec: Rule[]
  readonly #byFolder = new Map<string, Rule[]>()
  #hasPatterns: boolean | undefined

  /** `patterns` is the source's `spec.ignore`. */
  constructor(root: string, patterns = '') {
    this.#root = root
    this.#always = ALWAYS.map((rule) => ({ ...rule, folder: root }))
    this.#defaults = BY_DEFAULT.map((rule) => ({ ...rule, folder: root }))
    this.#fromSpec = rulesOf(patterns.split(/\r?\n/), root)
  }

  /** A folder counts as ignored when its kustomization is. */
  ignores(path: string): boolean {
    if (!isInside(this.#root, path)) return false
    if (!isFile(path)) return this.kustomizationIn(path) === undefined && this.#kustomizationsIn(path).length > 0
    const fromRoot = relative(this.#root, path)
    const matches = ({ folder, test }: Rule): boolean =>
      test((folder === this.#root ? fromRoot : relative(folder, path)).replaceAll(sep, '/'))
    const last = [...this.#always, ...this.#rulesFor(dirname(path)), ...this.#fromSpec].findLast(matches)
    if (last) return !last.keeps
    if (!this.#defaults.some(matches)) return false
    this.#hasPatterns ??= this.#fromSpec.length > 0 || this.#hasPatternsBelow(this.#root)
    return !this.#hasPatterns
  }

  kustomizationIn(folder: string): string | undefined {
    return this.#kustomizationsIn(folder).find((file) => !this.ignores(file))
  }

  /** Every YAML file below a folder, dot folders included, and each folder that has a kustomization as a whole. */
  resourcesIn(folder: string): string[] {
    return entriesOf(folder).flatMap(({ path, isFolder }) => {
      if (isFolder) return this.kustomizationIn(path) ? [path] : this.resourcesIn(path)
      return /\.ya?ml$/.test(path) && isFile(path) && !this.ignores(path) ? [path] : []
    })
  }

  #kustomizationsIn(folder: string): string[] {
    return KUSTOMIZATION_FILES.map((name) => join(folder, name)).filter(isFile)
  }

  /** The rules of the ignore files from the root down to a folder. */
  #rulesFor(folder: string): Rule[] {
    let rules = this.#byFolder.get(folder)
    if (!rules) {
      const file = join(folder, IGNORE_FILE)
      const own = isFile(file) ? rulesOf(readText(displayPath(file)).split(/\r?\n/), folder) : []
      rules = folder === this.#root ? own : [...this.#rulesFor(dirname(folder)), ...own]
      this.#byFolder.set(folder, rules)
    }
    return rules
  }

  #hasPatternsBelow(folder: string): boolean {
    if (this.#rulesFor(folder).length > 0) return true
    return entriesOf(folder).some(({ path, isFolder }) => isFolder && this.#hasPatternsBelow(path))
  }
}
