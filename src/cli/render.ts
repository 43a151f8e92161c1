import { lines } from '../base/text.ts'
import { exitStatus } from '../check/results.ts'
import { reviewPaths } from '../check/review-paths.ts'
import { printManifest } from '../repo/print.ts'
import type { InputOptions } from './input-options.ts'
import { paintFor, printDiagnostics } from './output/terminal.ts'
import { releaseRows } from './output/text.ts'

export async function render(paths: string[], options: InputOptions): Promise<number> {
  const { manifests, stored, releases, diagnostics } = await reviewPaths(paths, options, { needsRelease: false })
  if (manifests.length === 0 && diagnostics.errors.length === 0) diagnostics.error('there is no object to print')
  const documents = manifests.map((manifest) =>
    diagnostics.attempt(() => printManifest(manifest, stored.get(manifest))),
  )
  printDiagnostics(diagnostics.all)
  const paint = paintFor(process.stderr)
  const noteworthy = releases.filter(({ report }) => report.findings.length > 0)
  process.stderr.write(lines(noteworthy.flatMap((release) => releaseRows(release, paint))))
  // Whoever applies part of a tree may prune the rest.
  if (diagnostics.errors.length === 0) process.stdout.write(documents.join(''))
  return exitStatus({ releases, diagnostics: diagnostics.all })
}
