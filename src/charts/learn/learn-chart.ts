import type { ChartProfileSpec } from '../../policy/kinds.ts'
import type { ValueMap } from '../../values/value.ts'
import type { TemplateOptions } from '../helm.ts'
import type { LocalChart } from '../local-chart.ts'
import { learnProfile } from './learn.ts'

export interface LearnOptions extends TemplateOptions {
  seeds: readonly ValueMap[]
  known?: ChartProfileSpec
}

export function learnChart(chart: LocalChart, { seeds, ...options }: LearnOptions): Promise<ChartProfileSpec> {
  return learnProfile({
    chart: chart.facts,
    seed: seeds[0] ?? {},
    wildcards: [],
    unless: [],
    render: (values, settings) => chart.render(values, { ...options, ...settings }),
    onStep: () => undefined,
  })
}
