import { merge } from '../values/tree.ts'
import { HelmError, RenderError } from './helm.ts'
import { withSettings, type Setting } from './learn/probe.ts'
import { shapeOf, SHAPING_FILE, type ChartShape } from './shape.ts'
import { withChart } from './with-chart.ts'

/** Where Helm is at hand and the chart renders by itself, this includes the defaults that its templates add. */
export function readChartShape(file: string): Promise<{ name: string; shape: ChartShape }> {
  return withChart(file, '', async (chart) => {
    const { name, subcharts } = chart.facts
    const shape = shapeOf(chart.files(SHAPING_FILE))
    const switches = subcharts.flatMap(({ conditions }) => conditions.map((path): Setting => [path, true]))
    try {
      shape.values = merge(shape.values, (await chart.render(withSettings({}, switches), {})).values)
    } catch (error) {
      if (!(error instanceof RenderError || error instanceof HelmError)) throw error
    }
    return { name, shape }
  })
}
