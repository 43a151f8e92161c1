// The sets of values under which a chart is traced.
import { pathKey } from '../../images/named-image.ts'
import { isImage } from '../../images/rendered.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { RenderError } from '../helm.ts'
import { blankKeys, filledKeys, switchesAbove, withoutNames } from './candidates.ts'
import { renderMost, withSettings, type Markers, type Render, type Setting } from './probe.ts'
import { traceDefaults, type Scenario, type Trace } from './trace.ts'

const MAX_SWITCH_ROUNDS = 2

/**
 * The chart by itself, then as each release has it. A release's own image names hide the chart's, so it is rendered
 * without them first. A scenario that fails, or shows no new image, is left out.
 */
export async function scenariosOf(releases: readonly ValueMap[], render: Render): Promise<Scenario[]> {
  const all = [{}, ...releases.map(withoutNames), ...releases]
  const scenarios: Scenario[] = []
  const seen = new Set<string>()
  let refusal: RenderError | undefined
  for (const values of new Map(all.map((one) => [JSON.stringify(one), one])).values()) {
    try {
      const rendering = await render(values, { schema: true })
      const before = seen.size
      for (const [place, word] of rendering.words) if (isImage(word)) seen.add(`${place} ${word.text}`)
      const isFirst = scenarios.length === 0
      if (isFirst || seen.size > before) scenarios.push({ values, rendering, optional: !isFirst })
    } catch (error) {
      if (!(error instanceof RenderError)) throw error
      refusal = error
    }
  }
  if (refusal && scenarios.length === 0) throw refusal
  return scenarios
}

/** Turns on the subcharts, and the features whose image keys no render has reached. Gives the further traces. */
export async function traceOptions(
  first: Trace,
  { chart, onStep }: { chart: ChartFacts; onStep: (step: string) => void },
  render: Render,
  markers: Markers,
): Promise<Trace[]> {
  const traces = [first]
  const tried = new Set<string>()
  for (let round = 0, last = first; round < MAX_SWITCH_ROUNDS; round++) {
    const { values, rendering } = last
    const spans = traces.flatMap(({ formulas }) => [...formulas.values()].flatMap((formula) => formula.spans))
    const reached = new Set(spans.map(({ path = [] }) => pathKey(path)))
    const keys = [...filledKeys(rendering.values, []).map(({ path }) => path), ...blankKeys(rendering.values)]
    const conditions = chart.subcharts
      .flatMap(({ conditions }) => conditions)
      .filter((path) => getAt(rendering.values, path) === false)
    const off = [
      ...conditions,
      ...switchesAbove(
        rendering.values,
        keys.filter((path) => !reached.has(pathKey(path))),
      ),
    ]
    const settings = off
      .filter((path) => tried.size < tried.add(pathKey(path)).size)
      .map((path): Setting => [path, true])
    if (settings.length > 0) onStep(`turning on ${settings.length} optional features`)
    const on = await renderMost(settings, (chosen) => render(withSettings(values, chosen)))
    if (!on.rendering) break
    const scenario = { values: withSettings(values, on.accepted), rendering: on.rendering, optional: true }
    traces.push((last = await traceDefaults(scenario, render, markers)))
  }
  return traces.slice(1)
}

export interface ChartFacts {
  name: string
  version: string
  /** The chart's own values.yaml. */
  defaults: ValueMap
  /** `key` is where the subchart's values go; `conditions` turn it on. */
  subcharts: readonly { key: string; conditions: readonly Path[] }[]
}
