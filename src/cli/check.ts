import { jsonText } from '../base/text.ts'
import { exitStatus, findingsOf, identityOf, type Results } from '../check/results.ts'
import { reviewPaths } from '../check/review-paths.ts'
import { InputError } from '../io/input-error.ts'
import type { InputOptions } from './input-options.ts'
import { paintFor, printDiagnostics } from './output/terminal.ts'
import { asText } from './output/text.ts'

export interface CheckOptions extends InputOptions {
  output: 'text' | 'json' | 'sarif' | 'junit' | 'github'
  chart?: string[]
}

export async function check(paths: string[], options: CheckOptions): Promise<number> {
  if (paths.length === 0 && !options.chart) throw new InputError('name a file, a folder, or - for standard input')
  const reviewed = await reviewPaths(paths, options)
  const flagged =
    options.chart &&
    (await (
      await import('../check/unknown-paths.ts')
    ).flagUnknownPaths(options.chart, reviewed.policyFiles, reviewed.diagnostics))
  const results = { releases: reviewed.releases, diagnostics: reviewed.diagnostics.all }
  printDiagnostics(results.diagnostics)
  process.stdout.write(await format(results, options.output))
  if (paths.length === 0 && options.output === 'text' && results.diagnostics.length === 0) {
    process.stdout.write('Every path of the policies is in the chart.\n')
  }
  // With no release to judge, the chart is the whole question.
  return exitStatus(results) || (flagged && paths.length === 0 ? 1 : 0)
}

async function format(results: Results, output: CheckOptions['output']): Promise<string> {
  if (output === 'text') return asText(results, paintFor(process.stdout))
  if (output === 'json') return asJson(results)
  const { asSarif, asJunitReport, asGithub } = await import('./output/ci.ts')
  return { sarif: asSarif, junit: asJunitReport, github: asGithub }[output](results)
}

function asJson({ releases }: Results): string {
  return jsonText({
    releases: releases.map((release) => {
      const { report } = release
      return { ...identityOf(report), allowed: report.allowed, values: report.values(), findings: findingsOf(release) }
    }),
  })
}
