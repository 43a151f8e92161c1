// HTTP, and nothing else.
import { fastify, type FastifyInstance } from 'fastify'
import type { Server } from 'node:https'
import { getDefaultHighWaterMark, setDefaultHighWaterMark } from 'node:stream'
import { allowLargerHeap } from '../io/heap.ts'
import { addProbes } from '../io/http.ts'
import { respond, type AdmissionOptions } from './admission.ts'
import { expiryOf, type Certificates } from './certificates/key-pair.ts'
import { Deadline } from './deadline.ts'
import { Dispatcher } from './dispatcher.ts'
import { Metrics } from './metrics.ts'

/** An update carries two objects of up to 3 MiB each, and an envelope. */
export const BODY_LIMIT = 7 * 1024 * 1024
/** The API server drops an idle connection after 90 s. If we went first, a review could be sent into a closed one. */
const KEEP_ALIVE_MS = 120_000
const REQUEST_MS = 35_000
/** Reviews of this size run faster with a larger heap. */
const ROOMY_BODY = 32 * 1024

interface ReviewRoute {
  Body: string | undefined
  Querystring: { timeout?: unknown }
}

export interface ServerOptions extends Omit<AdmissionOptions, 'metrics' | 'dispatcher'> {
  certificates: Certificates
  /** Once aborted, the server reports that it is not ready and asks callers to reconnect, but still answers. */
  draining?: AbortSignal
}

/** The caller listens, and closes. */
export function createServer(options: ServerOptions): FastifyInstance<Server> {
  const { cluster, certificates, draining } = options
  const metrics = new Metrics(
    () => cluster.policies.broken.length,
    () => expiryOf(certificates.current),
  )
  const admission = { ...options, metrics, dispatcher: new Dispatcher(cluster, metrics) }
  const app = fastify({
    https: { ...certificates.current },
    bodyLimit: BODY_LIMIT,
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: REQUEST_MS,
    return503OnClosing: false,
  })
  bufferWholeAnswers(app.server)
  app.addHook('onClose', () => admission.dispatcher.close())
  certificates.onChange = (pair) => {
    app.server.setSecureContext(pair)
  }

  // Fastify's own JSON parser refuses `__proto__`, which is an ordinary key in Helm values.
  app.removeAllContentTypeParsers()
  app.addContentTypeParser(['application/json', '*'], { parseAs: 'string' }, (_request, body, done) => {
    done(null, body)
  })

  for (const phase of ['mutate', 'validate'] as const) {
    app.post<ReviewRoute>(`/${phase}`, ({ body = '', query }, reply) => {
      if (body.length > ROOMY_BODY) allowLargerHeap()
      if (draining?.aborted) reply.header('connection', 'close')
      reply.type('application/json; charset=utf-8')
      return respond({ phase, body, deadline: new Deadline(query.timeout) }, admission)
    })
  }

  addProbes(app, metrics.registry, () => {
    const waitingFor = !cluster.ready ? 'policies' : !certificates.ready ? 'a certificate' : undefined
    return draining?.aborted ? 'shutting down' : waitingFor && `waiting for ${waitingFor}`
  })
  return app
}

/**
 * After an answer that fills a socket's buffer, Node pauses its HTTP parser, and under TLS it then resets the connection
 * if a large request follows at once. A TLS server ignores `highWaterMark`, so this raises the default while it makes
 * a socket.
 */
function bufferWholeAnswers(server: Server): void {
  const usual = getDefaultHighWaterMark(false)
  server.prependListener('connection', () => {
    setDefaultHighWaterMark(false, BODY_LIMIT)
  })
  server.on('connection', () => {
    setDefaultHighWaterMark(false, usual)
  })
}
