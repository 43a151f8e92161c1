import type { Command } from 'commander'
import { lines } from '../../base/text.ts'
import type { InputOptions } from '../../check/input-options.ts'
import { addChartOptions, addInputOptions, addLiveOptions, examples, PATHS } from '../options.ts'
import { exitStatus, paintFor, printDiagnostics, sayNotJudged } from '../output/terminal.ts'

export function register(program: Command): void {
  addLiveOptions(addChartOptions(addInputOptions(program.command('render'))))
    .description('print the objects in files, with releases as they would be stored')
    .argument('<path...>', PATHS)
    .addHelpText(
      'after',
      examples(
        'valuesguard render -p policies/ release.yaml',
        'valuesguard render -p mirror.yaml apps/ > air-gapped.yaml',
      ),
    )
    .action(run)
}

async function run(paths: string[], options: InputOptions): Promise<void> {
  const { reviewPaths } = await import('../../check/review-paths.ts')
  const { printManifest } = await import('../../repo/print.ts')
  const { releaseRows } = await import('../output/text.ts')
  const { manifests, stored, releases, diagnostics } = await reviewPaths(paths, options, { needsRelease: false })
  if (manifests.length === 0 && diagnostics.errors.length === 0) diagnostics.error('there is no object to print')
  // A generator's controller makes its objects, so they are not for anyone else to apply.
  const written = manifests.filter(({ generatedBy }) => generatedBy === undefined)
  const documents = written.map((manifest) => diagnostics.attempt(() => printManifest(manifest, stored.get(manifest))))
  printDiagnostics(diagnostics.all)
  const paint = paintFor(process.stderr)
  const noteworthy = releases.filter(({ report }) => report.findings.length > 0)
  process.stderr.write(lines(noteworthy.flatMap((release) => releaseRows(release, paint))))
  sayNotJudged({ releases, diagnostics: diagnostics.all })
  // Whoever applies part of a tree may prune the rest.
  if (diagnostics.errors.length === 0) process.stdout.write(documents.join(''))
  process.exitCode = exitStatus({ releases, diagnostics: diagnostics.all })
}
