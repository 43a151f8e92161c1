// `check --chart`: the paths of the policy files that a chart on disk lacks.
import { readChartShape } from '../charts/read-shape.ts'
import { unknownPaths } from '../charts/unknown-paths.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { parseGlob } from '../policy/glob.ts'
import type { SelectorSpec, ValuesPolicySpec } from '../policy/kinds.ts'
import type { Document } from '../repo/documents.ts'
import type { PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'

/** Warns of each path that a chart lacks, and says whether there was one. */
export async function flagUnknownPaths(
  charts: readonly string[],
  { documents }: PolicyFiles,
  diagnostics: Diagnostics,
): Promise<boolean> {
  let flagged = false
  for (const file of charts) {
    const chart = await readChartShape(file)
    const policies = documents.filter((document) => isPolicyFor(document, chart.name))
    if (policies.length === 0) diagnostics.error(`no ValuesPolicy from -p applies to the chart ${chart.name}`, { file })
    for (const document of policies) {
      for (const { field, message } of unknownPaths(
        (document.value.spec ?? {}) as ValuesPolicySpec,
        chart.shape,
        chart.name,
      )) {
        diagnostics.warn(message, positionOf(document, ['spec', ...field]))
        flagged = true
      }
    }
  }
  return flagged
}

function isPolicyFor({ value }: Document, chart: string): boolean {
  const { match } = (value.spec ?? {}) as { match?: SelectorSpec[] | null }
  const fits = ({ charts }: SelectorSpec): boolean => charts?.some((glob) => parseGlob(glob).test(chart)) ?? true
  return value.kind === 'ValuesPolicy' && (match?.some(fits) ?? true)
}
