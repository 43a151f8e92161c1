import type { Command } from 'commander'
import type { BootstrapOptions } from '../../bootstrap/bootstrap.ts'
import { DEFAULT_NAMESPACE, parseName } from '../cluster-options.ts'
import { examples, repeated } from '../options.ts'
import { printDiagnostics } from '../output/terminal.ts'

export function register(program: Command): void {
  program
    .command('bootstrap')
    .description('make the manifests to bake into an RKE2 or k3s node image')
    .requiredOption('-p, --policies <path>', 'a file or folder of the policies to bake in (repeatable)', repeated)
    .option('--output-dir <dir>', 'write the files there (default: print them as one stream)')
    .option('--image <reference>', 'the image that the node has preloaded (default: valuesguard:VERSION)')
    .option('-n, --namespace <name>', 'the namespace to run in', parseName, DEFAULT_NAMESPACE)
    .option('-f, --values <file>', 'a file of chart values (repeatable)', repeated)
    .option('--set <key=value>', 'a chart value, as for helm (repeatable)', repeated)
    .addHelpText(
      'after',
      examples(
        'valuesguard bootstrap -p policies/ --image registry.example.com/valuesguard:0.2.0 --output-dir manifests',
        'valuesguard bootstrap -p policies/ --set readSecrets=true > 00-valuesguard.yaml',
      ),
    )
    .action(run)
}

async function run({ outputDir, ...options }: BootstrapOptions & { outputDir?: string }): Promise<void> {
  const { bootstrap, fileText, writeFiles } = await import('../../bootstrap/bootstrap.ts')
  const made = await bootstrap(options)
  if (outputDir === undefined) process.stdout.write(fileText([...made.files.values()].flat(), made.image))
  else {
    writeFiles(made, outputDir)
    process.stderr.write(`Wrote ${made.files.size} files for the server's manifests folder.\n`)
  }
  process.stderr.write(`Preload this image on every server: ${made.image}\n`)
  printDiagnostics(made.warnings)
}
