// Runs valuesguard as users do: from the sources when the test is, else from the bundle that ships.
import { extname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { packagePath } from '../../src/io/package-root.ts'
import { Process, type Result, type RunOptions } from './process.ts'

export const UNBUNDLED = fileURLToPath(new URL(`../../src/cli/main${extname(import.meta.url)}`, import.meta.url))
export const MAIN = extname(UNBUNDLED) === '.ts' ? UNBUNDLED : packagePath('dist', 'cli', 'main.js')

export interface CliOptions extends RunOptions {
  /** Another program than MAIN, such as UNBUNDLED for a test that changes or watches single modules. */
  main?: string
}

export function startCli(args: readonly string[], options?: CliOptions): Process {
  return new Process(process.execPath, [options?.main ?? MAIN, ...args], options)
}

export function runCli(args: readonly string[], options?: CliOptions): Promise<Result> {
  return startCli(args, options).exited
}

/** The JSON lines that a server has logged so far. */
export function logsOf({ stdout }: { stdout: string }): Record<string, unknown>[] {
  const lines = stdout.split('\n').slice(0, -1)
  return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line) as Record<string, unknown>)
}
