// Gives a job a process group and a folder of its own, and leaves nothing of either behind.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { extname, join } from 'node:path'
import type { HelmLimits } from '../helm.ts'

const PROGRAM = new URL(`job${extname(import.meta.url)}`, import.meta.url)
const HEAP_MIB = 512
const OUTPUT_MIB = 64

export interface Assignment {
  /** A job's JSON. */
  body: string
  limits: HelmLimits
}

export interface JobSettings {
  scratch: string
  helmSeconds: number
  jobSeconds: number
}

/** Resolves to an answer's JSON, and rejects if the job's process gives none. */
export async function runJob(body: string, settings: JobSettings, cancelled: AbortSignal): Promise<string> {
  const folder = await mkdtemp(join(settings.scratch, 'job-'))
  const child = fork(PROGRAM, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, TMPDIR: folder },
    execArgv: [`--max-old-space-size=${HEAP_MIB}`],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
    detached: true,
  })
  const exited = once(child, 'exit')
  const late = AbortSignal.timeout(settings.jobSeconds * 1000)
  try {
    const limits = { seconds: settings.helmSeconds, outputMiB: OUTPUT_MIB, schemas: false }
    child.send({ body, limits } satisfies Assignment, () => undefined)
    const answered = once(child, 'message', { signal: AbortSignal.any([cancelled, late]) })
    const [answer] = (await Promise.race([answered, exited])) as unknown[]
    if (typeof answer === 'string') return answer
    throw new Error('the process that read the chart ended, as it does when memory runs out')
  } catch (error) {
    throw late.aborted ? new Error(`the chart took more than ${settings.jobSeconds} seconds`) : error
  } finally {
    killGroup(child.pid)
    await Promise.allSettled([exited])
    await rm(folder, { recursive: true, force: true, maxRetries: 3 })
  }
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader !== undefined) process.kill(-leader, 'SIGKILL')
  } catch {
    // All its processes have ended already.
  }
}
