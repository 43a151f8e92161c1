import type { Command } from 'commander'
import { count, lines, printable } from '../../base/text.ts'
import type { InputOptions } from '../../check/input-options.ts'
import { Diagnostics } from '../../io/diagnostics.ts'
import { formatPosition } from '../../io/input-error.ts'
import type { CaseResult } from '../../testing/run-test.ts'
import { addChartOptions, addInputOptions, examples, outputOption } from '../options.ts'
import { paintFor, printDiagnostics } from '../output/terminal.ts'

export function register(program: Command): void {
  addChartOptions(addInputOptions(program.command('test')))
    .description('run the unit tests of policies')
    .argument('<path...>', 'ValuesTest files, or folders that hold them')
    .addOption(outputOption('text', 'junit'))
    .addHelpText('after', examples('valuesguard test policies/', 'valuesguard test -o junit policies/ > report.xml'))
    .action(run)
}

async function run(paths: string[], options: InputOptions & { output: 'text' | 'junit' }): Promise<void> {
  const { stdinAmong } = await import('../../io/read-file.ts')
  const { readTests } = await import('../../testing/read-tests.ts')
  const { runTest } = await import('../../testing/run-test.ts')
  const { asJunit, unreadableInputs } = await import('../output/junit.ts')
  const diagnostics = new Diagnostics()
  const results: CaseResult[] = []
  const stdin = await stdinAmong(paths)
  const { withShelf } = await import('../../check/charts/chart-shelf.ts')
  await withShelf(options, diagnostics, async (shelf) => {
    for (const found of paths.flatMap((path) => readTests(path, diagnostics, stdin))) {
      try {
        results.push(...(await runTest(found, options, diagnostics, shelf)))
      } catch (error) {
        diagnostics.keep(error)
      }
    }
  })
  printDiagnostics(diagnostics.all)
  const junit = (): string => asJunit('valuesguard test', [...unreadableInputs(diagnostics.all), ...results])
  process.stdout.write(options.output === 'junit' ? junit() : asText(results))
  process.exitCode = diagnostics.errors.length > 0 ? 2 : Number(results.some(({ failures }) => failures.length > 0))
}

function asText(results: readonly CaseResult[]): string {
  if (results.length === 0) return ''
  const paint = paintFor(process.stdout)
  const failed = results.filter(({ failures }) => failures.length > 0).length
  const rows = results.flatMap(({ group, name, position, failures }) => {
    const title = printable(`${group}: ${name}`)
    if (failures.length === 0) return `${paint('green', 'pass')} ${title}`
    const heading = `${paint('red', 'FAIL')} ${title} ${paint('dim', printable(`(${formatPosition(position)})`))}`
    return [heading, ...failures.map((row) => `  ${printable(row)}`)]
  })
  return lines([...rows, '', `${count(results.length, 'case')}: ${results.length - failed} passed, ${failed} failed`])
}
