import { merge } from '../values/tree.ts'
import { HelmError, RenderError, type Capabilities } from './helm.ts'
import { withSettings, type Setting } from './learn/probe.ts'
import { LocalChart } from './local-chart.ts'
import { shapeOf, SHAPING_FILE, type ChartShape } from './shape.ts'
import { withChart } from './with-chart.ts'

export function readChartShape(file: string): Promise<{ name: string; shape: ChartShape }> {
  return withChart(file, '', async (chart) => ({ name: chart.facts.name, shape: await shapeOfChart(chart) }))
}

/** Where Helm is at hand and the chart renders by itself, this includes the defaults that its templates add. */
export async function shapeOfChart(chart: LocalChart, capabilities: Capabilities = {}): Promise<ChartShape> {
  const shape = shapeOf(chart.files(SHAPING_FILE))
  const switches = chart.facts.subcharts.flatMap(({ conditions }) => conditions.map((path): Setting => [path, true]))
  try {
    shape.values = merge(shape.values, (await chart.render(withSettings({}, switches), capabilities)).values)
  } catch (error) {
    if (!(error instanceof RenderError || error instanceof HelmError)) throw error
  }
  return shape
}
