// From the paths on a command line to objects: plain files as they are, kustomizations as they build.
import { realpathSync, statSync } from 'node:fs'
import { basename, dirname, resolve, sep } from 'node:path'
import { isInline, KUSTOMIZATION_FILES, readKustomization } from '../files/kustomization.ts'
import { referencesIn, resolveIn } from '../files/kustomization.ts'
import { manifestOf, objectDocuments, type Manifest, type Reading } from '../files/manifests.ts'
import { isInside, readStdin, readText, STDIN, STDIN_NAME } from '../files/read-file.ts'
import { gitRootOf, type Repositories } from '../files/repositories.ts'
import { findFiles } from '../files/walk.ts'
import { releaseResourceOf } from '../releases/adapters.ts'
import { refOf } from '../releases/object.ts'
import type { Unit } from './file-units.ts'

export interface InputOptions extends Reading {
  repositories: Repositories
}

export interface Inputs {
  /** In the order of the paths, of the names in a folder, and of the documents in a file. */
  manifests: Manifest[]
  /** What each path on the command line gave. `appliedElsewhere`: it counts as part of what another path builds. */
  byPath: Map<string, { manifests: Manifest[]; appliedElsewhere: boolean }>
}

export async function loadInputs(paths: readonly string[], options: InputOptions): Promise<Inputs> {
  const finder = new UnitFinder(options)
  for (const path of new Set(paths)) {
    if (path === STDIN) finder.addText(path, await readStdin())
    else finder.addPath(path)
  }
  const units = finder.roots()
  const plain = units.every(({ manifests }) => manifests?.every(({ object }) => object.kind !== 'Kustomization'))
  if (!plain) (await import('./file-units.ts')).buildUnits(units, options)
  const manifestsOf = (some: Unit[]): Manifest[] => some.flatMap(({ manifests }) => manifests ?? [])
  const byPath: Inputs['byPath'] = new Map()
  for (const path of paths) {
    const own = finder.unitsOf(path)
    byPath.set(path, {
      manifests: manifestsOf(own),
      appliedElsewhere: paths.length > 1 && own.some((unit) => unit.included) && manifestsOf(own).length === 0,
    })
  }
  return { manifests: manifestsOf(units), byPath }
}

/** Finds the files and kustomizations that stand by themselves: those that no kustomization includes. */
class UnitFinder {
  readonly #options: InputOptions
  readonly #units = new Map<string, Unit & { file: string; named: boolean }>()
  readonly #ofPath = new Map<string, Unit[]>()
  readonly #included = new Set<string>()

  constructor(options: InputOptions) {
    this.#options = options
  }

  addText(path: string, text: string): void {
    const scope = [STDIN_NAME]
    const unit = { path: STDIN_NAME, file: STDIN_NAME, named: true, scope, boundary: '' }
    this.#units.set(STDIN_NAME, Object.assign(unit, { manifests: this.#read(unit, text) }))
    this.#ofPath.set(path, [unit])
  }

  addPath(given: string): void {
    const files = findFiles(given, this.#options.diagnostics)
    const home = files[0]?.named ? dirname(resolve(given)) : resolve(given)
    const boundary = files.length > 0 ? realpathSync(gitRootOf(home) ?? (isInside('.', home) ? '.' : home)) : ''
    const units = files.map(({ file, named }) => {
      const path = statSync(file).isFile() ? realpathSync(file) : file
      const unit = this.#units.get(path) ?? { path, file, named, scope: path.split(sep), boundary }
      unit.named ||= named
      this.#units.set(path, unit)
      return unit
    })
    this.#ofPath.set(given, units)
  }

  unitsOf(path: string): Unit[] {
    return this.#ofPath.get(path) ?? []
  }

  roots(): Unit[] {
    const { diagnostics } = this.#options
    const all = [...this.#units.values()]
    const buildable = new Set(all.filter((unit) => isKustomization(unit) && this.#survey(unit)))
    const kustomized = new Set(all.filter(isKustomization).map(({ path }) => dirname(path)))
    return all.filter((unit) => {
      if (unit.manifests) return true
      const builds = isKustomization(unit)
      unit.included = builds ? this.#included.has(dirname(unit.path)) : this.#included.has(unit.path) && !unit.named
      if (unit.included || builds) return !unit.included && buildable.has(unit)
      const manifests = diagnostics.attempt(() => this.#read(unit, readText(unit.file))) ?? []
      const unlisted = !unit.named && kustomized.has(dirname(unit.path))
      // A Flux Kustomization often sits beside the kustomization that it applies.
      unit.manifests = manifests.filter(({ object }) => !unlisted || object.kind === 'Kustomization')
      const lost = unlisted && manifests.find(({ object }) => releaseResourceOf(refOf(object)))
      if (lost) diagnostics.warn('skipped: the kustomization in its folder does not list this file', lost.locate())
      return true
    })
  }

  /** Notes what a kustomization includes. False for one that cannot be built alone. */
  #survey({ path }: Unit): boolean {
    const document = this.#options.diagnostics.attempt(() => readKustomization(path))
    for (const reference of document ? referencesIn(document.value) : []) {
      const target = isInline(reference) ? undefined : resolveIn(dirname(path), reference.target)
      if (target !== undefined && target !== dirname(path)) this.#included.add(target)
    }
    return document !== undefined && document.value.kind !== 'Component'
  }

  #read({ file, named, scope }: Unit & { file: string; named: boolean }, text: string): Manifest[] {
    const { diagnostics, namespace } = this.#options
    return objectDocuments(text, file, diagnostics, named).map((document) => manifestOf(document, scope, namespace))
  }
}

function isKustomization({ path }: Unit): boolean {
  if (!KUSTOMIZATION_FILES.includes(basename(path))) return false
  // The name is sometimes given to a file of Flux Kustomizations.
  return !/^apiVersion:.*fluxcd\.io/m.test(readText(path))
}
