import { count, lines, printable } from '../base/text.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { formatPosition } from '../io/input-error.ts'
import { stdinAmong } from '../io/read-file.ts'
import { readTests } from '../testing/read-tests.ts'
import { runTest, type CaseResult } from '../testing/run-test.ts'
import type { InputOptions } from './input-options.ts'
import { asJunit, unreadableInputs } from './output/junit.ts'
import { paintFor, printDiagnostics } from './output/terminal.ts'

export interface TestOptions extends InputOptions {
  output: 'text' | 'junit'
}

export async function test(paths: string[], options: TestOptions): Promise<number> {
  const diagnostics = new Diagnostics()
  const results: CaseResult[] = []
  const stdin = await stdinAmong(paths)
  for (const found of paths.flatMap((path) => readTests(path, diagnostics, stdin))) {
    try {
      results.push(...(await runTest(found, options, diagnostics)))
    } catch (error) {
      diagnostics.keep(error)
    }
  }
  printDiagnostics(diagnostics.all)
  const junit = (): string => asJunit('valuesguard test', [...unreadableInputs(diagnostics.all), ...results])
  process.stdout.write(options.output === 'junit' ? junit() : asText(results))
  if (diagnostics.errors.length > 0) return 2
  return results.some(({ failures }) => failures.length > 0) ? 1 : 0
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
