// Builds the kustomizations among the inputs and follows Flux Kustomizations, so that each file counts once.
import { dirname, resolve } from 'node:path'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { withProgress, type ReportProgress } from '../io/progress.ts'
import { displayPath } from '../io/read-file.ts'
import { isKubeObject } from '../kube/object.ts'
import { postRendererFolders } from './fleet/post-renderers.ts'
import { buildTarget, ignoredBy, withFluxMetadata } from './flux/kustomization.ts'
import { postBuild, readiness } from './flux/post-build.ts'
import { awaitsSource, foldersOf, isFluxKustomization, targetOf, tracedBack, type Target } from './flux/target.ts'
import { headStart, type Started } from './head-start.ts'
import { build, intendedNamespace, type Build } from './kustomize/build.ts'
import { PARALLEL_RUNS } from './kustomize/run.ts'
import { Staging, type Recipe } from './kustomize/staging.ts'
import { ManifestIndex } from './manifest-index.ts'
import { manifestOf, type Manifest } from './manifests.ts'
import { nearestAbove } from './repositories.ts'
import type { LoadOptions, Unit } from './units.ts'

interface Step {
  kustomization: Manifest
  unit: Unit
  /** The folders that led here. */
  trail: readonly string[]
  /** Its latest build, with what that took from the other objects. */
  started?: { premise: string; result: Started<Build> }
}

const MAX_FLUX_BUILDS = 5000
/** How many builds are begun before their turn, so that kustomize has work while a result is read. */
const LOOKAHEAD = 3 * PARALLEL_RUNS

/**
 * Fills in `manifests`, and returns the real paths of the files that Flux Kustomizations apply. Such a unit counts only
 * as Flux builds it.
 */
export async function buildUnits(units: readonly Unit[], options: LoadOptions): Promise<ReadonlySet<string>> {
  const leads = await foldersAppliedBy(units, options)
  const folders = new Set([...leads.values()].flat())
  const isApplied = ({ path }: Unit, by = folders): boolean =>
    nearestAbove(resolve(path), (one) => by.has(one)) !== undefined
  // The Kustomization that bootstraps a cluster applies the folder that it is in.
  const rank = (unit: Unit): number => (isApplied(unit, new Set(leads.get(unit))) ? 0 : leads.get(unit)?.length ? 1 : 2)
  const applied = units.filter((unit) => isApplied(unit)).sort((a, b) => rank(a) - rank(b))
  return withProgress('Building kustomizations', async (report) => {
    const builder = new Builder(options, postRendererFolders(units), report)
    await builder.add(units.filter((unit) => !isApplied(unit)))
    for (const unit of applied) await builder.add([unit])
    return builder.applied
  })
}

/** What each unit's Flux Kustomizations point at as they are written, which is enough to tell what to build first. */
async function foldersAppliedBy(units: readonly Unit[], options: LoadOptions): Promise<Map<Unit, string[]>> {
  const diagnostics = new Diagnostics()
  const written: Manifest[][] = []
  for (const unit of units)
    written.push(unit.manifests ?? (await diagnostics.settle(writtenIn(unit, diagnostics))) ?? [])
  const index = new ManifestIndex(diagnostics, written.flat())
  const folders = (manifest: Manifest): string[] => {
    if (!isFluxKustomization(manifest.object)) return []
    const target = diagnostics.attempt(() => targetOf(manifest, index, { ...options, diagnostics }))
    return target ? foldersOf(target) : []
  }
  return new Map(units.map((unit, i) => [unit, written[i]?.flatMap(folders) ?? []]))
}

/** Results are used one at a time and in a fixed order, since each may bring what the next one refers to. */
class Builder {
  /** The files that Flux Kustomizations have applied. */
  readonly applied = new Set<string>()
  readonly #options: LoadOptions
  readonly #index: ManifestIndex
  /** The same objects, for guesses that must not warn. */
  readonly #quietIndex = new ManifestIndex(new Diagnostics())
  readonly #postRenderers: ReadonlySet<string>
  readonly #report: ReportProgress
  #fluxBuilds = 0
  #done = 0

  constructor(options: LoadOptions, postRenderers: ReadonlySet<string>, report: ReportProgress) {
    this.#postRenderers = postRenderers
    this.#options = options
    this.#report = report
    this.#index = new ManifestIndex(options.diagnostics)
  }

