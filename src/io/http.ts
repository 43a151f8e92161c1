// What the webhook's and the controller's servers do alike.
import type { FastifyInstance } from 'fastify'
import type { Registry } from 'prom-client'
import { messageOf } from '../base/errors.ts'
import { InputError } from './input-error.ts'

/** `problem` says why the process is not ready, if it is not. */
export function addProbes(app: FastifyInstance, registry: Registry, problem: () => string | undefined): void {
  app.get('/healthz', () => 'ok\n')
  app.get('/readyz', (_request, reply) => reply.code(problem() ? 503 : 200).send(`${problem() ?? 'ok'}\n`))
  app.get('/metrics', async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()))
}

export function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  return app.listen({ host, port }).catch((error: unknown) => {
    throw new InputError(`Cannot listen: ${messageOf(error)}. Choose another --host or --port.`)
  })
}
