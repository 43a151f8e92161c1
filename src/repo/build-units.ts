// Builds the kustomizations among the inputs and follows Flux Kustomizations, so that each file counts once.
import { dirname } from 'node:path'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { displayPath, isInside } from '../io/read-file.ts'
import { isKubeObject } from '../kube/object.ts'
import { postRendererFolders } from './fleet/post-renderers.ts'
import { buildTarget, withFluxMetadata } from './flux/kustomization.ts'
import { postBuild, readiness } from './flux/post-build.ts'
import { awaitsSource, foldersOf, isFluxKustomization, targetOf, tracedBack } from './flux/target.ts'
import { build, intendedNamespace } from './kustomize/build.ts'
import { Staging, type Recipe } from './kustomize/staging.ts'
import { ManifestIndex } from './manifest-index.ts'
import { manifestOf, type Manifest } from './manifests.ts'
import type { LoadOptions, Unit } from './units.ts'

interface Step {
  kustomization: Manifest
  unit: Unit
  /** The folders that led here. */
  trail: readonly string[]
}

const MAX_FLUX_BUILDS = 5000

/**
 * Fills in `manifests`, and returns the real paths of the files that Flux Kustomizations apply. Such a unit counts only
 * as Flux builds it.
 */
export function buildUnits(units: readonly Unit[], options: LoadOptions): ReadonlySet<string> {
  const builder = new Builder(options, postRendererFolders(units))
  const leads = foldersAppliedBy(units, options)
  const folders = [...new Set([...leads.values()].flat())]
  const isApplied = (unit: Unit, by = folders): boolean => by.some((folder) => isInside(folder, unit.path))
  const applied = units.filter((unit) => isApplied(unit))
  builder.add(units.filter((unit) => !isApplied(unit)))
  // The Kustomization that bootstraps a cluster applies the folder that it is in.
  const rank = (unit: Unit): number => (isApplied(unit, leads.get(unit)) ? 0 : leads.get(unit)?.length ? 1 : 2)
  for (const unit of applied.sort((a, b) => rank(a) - rank(b))) builder.add([unit])
  return builder.applied
}

/** What each unit's Flux Kustomizations point at as they are written, which is enough to tell what to build first. */
function foldersAppliedBy(units: readonly Unit[], options: LoadOptions): Map<Unit, string[]> {
  const diagnostics = new Diagnostics()
  const written = units.map((unit) => unit.manifests ?? diagnostics.attempt(() => writtenIn(unit, diagnostics)) ?? [])
  const index = new ManifestIndex(diagnostics, written.flat())
  const folders = (manifest: Manifest): string[] => {
    if (!isFluxKustomization(manifest.object)) return []
    const target = diagnostics.attempt(() => targetOf(manifest, index, { ...options, diagnostics }))
    return target ? foldersOf(target) : []
  }
  return new Map(units.map((unit, i) => [unit, written[i]?.flatMap(folders) ?? []]))
}

class Builder {
  /** The files that Flux Kustomizations have applied. */
  readonly applied = new Set<string>()
  readonly #options: LoadOptions
  readonly #index: ManifestIndex
  readonly #postRenderers: ReadonlySet<string>
  #fluxBuilds = 0

  constructor(options: LoadOptions, postRenderers: ReadonlySet<string>) {
    this.#postRenderers = postRenderers
    this.#options = options
    this.#index = new ManifestIndex(options.diagnostics)
  }

  add(units: readonly Unit[]): void {
    const steps: Step[] = []
    for (const unit of units) {
      unit.included = this.applied.has(unit.path)
      const own = unit.included ? [] : (unit.manifests ?? this.#buildAlone(unit))
      unit.manifests = []
      this.#keep(own, { unit, trail: [] }, steps)
    }
    while (steps.length > 0) {
      // Another Kustomization may yet bring the ConfigMap that holds this one's variables, or its source.
      const scores = steps.map(({ kustomization }) =>
        awaitsSource(kustomization, this.#index, this.#options) ? -Infinity : readiness(kustomization, this.#index),
      )
      for (const step of steps.splice(scores.indexOf(scores.reduce((a, b) => Math.max(a, b))), 1)) {
        this.#options.diagnostics.attempt(() => {
          this.#follow(step, steps)
        })
      }
    }
  }

  #keep(manifests: readonly Manifest[], { unit, trail }: Omit<Step, 'kustomization'>, steps: Step[]): void {
    for (const manifest of manifests) {
      unit.manifests?.push(manifest)
      this.#index.add(manifest)
      if (isFluxKustomization(manifest.object)) steps.push({ kustomization: manifest, unit, trail })
    }
  }

  #buildAlone(unit: Unit): Manifest[] {
    const { diagnostics, namespace } = this.#options
    const recipe = recipeOf(unit)
    const built = diagnostics.attempt(() => this.#build(recipe, unit)) ?? []
    const intended = intendedNamespace(built)
    if (intended === undefined) return built
    if (namespace === undefined) {
      const reason = `built in namespace ${intended}, which it gives to a release's source but not to the release`
      diagnostics.warn(reason, recipe.locate({ field: [] }))
    }
    const value = { ...recipe.value, namespace: namespace ?? intended }
    return diagnostics.attempt(() => build({ ...recipe, value }, unit, this.#options).manifests) ?? []
  }

  #build(recipe: Recipe, unit: Unit): Manifest[] {
    try {
      return build(recipe, unit, this.#options).manifests
    } catch (error) {
      if (!(error instanceof InputError) || !this.#postRenderers.has(recipe.folder)) throw error
      const message = `not judged: Fleet runs this on what a chart renders, and alone it does not build: ${error.reason}`
      this.#options.diagnostics.skip('leftOut', message, recipe.locate({ field: [] }))
      return []
    }
  }

  #follow({ kustomization, unit, trail }: Step, steps: Step[]): void {
    const { diagnostics } = this.#options
    const target = targetOf(kustomization, this.#index, this.#options)
    if (!target) return
    if (trail.includes(target.folder)) return
    if (++this.#fluxBuilds > MAX_FLUX_BUILDS) {
      diagnostics.error(`more than ${MAX_FLUX_BUILDS} Flux Kustomizations; check one cluster at a time`)
      return
    }
    const { manifests, used } = tracedBack(target, this.#options, (options) =>
      buildTarget(kustomization, target, this.#index, options),
    )
    for (const path of used) this.applied.add(path)
    if (trail.length === 0 && used.has(unit.path)) {
      unit.manifests = []
      steps.splice(0, steps.length, ...steps.filter((step) => step.unit !== unit))
    }
    const substituted = postBuild(kustomization, manifests, this.#index, this.#options)
    const labelled = substituted.map((manifest) => withFluxMetadata(manifest, kustomization))
    this.#keep(labelled, { unit, trail: [...trail, target.folder] }, steps)
  }
}

function recipeOf({ path }: Unit): Recipe {
  return { value: { resources: ['.'] }, folder: dirname(path), locate: () => ({ file: displayPath(path) }) }
}

function writtenIn(unit: Unit, diagnostics: Diagnostics): Manifest[] {
  const documents = [...new Staging(recipeOf(unit), unit.boundary, diagnostics).resources.values()].flat()
  return documents.filter(({ value }) => isKubeObject(value)).map((document) => manifestOf(document, unit.scope))
}