  async add(units: readonly Unit[]): Promise<void> {
    const steps: Step[] = []
    for (const unit of units) unit.included = this.applied.has(unit.path)
    const waiting = units.filter(({ included, manifests }) => !included && !manifests)
    const started: Started<Manifest[]>[] = []
    for (const unit of units) {
      for (const next of waiting.splice(0, LOOKAHEAD - started.length))
        started.push(headStart(this.#options, (options) => this.#buildAlone(next, options)))
      const result = unit.included || unit.manifests ? undefined : started.shift()
      if (result) this.#count(1 + started.length + waiting.length + steps.length)
      const own = unit.included ? [] : (unit.manifests ?? (await result?.()) ?? [])
      unit.manifests = []
      this.#keep(own, { unit, trail: [] }, steps)
    }
    while (steps.length > 0) {
      this.#count(steps.length)
      const ready = this.#readiestFirst(steps).slice(0, LOOKAHEAD)
      for (const step of ready.filter(({ started }) => !started)) this.#guess(step)
      for (const step of ready.slice(0, 1)) {
        steps.splice(steps.indexOf(step), 1)
        await this.#options.diagnostics.settle(this.#follow(step, steps))
      }
    }
  }

  #count(left: number): void {
    this.#report({ count: { done: this.#done, total: this.#done + left } })
    this.#done++
  }

  /** Another Kustomization may yet bring the ConfigMap that holds one's variables, or its source. */
  #readiestFirst(steps: readonly Step[]): Step[] {
    const score = ({ kustomization }: Step): number =>
      awaitsSource(kustomization, this.#index, this.#options) ? -Infinity : readiness(kustomization, this.#index)
    return steps
      .map((step) => ({ step, score: score(step) }))
      .sort((a, b) => (a.score === b.score ? 0 : b.score - a.score))
      .map(({ step }) => step)
  }

  /** Begins a step's build on what is known so far. */
  #guess(step: Step): void {
    const diagnostics = new Diagnostics()
    const options = { ...this.#options, diagnostics }
    const target = diagnostics.attempt(() => targetOf(step.kustomization, this.#quietIndex, options))
    if (target && !step.trail.includes(target.folder) && this.#fluxBuilds < MAX_FLUX_BUILDS)
      this.#start(step, target, this.#quietIndex)
  }

  /** A build that was begun earlier serves, unless its source has turned out to be another. */
  #start(step: Step, target: Target, index: ManifestIndex): Started<Build> {
    const { kustomization, started } = step
    const ignored = ignoredBy(kustomization, index)
    const premise = JSON.stringify([target.root, target.folder, ignored])
    if (started?.premise === premise) return started.result
    const result = headStart(this.#options, (own) =>
      tracedBack(target, own, (options) => buildTarget(kustomization, target, ignored, options)),
    )
    step.started = { premise, result }
    return result
  }

  #keep(manifests: readonly Manifest[], { unit, trail }: Pick<Step, 'unit' | 'trail'>, steps: Step[]): void {
    for (const manifest of manifests) {
      unit.manifests?.push(manifest)
      this.#index.add(manifest)
      this.#quietIndex.add(manifest)
      if (isFluxKustomization(manifest.object)) steps.push({ kustomization: manifest, unit, trail })
    }
  }

  async #buildAlone(unit: Unit, options: LoadOptions): Promise<Manifest[]> {
    const { diagnostics, namespace } = options
    const recipe = recipeOf(unit)
    const built = (await diagnostics.settle(this.#build(recipe, unit, options))) ?? []
    const intended = intendedNamespace(built)
    if (intended === undefined) return built
    if (namespace === undefined) {
      const reason = `built in namespace ${intended}, which it gives to a release's source but not to the release`
      diagnostics.warn(reason, recipe.locate({ field: [] }))
    }
    const value = { ...recipe.value, namespace: namespace ?? intended }
    return (await diagnostics.settle(build({ ...recipe, value }, unit, options)))?.manifests ?? []
  }

  async #build(recipe: Recipe, unit: Unit, options: LoadOptions): Promise<Manifest[]> {
    try {
      return (await build(recipe, unit, options)).manifests
    } catch (error) {
      if (!(error instanceof InputError) || !this.#postRenderers.has(recipe.folder)) throw error
      const message = `not judged: Fleet runs this on what a chart renders, and alone it does not build: ${error.reason}`
      options.diagnostics.skip('leftOut', message, recipe.locate({ field: [] }))
      return []
    }
  }

  async #follow(step: Step, steps: Step[]): Promise<void> {
    const { kustomization, unit, trail } = step
    const { diagnostics } = this.#options
    const target = targetOf(kustomization, this.#index, this.#options)
    if (!target) return
    if (trail.includes(target.folder)) return
    if (++this.#fluxBuilds > MAX_FLUX_BUILDS) {
      diagnostics.error(`more than ${MAX_FLUX_BUILDS} Flux Kustomizations; check one cluster at a time`)
      return
    }
    const { manifests, used } = await this.#start(step, target, this.#index)()
    for (const path of used) this.applied.add(path)
    if (trail.length === 0 && used.has(unit.path)) {
      unit.manifests = []
      steps.splice(0, steps.length, ...steps.filter((other) => other.unit !== unit))
    }
    const substituted = postBuild(kustomization, manifests, this.#index, this.#options)
    const labelled = substituted.map((manifest) => withFluxMetadata(manifest, kustomization))
    this.#keep(labelled, { unit, trail: [...trail, target.folder] }, steps)
  }
}

function recipeOf({ path }: Unit): Recipe {
  return { value: { resources: ['.'] }, folder: dirname(path), locate: () => ({ file: displayPath(path) }) }
}

async function writtenIn(unit: Unit, diagnostics: Diagnostics): Promise<Manifest[]> {
  const { resources } = await Staging.of(recipeOf(unit), unit.boundary, diagnostics)
  const documents = [...resources.values()].flat()
  return documents.filter(({ value }) => isKubeObject(value)).map((document) => manifestOf(document, unit.scope))
}
