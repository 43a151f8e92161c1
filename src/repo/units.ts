// Finds the files and kustomizations that stand by themselves: those that no kustomization includes.
import { realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { releaseResourceOf } from '../adapters/registry.ts'
import { isInside, STDIN_NAME } from '../io/read-file.ts'
import { groupOf, refOf } from '../kube/object.ts'
import { textAt } from '../values/fields.ts'
import { holdsBundleOptions, isFleetFile, readFleetFile } from './fleet/bundle.ts'
import { isGenerator } from './generators/kinds.ts'
import { isInline, KUSTOMIZATION_FILES, readKustomization, referencesIn, resolveIn } from './kustomize/kustomization.ts'
import { manifestOf, manifestText, objectDocuments, type Manifest, type Reading } from './manifests.ts'
import { gitRootOf, Repositories } from './repositories.ts'
import { findFiles, type FoundFile } from './walk.ts'

export interface LoadOptions extends Reading {
  repositories: Repositories
}

/** A plain file, or a kustomization. */
export interface Unit extends FoundFile {
  /** The real path of the file. */
  path: string
  scope: readonly string[]
  /** The repository that it is in. */
  boundary: string
  /** Absent until a kustomization is built. In the end it holds what the unit's Flux Kustomizations apply too. */
  manifests?: Manifest[]
  /** True when it turned out to be part of another's build. */
  included?: boolean
}

interface Survey {
  /** The real paths that the kustomization refers to. */
  targets: string[]
  /** False for a Component, and for one that is broken. */
  standsAlone: boolean
  isComponent: boolean
}

export class UnitFinder {
  /** The Components that no kustomization among the inputs lists. `roots` finds them. */
  readonly looseComponents: Unit[] = []
  readonly #reading: Reading
  readonly #units = new Map<string, Unit>()

  constructor(reading: Reading) {
    this.#reading = reading
  }

  addStdin(text: string): Unit {
    const unit: Unit = { path: STDIN_NAME, file: STDIN_NAME, named: true, scope: [STDIN_NAME], boundary: '' }
    unit.manifests = this.#read(unit, text)
    this.#units.set(unit.path, unit)
    return unit
  }

  addPath(given: string): Unit[] {
    const files = findFiles(given, this.#reading.diagnostics)
    if (!files[0]) return []
    const home = files[0].named ? dirname(resolve(given)) : resolve(given)
    const boundary = realpathSync(gitRootOf(home) ?? (isInside('.', home) ? '.' : home))
    return files.map(({ file, named }) => {
      // A pipe, as from `<(command)`, has no real path.
      const path = named && !statSync(file).isFile() ? file : realPathOf(file)
      const unit = this.#units.get(path) ?? { path, file, named, scope: path.split(sep), boundary }
      unit.named ||= named
      this.#units.set(path, unit)
      return unit
    })
  }

  /** Plain files come back read, and kustomizations not yet built. */
  roots(): Unit[] {
    const all = [...this.#units.values()]
    const surveys = new Map(all.map((unit) => [unit, this.#survey(unit)]))
    const byFolder = new Map<string, Survey>()
    for (const [unit, survey] of surveys) if (survey) byFolder.set(dirname(unit.path), survey)
    const listed = new Set([...byFolder.values()].flatMap(({ targets }) => targets))
    const tops = topsOf(byFolder, listed)
    return all.filter((unit) => {
      const isKustomization = surveys.get(unit) !== undefined
      unit.included = isKustomization ? !tops.has(dirname(unit.path)) : listed.has(unit.path) && !unit.named
      if (surveys.get(unit)?.isComponent && !listed.has(dirname(unit.path))) this.looseComponents.push(unit)
      if (!unit.included && !isKustomization) unit.manifests ??= this.#readPlain(unit, byFolder.has(dirname(unit.path)))
      return !unit.included
    })
  }

  /** Nothing for a plain file. */
  #survey({ path }: Unit): Survey | undefined {
    if (!KUSTOMIZATION_FILES.includes(basename(path))) return undefined
    const value = this.#reading.diagnostics.attempt(() => readKustomization(path))?.value
    // The name is sometimes given to a file of Flux Kustomizations.
    if (groupOf(textAt(value, 'apiVersion') ?? '').endsWith('.fluxcd.io')) return undefined
    const references = referencesIn(value ?? {}).filter((reference) => !isInline(reference))
    const targets = references.flatMap(({ target }) => resolveIn(dirname(path), target) ?? [])
    const isComponent = value?.kind === 'Component'
    return { targets, standsAlone: value !== undefined && !isComponent, isComponent }
  }

  #readPlain(unit: Unit, besideKustomization: boolean): Manifest[] {
    const { diagnostics } = this.#reading
    const manifests =
      diagnostics.attempt(() => this.#read(unit, manifestText(unit.file, diagnostics, unit.named))) ?? []
    if (unit.named || !besideKustomization) return manifests
    for (const lost of manifests.filter(
      (one) => !one.madeBy && (isGenerator(one) || releaseResourceOf(refOf(one.object))),
    ))
      diagnostics.skip('leftOut', 'skipped: the kustomization in its folder does not list this file', lost.locate())
    // A Flux Kustomization often sits beside the kustomization that it applies.
    return manifests.filter(({ object, madeBy }) => madeBy !== undefined || object.kind === 'Kustomization')
  }

  #read(unit: Unit, text: string): Manifest[] {
    const { file, named, scope } = unit
    if (isFleetFile(file) && holdsBundleOptions(text)) return [readFleetFile(text, unit, this.#reading) ?? []].flat()
    const { diagnostics, namespace } = this.#reading
    return objectDocuments(text, file, diagnostics, named).map((document) => manifestOf(document, scope, namespace))
  }
}

/** A fleet.yaml that is a link is a bundle of its own, with the values files of the folder that it is in. */
function realPathOf(file: string): string {
  return isFleetFile(file) ? join(realpathSync.native(dirname(file)), basename(file)) : realpathSync.native(file)
}

/** The folders to build: those that nothing lists, then any that these do not reach, as in a cycle. */
function topsOf(byFolder: ReadonlyMap<string, Survey>, listed: ReadonlySet<string>): Set<string> {
  const tops = new Set<string>()
  const reached = new Set<string>()
  const candidates = [...byFolder.keys()].filter((folder) => byFolder.get(folder)?.standsAlone)
  for (const folder of candidates.sort((a, b) => Number(listed.has(a)) - Number(listed.has(b)))) {
    if (reached.has(folder)) continue
    tops.add(folder)
    const pending = [folder]
    for (const next of pending) {
      if (!reached.has(next)) pending.push(...(byFolder.get(next)?.targets ?? []))
      reached.add(next)
    }
  }
  return tops
}
