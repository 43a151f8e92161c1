// Runs valuesguard as users do: from the sources when the test is, else from the build that holds the test.
import { extname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { packagePath } from '../../src/io/package-root.ts'
import { Process, type Result, type RunOptions } from './process.ts'

export let MAIN = fileURLToPath(new URL(`../../src/cli/main${extname(import.meta.url)}`, import.meta.url))

/** Benchmarks measure what is shipped. */
export function useBundle(): void {
  MAIN = packagePath('dist', 'cli', 'main.js')
}

export function startCli(args: readonly string[], options?: RunOptions): Process {
  return new Process(process.execPath, [MAIN, ...args], options)
}

export function runCli(args: readonly string[], options?: RunOptions): Promise<Result> {
  return startCli(args, options).exited
}

/** The JSON lines that a server has logged so far. */
export function logsOf({ stdout }: { stdout: string }): Record<string, unknown>[] {
  const lines = stdout.split('\n').slice(0, -1)
  return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line) as Record<string, unknown>)
}
