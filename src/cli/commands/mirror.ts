import type { Command } from 'commander'
import { count, lines, printable } from '../../base/text.ts'
import type * as carry from '../../mirror/carry.ts'
import type { ImageList } from '../../mirror/image-list.ts'
import type { RegistryOptions } from '../../mirror/skopeo.ts'
import { addHelmOptions, addInputOptions, examples, PATHS } from '../options.ts'
import { notJudged, printDiagnostics, say } from '../output/terminal.ts'

export function register(program: Command): void {
  const mirror = program.command('mirror').description('carry images and charts across an air gap, with skopeo')
  addRegistryOptions(addHelmOptions(addInputOptions(mirror.command('save'))))
    .description("copy the releases' images and charts into a folder, as an OCI layout")
    .argument('<path...>', PATHS)
    .requiredOption('--to <folder>', 'the layout; a second run copies only what is missing or new')
    .option('--chart-origins <list>', 'fetch charts only from these origins (default: any that the files name)')
    .option('--chart-credentials <file>', 'logins and CAs for charts, by origin')
    .addHelpText('after', examples('valuesguard mirror save -p policies/ apps/ --to bundle/'))
    .action(save)
  addRegistryOptions(mirror.command('load'))
    .description('push what mirror save copied into the mirror')
    .argument('<folder>', 'the layout')
    .addHelpText('after', examples('valuesguard mirror load bundle/'))
    .action(load)
  addRegistryOptions(addHelmOptions(addInputOptions(mirror.command('verify'))))
    .description('list what the releases need and the mirror lacks')
    .argument('<path...>', PATHS)
    .option('--charts <folder>', "a folder of the releases' charts: render them for an exact list")
    .option('--chart-credentials <file>', 'logins and CAs for charts, by origin')
    .addHelpText('after', examples('valuesguard mirror verify -p policies/ --charts bundle/charts apps/'))
    .action(verify)
}

function addRegistryOptions(command: Command): Command {
  return command
    .option('--authfile <file>', "the registries' logins (default: those of skopeo login or docker login)")
    .option('--cert-dir <folder>', "the registries' CAs as *.crt, and a client certificate as *.cert and *.key")
    .option('--insecure-skip-tls-verify', 'accept any certificate, and plain HTTP')
}

async function save(paths: string[], options: Parameters<typeof carry.saveMirror>[1]): Promise<void> {
  const { saveMirror } = await import('../../mirror/carry.ts')
  const result = await saveMirror(paths, options)
  finish(result, result.copied, `${result.copied.length} saved, ${result.unchanged} already there`)
}

async function load(folder: string, options: RegistryOptions): Promise<void> {
  const { loadMirror } = await import('../../mirror/carry.ts')
  const result = await loadMirror(folder, options)
  finish(result, result.copied, `${result.copied.length} loaded, ${result.unchanged} already there`)
}

async function verify(paths: string[], options: Parameters<typeof carry.verifyMirror>[1]): Promise<void> {
  const { verifyMirror } = await import('../../mirror/carry.ts')
  const result = await verifyMirror(paths, options)
  finish(result, result.missing, `${result.missing.length} missing, ${result.present} in the mirror`)
  process.exitCode ||= Number(result.missing.length > 0)
}

function finish(
  { problems, diagnostics, releases = [] }: Pick<ImageList, 'problems'> & Partial<ImageList>,
  rows: readonly string[],
  summary: string,
): void {
  const inInput = diagnostics?.all ?? []
  const { length: failed } = problems.errors
  printDiagnostics([...inInput, ...problems.all])
  process.stdout.write(lines(rows.map(printable)))
  say(
    [summary, ...(failed > 0 ? [count(failed, 'error')] : []), ...notJudged({ releases, diagnostics: inInput })].join(
      '; ',
    ),
  )
  process.exitCode = diagnostics?.errors.length ? 2 : Number(failed > 0)
}
