import type { Command } from 'commander'
import type { ExportOptions } from '../../live/export.ts'
import { addKubeconfigOptions, examples, namespaceName, repeated } from '../options.ts'
import { printDiagnostics } from '../output/terminal.ts'

const HEADING = "# A cluster's policies, for valuesguard's -p. It is no backup: do not apply it to a cluster.\n"

export function register(program: Command): void {
  const command = program
    .command('export')
    .description("print what -p needs to give a cluster's verdict with no access to it")
    .option(
      '-n, --namespace <name>',
      'only what the releases in this namespace need (repeatable; default: all)',
      (name, names?: string[]) => repeated(namespaceName(name), names),
    )
  addKubeconfigOptions(command)
    .addHelpText(
      'after',
      examples(
        'valuesguard export --context production > production.yaml',
        'valuesguard export -n shop | valuesguard check -p - apps/',
      ),
    )
    .action(run)
}

async function run(options: ExportOptions): Promise<void> {
  const { exportCluster } = await import('../../live/export.ts')
  const { printManifest } = await import('../../repo/print.ts')
  const { storedManifest } = await import('../../live/stored-releases.ts')
  const { objects, diagnostics } = await exportCluster(options)
  printDiagnostics(diagnostics.all)
  process.stdout.write(HEADING + objects.map((object) => printManifest(storedManifest(object))).join(''))
  if (diagnostics.errors.length > 0) process.exitCode = 2
}
