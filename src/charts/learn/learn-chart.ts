// Learns a chart for the releases that install it, with no person to choose its values.
import type { ChartProfileSpec, Profile } from '../../policy/kinds.ts'
import type { ValueMap } from '../../values/value.ts'
import type { TemplateOptions } from '../helm.ts'
import type { LocalChart } from '../local-chart.ts'
import { ChartText } from './chart-text.ts'
import { learnProfile } from './learn.ts'

export interface LearnOptions extends TemplateOptions {
  /** The values of releases of the chart. The profile holds their paths, and nothing else of them. */
  seeds: readonly ValueMap[]
  /** What was learnt of this chart for other releases. One of another version is ignored. */
  known?: ChartProfileSpec
  /** The result takes their place, so it keeps what only they know. */
  bundled?: readonly Profile[]
}

/** Rejects with a RenderError if the chart renders neither by itself nor with any of the seeds. */
export function learnChart(
  chart: LocalChart,
  { seeds, known, bundled, schema, ...options }: LearnOptions,
): Promise<ChartProfileSpec> {
  return learnProfile({
    chart: chart.facts,
    text: new ChartText(chart),
    from: { releases: seeds },
    known: known?.learnedFrom === chart.facts.version ? known : undefined,
    bundled,
    wildcards: [],
    unless: [],
    render: (values, settings) => chart.render(values, { ...options, schema: schema && settings?.schema }),
    onStep: () => undefined,
  })
}
