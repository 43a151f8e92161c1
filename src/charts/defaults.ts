import { withValue } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { HelmError, RenderError } from './helm.ts'
import { withSettings, type Setting } from './learn/probe.ts'
import { withChart } from './with-chart.ts'

export interface ChartDefaults {
  name: string
  values: ValueMap
}

/**
 * The values that a chart's templates see with every subchart on. Where Helm is missing or the chart does not render
 * by itself, they are those of its values.yaml, and a subchart's key may hold anything.
 */
export function readChartDefaults(file: string): Promise<ChartDefaults> {
  return withChart(file, '', async (chart) => {
    const { name, defaults, subcharts } = chart.facts
    const switches = subcharts.flatMap(({ conditions }) => conditions.map((path): Setting => [path, true]))
    try {
      return { name, values: (await chart.render(withSettings({}, switches), {})).values }
    } catch (error) {
      if (!(error instanceof RenderError || error instanceof HelmError)) throw error
      return { name, values: subcharts.reduce((values, { key }) => withValue(values, [key], {}), defaults) }
    }
  })
}
