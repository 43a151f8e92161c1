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
import { withoutLogin } from '../repositories.ts'
import { noteTypos } from '../typos.ts'
import {
  GENERATOR_KINDS,
  isInline,
  isRemote,
  kustomizationIn,
  PLUGIN_FIELDS,
  readKustomization,
  referencesIn,
  resolveIn,
  type Reference,
} from './kustomization.ts'
import type { Generator, Patch, Sources } from './provenance.ts'
import { runKustomize } from './run.ts'

/** A kustomization, or something that acts as one. */
export interface Recipe {
  value: ValueMap
  /** What its references start from. */
  folder: string
  locate(spot: Spot): Position
  /** Present when it takes the place of the folder's own kustomization. Otherwise it stands outside the folder. */
  inPlace?: {
    /** The file that it replaces. */
    file: string | undefined
    /** True for a path that is on disk, but that the real build does not have. */
    ignores(path: string): boolean
  }
}

const MAX_KUSTOMIZATIONS = 2000
const MAX_PLUGIN_DEPTH = 5

/** Where a real path is in the copy. */
function stagedPath(path: string): string {
  return join('tree', relative(parse(path).root, path))
}

export class Staging implements Sources {
  /** The folder to build, in the copy. */
  readonly entry: string
  /** By path in the copy. */
  readonly files = new Map<string, string | Buffer>()
  /** The real paths of the files that went in. */
  readonly used = new Set<string>()
  readonly resources = new Map<string, Document[]>()
  /** By path in the copy, each after those that it includes. */
  readonly kustomizations = new Map<string, ValueMap>()
  readonly patches: Patch[] = []
  readonly generators: Generator[] = []
  /** True when something that gives objects was left out. */
  isPartial = false
  /** True when a patch was left out. */
  lacksPatch = false
  readonly #depth: number
  readonly #boundary: string
  readonly #diagnostics: Diagnostics
  readonly #entered = new Set<string>()

  private constructor(entry: Recipe, boundary: string, diagnostics: Diagnostics, depth: number) {
    this.#depth = depth
    this.#boundary = boundary
    this.#diagnostics = diagnostics
    this.entry = entry.inPlace ? stagedPath(entry.folder) : 'entry'
    if (entry.inPlace) this.#entered.add(entry.folder)
    if (entry.inPlace?.file) this.used.add(entry.inPlace.file)
  }

  /** Files outside `boundary` are refused, unless they are in the folder of the kustomization that names them. */
  static async of(entry: Recipe, boundary: string, diagnostics: Diagnostics, depth = 0): Promise<Staging> {
    const staging = new Staging(entry, boundary, diagnostics, depth)
    await staging.#addRecipe(entry, staging.entry)
    return staging
  }

