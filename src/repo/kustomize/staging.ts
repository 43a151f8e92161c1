// Kustomize fetches URLs, clones repositories and reads any file that it is told to. So it is never shown the real
// tree, but a copy that holds only local files of the repository, with everything else taken out and reported.
import { statSync } from 'node:fs'
import { basename, join, parse, relative } from 'node:path'
import type { Diagnostics } from '../../io/diagnostics.ts'
import { InputError, type Position } from '../../io/input-error.ts'
import { displayPath, isInside, readBytes, readText } from '../../io/read-file.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt, withValue, type Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { parseDocuments, type Document } from '../documents.ts'
import { locateIn, type Spot } from '../positions.ts'
import { noteTypos } from '../typos.ts'
import {
  isInline,
  kustomizationIn,
  PLUGIN_FIELDS,
  readKustomization,
  referencesIn,
  resolveIn,
  type Reference,
} from './kustomization.ts'
import type { Generator, Patch, Sources } from './provenance.ts'

/** A kustomization, or something that acts as one. */
export interface Recipe {
  value: ValueMap
  /** What its references start from. */
  folder: string
  locate(spot: Spot): Position
}

const REMOTE = /:\/\/|^git(@|::)|^[\w-]+(\.[\w-]+)+[/:]/
const CREDENTIALS = /(?<=:\/\/)[^/]*@/
const MAX_KUSTOMIZATIONS = 2000

export const ENTRY = 'entry'

/** Where a real path is in the copy. */
function stagedPath(path: string): string {
  return join('tree', relative(parse(path).root, path))
}

export class Staging implements Sources {
  /** By path in the copy. `ENTRY` is the folder to build. */
  readonly files = new Map<string, string | Buffer>()
  /** The real paths of the files that went in. */
  readonly used = new Set<string>()
  readonly resources = new Map<string, Document[]>()
  readonly patches: Patch[] = []
  readonly generators: Generator[] = []
  readonly #boundary: string
  readonly #diagnostics: Diagnostics
  #kustomizations = 0

  /** Files outside `boundary` are refused, unless they are in the folder of the kustomization that names them. */
  constructor(entry: Recipe, boundary: string, diagnostics: Diagnostics) {
    this.#boundary = boundary
    this.#diagnostics = diagnostics
    this.#addRecipe(entry, ENTRY)
  }

