// Child processes that never outlive the test.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { eventually } from './eventually.ts'
import './tools.ts'

export interface RunOptions {
  input?: string | Buffer
  cwd?: string
  /** Added to the test's own environment. */
  env?: Record<string, string | undefined>
}

export interface Result {
  /** Null when a signal ended it. */
  status: number | null
  stdout: string
  stderr: string
}

export class Process {
  readonly exited: Promise<Result>
  stdout = ''
  stderr = ''
  readonly #child: ChildProcessWithoutNullStreams

  constructor(command: string, args: readonly string[], { input, cwd, env }: RunOptions = {}) {
    // Nothing reaches the developer's own cluster, and tap's loaders stay out of the child.
    const isolated = { KUBECONFIG: '/dev/null/no-kubeconfig', NODE_OPTIONS: undefined }
    const child = (this.#child = spawn(command, args, { cwd, env: { ...process.env, ...isolated, ...env } }))
    child.stdout.setEncoding('utf8').on('data', (text: string) => (this.stdout += text))
    child.stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr += text))
    child.stdin.on('error', () => undefined).end(input)
    // The pipe closes however the test ends, even on SIGKILL.
    const watchdog = spawn('sh', ['-c', `read -r _ || kill -KILL ${child.pid ?? ''}`], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    })
    watchdog.stdin.on('error', () => undefined)
    this.exited = once(child, 'close')
      .then(() => ({ status: child.exitCode, stdout: this.stdout, stderr: this.stderr }))
      .finally(() => watchdog.stdin.end('\n'))
  }

  get pid(): number | undefined {
    return this.#child.pid
  }

  get running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null
  }

  /** As `eventually`, but it fails at once, with the output, if the process ends first. */
  async until<T>(what: string, probe: () => T | Promise<T>, seconds?: number): Promise<NonNullable<T>> {
    const { value } = await eventually(
      what,
      async () => {
        const value = this.running ? await probe() : undefined
        return (Boolean(value) || !this.running) && { value }
      },
      seconds,
    )
    if (value) return value
    const { stdout, stderr } = await this.exited
    throw new Error(`The process ended before ${what}:\n${(stdout + stderr).slice(-4000)}`)
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal)
  }

  stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<Result> {
    this.signal(signal)
    return this.exited
  }
}

/** Runs a program to its end. A status other than 0 is a result, not an error. */
export function run(command: string, args: readonly string[], options?: RunOptions): Promise<Result> {
  return new Process(command, args, options).exited
}

/** The output of a run that must have succeeded. */
export function succeeded({ status, stdout, stderr }: Result): string {
  if (status !== 0) throw new Error(`Exit status ${String(status)}: ${stderr || stdout}`)
  return stdout
}
