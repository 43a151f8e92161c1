// The controller's side of the renderer. The renderer runs tenants' code, so its answers are checked like any input.
import { once } from 'node:events'
import { request, type IncomingMessage } from 'node:http'
import { connect, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../base/errors.ts'
import type { Pulled } from '../../images/copy-list.ts'
import { whileAnswering, type Heartbeat } from '../../io/while-answering.ts'
import { API_VERSION, type ChartProfileSpec } from '../../policy/kinds.ts'
import { describeError, parseResource } from '../../policy/parse.ts'
import { textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import { isMap, parseJson, type Value, type ValueMap } from '../../values/value.ts'
import type { TemplateOptions } from '../helm.ts'
import type { LearnOptions } from '../learn/learn-chart.ts'
import type { ChartShape } from '../shape.ts'
import { JOBS_PATH, MAX_ARCHIVE_MIB, MAX_MESSAGE_MIB, type Job, type Task } from './protocol.ts'

/** Long enough for the kubelet to start a container again. */
const WAIT_SECONDS = 15
const RETRY_MS = 100
const HEARTBEAT_MS = 10_000
const MAX_REASON_LENGTH = 1000

/** The chart could not be rendered, or the renderer did not answer. The message is one short line. */
export class RendererError extends Error {
  constructor(reason: string) {
    const line = reason.slice(0, MAX_REASON_LENGTH).replace(/[\s\p{Cc}]+/gu, ' ')
    super(reason.length > MAX_REASON_LENGTH ? `${line}…` : line)
  }
}

/** Give it no value of a Secret. An aborted signal ends the work in the renderer too. */
export class Renderer {
  readonly #socket: string
  readonly #heartbeat: Heartbeat

  constructor(socket: string, heartbeatMs = HEARTBEAT_MS) {
    this.#socket = socket
    const answers = (): Promise<boolean> => this.ping(AbortSignal.timeout(heartbeatMs)).then(() => true, () => false)
    this.#heartbeat = { everyMs: heartbeatMs, answers }
  }

  async learn(
    archive: Buffer,
    options: LearnOptions,
    signal?: AbortSignal,
  ): Promise<{ profile: ChartProfileSpec; shape: ChartShape }> {
    const result = await this.#run(archive, { task: 'learn', options }, signal)
    const [spec = null, shape] = [getAt(result, ['profile']), getAt(result, ['shape'])]
    const parsed = parseResource({ apiVersion: API_VERSION, kind: 'ChartProfile', metadata: { name: 'learnt' }, spec })
    if (!parsed.ok) throw new RendererError(`its profile is not valid: ${parsed.errors.map(describeError).join('; ')}`)
    if (!isShape(shape)) throw unreadable()
    return { profile: spec as unknown as ChartProfileSpec, shape }
  }

  /** For a chart that need not be learnt. */
  async shape(
    archive: Buffer,
    options: TemplateOptions,
    signal?: AbortSignal,
  ): Promise<{ name: string; version: string; shape: ChartShape }> {
    const result = await this.#run(archive, { task: 'shape', options }, signal)
    const shape = getAt(result, ['shape'])
    if (!isShape(shape)) throw unreadable()
    return { name: textAt(result, 'name') ?? '', version: textAt(result, 'version') ?? '', shape }
  }

  /** With any container's image that is no reference. */
  async images(archive: Buffer, values: ValueMap, options: TemplateOptions, signal?: AbortSignal): Promise<Pulled[]> {
    const result = await this.#run(archive, { task: 'images', values, options }, signal)
    if (!Array.isArray(result)) throw unreadable()
    return result.map((one) => {
      const image = textAt(one, 'image')
      if (image === undefined) throw unreadable()
      return { image, incidental: getAt(one, ['incidental']) === true }
    })
  }

  /** Resolves once the renderer has answered anything at all. It starts no job. */
  async ping(signal: AbortSignal): Promise<void> {
    await new Promise((resolve, reject) => {
      request({ socketPath: this.#socket, method: 'HEAD', agent: false, signal }, (response) => {
        resolve(response.resume())
      })
        .on('error', reject)
        .end()
    })
  }

  async #run(archive: Buffer, task: Task, signal?: AbortSignal): Promise<Value | undefined> {
    if (archive.length > MAX_ARCHIVE_MIB * 2 ** 20)
      throw new RendererError(`the archive is larger than ${MAX_ARCHIVE_MIB} MiB`)
    const body = JSON.stringify({ ...task, archive: archive.toString('base64') } satisfies Job)
    if (Buffer.byteLength(body) > MAX_MESSAGE_MIB * 2 ** 20)
      throw new RendererError(`the archive and the values come to more than ${MAX_MESSAGE_MIB} MiB`)
    const socket = await this.#connect(signal)
    const text = await whileAnswering(this.#heartbeat, (frozen) => {
      frozen.addEventListener('abort', () => socket.destroy(new RendererError('the renderer has stopped answering')))
      return post(socket, body, signal)
    }).catch((error: unknown) => {
      if (error instanceof RendererError) throw error
      if (signal?.aborted) throw new RendererError(`the renderer was interrupted: ${messageOf(signal.reason)}`)
      throw new RendererError('the renderer ended before it answered, as it does when a chart uses up its memory')
    })
    const answer = parseJson(text)
    const error = textAt(answer, 'error')
    if (error !== undefined) throw new RendererError(error)
    return getAt(answer, ['result'])
  }

  async #connect(signal?: AbortSignal): Promise<Socket> {
    const end = Date.now() + WAIT_SECONDS * 1000
    for (;;) {
      const socket = connect(this.#socket)
      try {
        await once(socket, 'connect')
        return socket
      } catch (error) {
        if (signal?.aborted || Date.now() > end)
          throw new RendererError(`the renderer is not running (${messageOf(error)})`)
      }
      await sleep(RETRY_MS)
    }
  }
}

async function post(socket: Socket, body: string, signal?: AbortSignal): Promise<string> {
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const headers = { 'content-type': 'text/plain' }
      request({ createConnection: () => socket, method: 'POST', path: JOBS_PATH, headers, signal }, resolve)
        .on('error', reject)
        .end(body)
    })
    const chunks: Buffer[] = []
    let bytes = 0
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > MAX_MESSAGE_MIB * 2 ** 20)
        throw new RendererError(`the renderer's answer is larger than ${MAX_MESSAGE_MIB} MiB`)
      chunks.push(chunk)
    }
    return Buffer.concat(chunks).toString()
  } finally {
    socket.destroy()
  }
}

function unreadable(): RendererError {
  return new RendererError("the renderer's answer cannot be read")
}

function isShape(shape: unknown): shape is ChartShape {
  const allHavePath = (list: Value | undefined, key: string): boolean =>
    Array.isArray(list) &&
    list.every((item) => {
      const path = getAt(item, [key])
      return Array.isArray(path) && path.every((step) => typeof step === 'string')
    })
  return isMap(shape) && isMap(shape.values) && allHavePath(shape.reads, 'path') && allHavePath(shape.schemas, 'at')
}