  #addRecipe(recipe: Recipe, home: string): void {
    let value = this.#localise(recipe, home, referencesIn(recipe.value))
    for (const key of ['helmCharts', 'helmChartInflationGenerator'].filter((field) => field in value)) {
      this.#diagnostics.warn(`left out ${key}: Helm is not run`, recipe.locate({ field: [key] }))
      value = withValue(value, [key], undefined)
    }
    this.#noteSources(recipe)
    this.files.set(join(home, 'kustomization.yaml'), asYaml({ kind: 'Kustomization', resources: [], ...value }))
  }

  /** The recipe with each reference pointing into the copy, or removed. */
  #localise(recipe: Recipe, home: string, references: Reference[]): ValueMap {
    let value = recipe.value
    const leftOut: Path[] = []
    for (const reference of references) {
      const replacement = this.#follow(reference, recipe, home)
      const item = reference.at.findLastIndex((step) => typeof step === 'number')
      if (replacement === undefined) leftOut.push(reference.at.slice(0, Math.max(item, 0) + 1))
      else value = withValue(value, reference.at, replacement)
    }
    return leftOut.reduceRight((rest, at) => withValue(rest, at, undefined), value)
  }

  #follow(reference: Reference, recipe: Recipe, home: string): string | undefined {
    const { at, role, target, key = basename(target) } = reference
    const position = (): Position => recipe.locate({ field: at })
    if (isInline(reference)) return role === 'plugin' ? this.#plugins(target, recipe, home, position) : target
    const path = resolveIn(recipe.folder, target)
    if (path === undefined) {
      if (!REMOTE.test(target)) throw new InputError(`${target} does not exist`, position())
      this.#diagnostics.warn(
        `left out ${target.replace(CREDENTIALS, '')}: nothing is fetched from the network`,
        position(),
      )
      return undefined
    }
    const isFolder = statSync(path).isDirectory()
    if (!isFolder && !isInside(this.#boundary, path) && !isInside(recipe.folder, path)) {
      throw new InputError(`${target} is outside the repository`, position())
    }
    if (!isFolder) this.used.add(path)
    if (role === 'plugin') return this.#plugins(isFolder ? '' : readText(path), recipe, home, position)
    if (isFolder && role === 'resource') this.#addFolder(path, position)
    else if (role !== 'resource') this.files.set(stagedPath(path), readBytes(displayPath(path)))
    else if (!this.#addResource(path)) return undefined
    return `${role === 'data' ? `${key}=` : ''}./${relative(home, stagedPath(path))}`
  }

  #addFolder(folder: string, position: () => Position): void {
    const file = kustomizationIn(folder)
    if (file === undefined) throw new InputError(`${displayPath(folder)} has no kustomization.yaml`, position())
    if (this.used.has(file)) return
    if (++this.#kustomizations > MAX_KUSTOMIZATIONS) {
      throw new InputError(`a build has at most ${MAX_KUSTOMIZATIONS} kustomizations`, position())
    }
    this.used.add(file)
    const document = readKustomization(file)
    this.#addRecipe({ value: document.value, folder, locate: (spot) => locateIn(document, spot) }, stagedPath(folder))
  }

  /** A broken file is reported at its line and left out, so that the rest is still built. */
  #addResource(path: string): boolean {
    const file = displayPath(path)
    const text = this.#diagnostics.attempt(() => readText(file))
    if (text === undefined) return false
    const { documents, broken } = parseDocuments(text, file)
    for (const { error } of broken) this.#diagnostics.keep(error)
    if (broken.length > 0) return false
    for (const document of documents) noteTypos(document, this.#diagnostics)
    this.files.set(stagedPath(path), text)
    this.resources.set(stagedPath(path), documents)
    return true
  }

  #plugins(text: string, recipe: Recipe, home: string, position: () => Position): string | undefined {
    const configs = parseDocuments(text, '').documents.map(({ value }) => value)
    if (configs.length === 0 || configs.some((config) => !isBuiltIn(config))) {
      this.#diagnostics.warn('left out: only the built-in generators and transformers are run', position())
      return undefined
    }
    const localised = configs.map((value) =>
      this.#localise({ value, folder: recipe.folder, locate: position }, home, referencesIn(value, PLUGIN_FIELDS)),
    )
    return localised.map(asYaml).join('')
  }

  #noteSources(recipe: Recipe): void {
    const { value, folder } = recipe
    const references = referencesIn(value)
    const inline = (field: Path, text: string): Omit<Patch, 'target'> => ({
      text: () => text,
      locate: (line) => recipe.locate({ field, line }),
    })
    for (const field of ['patchesStrategicMerge', 'patches', 'patchesJson6902']) {
      for (const [i, entry] of listAt(value, field).entries()) {
        const target = getAt(entry, ['target'])
        const name = textAt(entry) ?? textAt(entry, 'path')
        const path = name === undefined ? undefined : resolveIn(folder, name)
        const source = path
          ? { text: () => readText(path), locate: (line: number) => ({ file: displayPath(path), line }) }
          : inline(name ? [field, i] : [field, i, 'patch'], name ?? textAt(entry, 'patch') ?? '')
        this.patches.push({ ...source, target })
      }
    }
    for (const [field, kind] of Object.entries({ configMapGenerator: 'ConfigMap', secretGenerator: 'Secret' })) {
      for (const [i, entry] of listAt(value, field).entries()) {
        const files = references
          .filter(({ at, role }) => role === 'data' && at[0] === field && at[1] === i)
          .map(({ key, target }) => ({ key: key ?? basename(target), path: resolveIn(folder, target) }))
        const name = textAt(entry, 'name') ?? ''
        this.generators.push({ kind, name, files, position: () => recipe.locate({ field: [field, i] }) })
      }
    }
  }
}

function isBuiltIn({ apiVersion, kind }: ValueMap): boolean {
  return apiVersion === 'builtin' && kind !== 'HelmChartInflationGenerator'
}

function asYaml(value: ValueMap): string {
  return `---\n${JSON.stringify(value)}\n`
}