  async #addRecipe(recipe: Recipe, home: string): Promise<void> {
    let value = await this.#localise(recipe, home, referencesIn(recipe.value))
    for (const key of ['helmCharts', 'helmChartInflationGenerator'].filter((field) => field in value)) {
      this.isPartial = true
      this.#diagnostics.skip('leftOut', `left out ${key}: Helm is not run`, recipe.locate({ field: [key] }))
      value = withValue(value, [key], undefined)
    }
    this.#noteSources(recipe)
    const file = join(home, 'kustomization.yaml')
    value = { kind: 'Kustomization', resources: [], ...value }
    this.kustomizations.set(file, value)
    this.files.set(file, asYaml(value))
  }

  /** The recipe with each reference pointing into the copy, or removed. */
  async #localise(recipe: Recipe, home: string, references: Reference[]): Promise<ValueMap> {
    let value = recipe.value
    const leftOut: Path[] = []
    for (const reference of references) {
      const replacement = await this.#follow(reference, recipe, home)
      this.lacksPatch ||= replacement === undefined && reference.role === 'patch'
      const item = reference.at.findLastIndex((step) => typeof step === 'number')
      if (replacement === undefined) leftOut.push(reference.at.slice(0, Math.max(item, 0) + 1))
      else value = withValue(value, reference.at, replacement)
    }
    this.isPartial ||= leftOut.length > 0
    return leftOut.reduceRight((rest, at) => withValue(rest, at, undefined), value)
  }

  async #follow(reference: Reference, recipe: Recipe, home: string): Promise<string | undefined> {
    const { at, role, target, key = basename(target) } = reference
    const position = (): Position => recipe.locate({ field: at })
    if (isInline(reference)) return role === 'plugin' ? this.#plugins(target, recipe, home, position) : target
    const path = resolveIn(recipe.folder, target)
    if (path === undefined) {
      if (!isRemote(target)) throw new InputError(`${target} does not exist`, position())
      this.#diagnostics.skip(
        'remoteBase',
        `left out ${withoutLogin(target)}: nothing is fetched from the network`,
        position(),
      )
      return undefined
    }
    if (role === 'resource' && recipe.inPlace?.ignores(path)) {
      this.#diagnostics.skip(
        'leftOut',
        `left out ${target}: the source ignores it, so Flux will not find it`,
        position(),
      )
      return undefined
    }
    const isFolder = statSync(path).isDirectory()
    if (!isFolder && !isInside(this.#boundary, path) && !isInside(recipe.folder, path)) {
      throw new InputError(`${target} is outside the repository`, position())
    }
    if (!isFolder) this.used.add(path)
    if (role === 'plugin') {
      return this.#plugins(isFolder ? await this.#buildPlugins(path, position) : readText(path), recipe, home, position)
    }
    if (isFolder && role === 'resource') await this.#addFolder(path, position)
    else if (role !== 'resource') this.files.set(stagedPath(path), readBytes(displayPath(path)))
    else if (!this.#addResource(path)) return undefined
    return `${role === 'data' ? `${key}=` : ''}./${relative(home, stagedPath(path))}`
  }

  async #addFolder(folder: string, position: () => Position): Promise<void> {
    const file = kustomizationIn(folder)
    if (file === undefined) throw new InputError(`${displayPath(folder)} has no kustomization.yaml`, position())
    if (this.#entered.has(folder)) return
    if (this.#entered.add(folder).size > MAX_KUSTOMIZATIONS) {
      throw new InputError(`a build has at most ${MAX_KUSTOMIZATIONS} kustomizations`, position())
    }
    this.used.add(file)
    const document = readKustomization(file)
    await this.#addRecipe(
      { value: document.value, folder, locate: (spot) => locateIn(document, spot) },
      stagedPath(folder),
    )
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

  /** A folder of plugins is built first, so that what comes out is screened like any other plugin. */
  async #buildPlugins(folder: string, position: () => Position): Promise<string> {
    if (this.#depth >= MAX_PLUGIN_DEPTH) {
      throw new InputError(`folders of plugins are nested more than ${MAX_PLUGIN_DEPTH} deep`, position())
    }
    const recipe = { value: { resources: ['.'] }, folder, locate: position }
    const { files, entry, used } = await Staging.of(recipe, this.#boundary, this.#diagnostics, this.#depth + 1)
    for (const path of used) this.used.add(path)
    const built = await runKustomize(files, entry)
    if (!built.ok) throw new InputError(built.reason, position())
    return built.yaml
  }

  async #plugins(text: string, recipe: Recipe, home: string, position: () => Position): Promise<string | undefined> {
    const configs = parseDocuments(text, '').documents.map(({ value }) => value)
    if (configs.length === 0 || configs.some((config) => !isBuiltIn(config))) {
      this.#diagnostics.skip('leftOut', 'left out: only the built-in generators and transformers are run', position())
      return undefined
    }
    let localised = ''
    for (const value of configs) {
      const config = { value, folder: recipe.folder, locate: position }
      localised += asYaml(await this.#localise(config, home, referencesIn(value, PLUGIN_FIELDS)))
    }
    return localised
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
    for (const [field, kind] of Object.entries(GENERATOR_KINDS)) {
      for (const [i, entry] of listAt(value, field).entries()) {
        const files = references
          .filter(({ at, role }) => role === 'data' && at[0] === field && at[1] === i)
          .map(({ key, target }) => ({ key: key ?? basename(target), path: resolveIn(folder, target) }))
        const name = textAt(entry, 'name') ?? ''
        const extendsAnother = ['merge', 'replace'].includes(textAt(entry, 'behavior') ?? '')
        this.generators.push({
          kind,
          name,
          extendsAnother,
          files,
          position: () => recipe.locate({ field: [field, i] }),
        })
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
