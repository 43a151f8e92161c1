// Finds the profile that fits an archive, and learns a new one when none does.
import { once } from '../../src/base/once.ts'
import { ChartText } from '../../src/charts/learn/chart-text.ts'
import { learnProfile } from '../../src/charts/learn/learn.ts'
import type { RenderChart } from '../../src/charts/learn/probe.ts'
import { withChart } from '../../src/charts/with-chart.ts'
import { InputError } from '../../src/io/input-error.ts'
import type { ChartProfileSpec } from '../../src/policy/kinds.ts'
import { parsePattern } from '../../src/values/pattern.ts'
import { compareVersions } from './ranges.ts'
import type { Source } from './sources.ts'
import { faultsOf, type Trial } from './verify.ts'

const KUBE_VERSION = '1.34.0'
const HINT = 'If it needs some values to render, add them to scripts/profiles.yaml.'

export interface Refreshed {
  profiles: ChartProfileSpec[]
  verified: boolean
  /** What happened, for the log. */
  outcome: string
}

/** Throws an InputError when Helm cannot render the archive. */
export function refresh(archive: string, source: Source, known: readonly ChartProfileSpec[]): Promise<Refreshed> {
  return withChart(archive, HINT, async (chart) => {
    const { name, version, defaults } = chart.facts
    if (name !== source.chart) throw new InputError(`holds the chart ${name}, not ${source.chart}`, { file: archive })
    const { seed, unless } = source
    const render: RenderChart = (values, settings) => chart.render(values, { kubeVersion: KUBE_VERSION, ...settings })
    const trial: Trial = { version, defaults, seed, render, bare: once(() => render(seed, { schema: true })) }
    const profiles = known.map((spec) => ({ ...spec, verifiedOn: spec.verifiedOn?.filter((one) => one !== version) }))
    const verifiedWith = (spec: ChartProfileSpec): ChartProfileSpec => ({
      ...spec,
      verifiedOn: [...(spec.verifiedOn ?? []), version],
    })

    let reason: string | undefined
    for (const spec of inOrderOfTrial(profiles, version)) {
      const faults = await faultsOf(spec, trial)
      if (faults.length === 0) {
        const outcome = `fits the profile learnt from ${spec.learnedFrom ?? ''}`
        return { profiles: profiles.map((one) => (one === spec ? verifiedWith(one) : one)), verified: true, outcome }
      }
      reason = summary(faults)
      if (spec.learnedFrom === version)
        return { profiles, verified: false, outcome: `its own profile fails: ${reason}` }
    }

    const wildcards = source.wildcards.map(parsePattern)
    const found = await learnProfile({
      chart: chart.facts,
      text: new ChartText(chart),
      from: { seed },
      wildcards,
      unless,
      render,
      onStep: () => undefined,
    })
    const learnt = { ...found, images: [...(found.images ?? []), ...source.images] }
    const faults = await faultsOf(learnt, trial)
    if (faults.length > 0) return { profiles, verified: false, outcome: `a new profile fails too: ${summary(faults)}` }
    const outcome = `got a new profile, since ${reason ?? 'the chart had none'}`
    return { profiles: [...profiles, verifiedWith(learnt)], verified: true, outcome }
  })
}

/**
 * The first profile keeps every version that it fits, so that running releases keep their values. After it come the
 * version's own profile and that of the next newer version, or the newest.
 */
function inOrderOfTrial(profiles: readonly ChartProfileSpec[], version: string): ChartProfileSpec[] {
  const tried = profiles
    .flatMap((spec) => (spec.verifiedOn ?? []).map((at) => ({ spec, at })))
    .sort((a, b) => compareVersions(a.at, b.at))
  const next = tried.findIndex(({ at }) => compareVersions(at, version) > 0)
  const neighbours = next < 0 ? tried.slice(-1) : tried.slice(Math.max(0, next - 1), next + 1).reverse()
  const own = profiles.filter(({ learnedFrom }) => learnedFrom === version)
  return [...new Set(own.length > 0 ? own : [...profiles.slice(0, 1), ...neighbours.map(({ spec }) => spec)])]
}

function summary(faults: readonly string[]): string {
  const [first = '', ...others] = new Set(faults)
  return first.replace(/\s*\n\s*/g, ' ') + (others.length > 0 ? ` (and ${others.length} more)` : '')
}
