// A chart as one controller builds it, ready to be learnt and rendered.
import { availableParallelism } from 'node:os'
import { Slots } from '../../base/slots.ts'
import type { Capabilities, TemplateOptions } from '../../charts/helm.ts'
import { learnChart } from '../../charts/learn/learn-chart.ts'
import { LocalChart } from '../../charts/local-chart.ts'
import type { RenderRequest } from '../../engine/index.ts'
import type { Profile } from '../../policy/kinds.ts'
import { bundledProfiles } from '../../repo/policies.ts'
import { canonicalJson, type ValueMap } from '../../values/value.ts'
import { objectsOf } from './post-render.ts'


const SLOTS = new Slots(Math.min(4, availableParallelism()))

/** Its promises reject with a RenderError when Helm or a post-renderer refuses the values, and else with a HelmError. */
export class ReleaseChart {
  readonly local: LocalChart
  /** Absent until something is learnt. */
  profile: Profile | undefined
  readonly #capabilities: Capabilities
  readonly #renders = new Map<string, Promise<ValueMap[]>>()
  readonly #seeded = new Set<string>()

  constructor(local: LocalChart, capabilities: Capabilities) {
    this.local = local
    this.#capabilities = capabilities
  }

  /** The objects that a release's controller would apply, were these its values. */
  render(request: RenderRequest, values: ValueMap): Promise<ValueMap[]> {
    const options = this.#optionsFor(request)
    const key = JSON.stringify([options, request.postRenderer, request.skipsCrds, values])
    const objects =
      this.#renders.get(key) ??
      SLOTS.run(async () => objectsOf((await this.local.render(values, options)).manifests, request))
    this.#renders.set(key, objects)
    return objects
  }

  /** Adds to the profile what these values show. Values that it has seen cost nothing. */
  async learn(request: RenderRequest, values: readonly ValueMap[]): Promise<void> {
    const fresh = new Map(values.map((seed) => [canonicalJson(seed), seed]))
    for (const key of this.#seeded) fresh.delete(key)
    if (fresh.size === 0) return
    for (const key of fresh.keys()) this.#seeded.add(key)
    const bundled = bundledProfiles(this.local.facts.name)
    const options = { ...this.#optionsFor(request), seeds: [...fresh.values()], known: this.profile, bundled }
    const spec = await SLOTS.run(() => learnChart(this.local, options))
    this.profile = { ...spec, name: `${spec.chart}-learnt` }
  }

  #optionsFor({ releaseName, namespace, kubeVersion, apiVersions }: RenderRequest): TemplateOptions {
    const given = this.#capabilities
    return { releaseName, namespace, kubeVersion: kubeVersion ?? given.kubeVersion, apiVersions: apiVersions ?? given.apiVersions }
  }
}
