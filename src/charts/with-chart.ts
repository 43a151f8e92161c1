import { InputError, InputErrors } from '../io/input-error.ts'
import { accessing } from '../io/read-file.ts'
import { HelmError, RenderError } from './helm.ts'
import { LocalChart } from './local-chart.ts'

const HINTS: readonly [reason: RegExp, hint: string][] = [
  [/missing in charts\/ directory/, 'Fetch its subcharts first, with helm dependency build.'],
  [/kubeVersion/, 'Name a Kubernetes version that it supports, with --kube-version.'],
  [/library charts are not installable/, 'Name a chart that uses this library.'],
]

/** Runs `use` on a private copy of a chart. What Helm refuses becomes an InputError with its reason and a hint. */
export async function withChart<T>(file: string, hint: string, use: (chart: LocalChart) => T | Promise<T>): Promise<T> {
  let chart: LocalChart | undefined
  try {
    chart = accessing(file, () => new LocalChart(file))
    return await use(chart)
  } catch (error) {
    if (error instanceof HelmError) throw new InputError(error.message, { file })
    if (!(error instanceof RenderError)) throw error
    const reason = `Helm cannot render it: ${error.message.replace(/\s*\n\s*/g, ' ')}`
    const advice = HINTS.find(([pattern]) => pattern.test(reason))?.[1] ?? hint
    throw new InputErrors([new InputError(reason, { file }), new InputError(advice, { file })])
  } finally {
    chart?.close()
  }
}
