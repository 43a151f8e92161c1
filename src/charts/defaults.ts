import { InputError } from '../io/input-error.ts'
import { withValue } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { HelmError } from './helm.ts'
import { RenderError } from './learn/probe.ts'
import { LocalChart } from './local-chart.ts'

export interface ChartDefaults {
  name: string
  values: ValueMap
}

/**
 * The values that a chart's templates see with every subchart on. Where Helm is missing or the chart does not render
 * by itself, they are those of its values.yaml, and a subchart's key may hold anything.
 */
export async function readChartDefaults(file: string): Promise<ChartDefaults> {
  const chart = open(file)
  const { name, defaults, subcharts } = chart.facts
  const switches = subcharts.flatMap(({ conditions }) => conditions)
  try {
    const { values } = await chart.render(
      switches.reduce<ValueMap>((on, path) => withValue(on, path, true), {}),
      {},
    )
    return { name, values }
  } catch (error) {
    if (!(error instanceof RenderError || error instanceof HelmError)) throw error
    return { name, values: subcharts.reduce((values, { key }) => withValue(values, [key], {}), defaults) }
  } finally {
    chart.close()
  }
}

function open(file: string): LocalChart {
  try {
    return new LocalChart(file)
  } catch (error) {
    throw error instanceof HelmError ? new InputError(error.message, { file }) : error
  }
}
