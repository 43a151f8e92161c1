// Takes jobs on a Unix socket. It never looks inside one, so no chart can stall it.
import { fastify, type FastifyInstance } from 'fastify'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { lstatSync, mkdirSync, rmSync } from 'node:fs'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Logger } from 'pino'
import { messageOf } from '../../base/errors.ts'
import { Slots } from '../../base/slots.ts'
import { InputError } from '../../io/input-error.ts'
import { JOBS_PATH, MAX_MESSAGE_MIB, type Answer } from './protocol.ts'
import { runJob, type JobSettings } from './run-job.ts'

const JOBS_AT_ONCE = 3

export interface RendererOptions extends Omit<JobSettings, 'scratch'> {
  socket: string
  log: Logger
}

/** Serves until SIGTERM or SIGINT. */
export async function runRenderer({ socket, log, ...times }: RendererOptions): Promise<void> {
  const signalled = Promise.race(['SIGTERM', 'SIGINT'].map((signal) => once(process, signal)))
  // Named after the socket, so that a renderer clears up after the one that it replaces.
  const id = createHash('sha256').update(resolve(socket)).digest('hex').slice(0, 16)
  const scratch = join(tmpdir(), `valuesguard-renderer-${id}`)
  const running = new Set<Promise<string>>()
  const app = createServer({ ...times, scratch }, running, log)
  try {
    await freeSocket(socket)
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 })
    mkdirSync(scratch, { mode: 0o700 })
    await app.listen({ path: socket })
  } catch (error) {
    throw new InputError(`Cannot listen on ${socket}: ${messageOf(error)}`)
  }
  log.info({ socket }, 'listening')
  await signalled
  await app.close()
  await Promise.allSettled(running)
  rmSync(scratch, { recursive: true, force: true })
}

function createServer(settings: JobSettings, running: Set<Promise<string>>, log: Logger): FastifyInstance {
  const slots = new Slots(JOBS_AT_ONCE)
  const app = fastify({ bodyLimit: MAX_MESSAGE_MIB * 2 ** 20, forceCloseConnections: true })
  app.post<{ Body: string }>(JOBS_PATH, async ({ body }, reply) => {
    const caller = new AbortController()
    reply.raw.on('close', () => {
      caller.abort()
    })
    const job = slots.run(() => {
      caller.signal.throwIfAborted()
      return runJob(body, settings, caller.signal)
    })
    running.add(job)
    reply.type('application/json')
    try {
      return await job
    } catch (error) {
      if (!caller.signal.aborted) log.warn({ reason: messageOf(error) }, 'a job gave no answer')
      return { error: messageOf(error) } satisfies Answer
    } finally {
      running.delete(job)
    }
  })
  return app
}

/** A renderer that was killed leaves its socket behind. */
async function freeSocket(path: string): Promise<void> {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  if (!stats) return
  if (!stats.isSocket()) throw new Error('it exists, and is not a socket')
  const probe = connect(path)
  const [connection] = await Promise.allSettled([once(probe, 'connect')])
  probe.destroy()
  if (connection.status === 'fulfilled') throw new Error('another process listens there')
  rmSync(path)
}
