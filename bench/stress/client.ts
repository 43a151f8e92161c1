import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { Agent, request } from 'node:https'
import { text } from 'node:stream/consumers'
import type { Phase } from '../../src/webhook/protocol.ts'

export interface Answer {
  allowed: boolean
  status?: { code: number; message: string }
  patch?: string
}

const agent = new Agent({ keepAlive: true, rejectUnauthorized: false })

/** Calls a webhook of our own on loopback, as the API server does. An HTTP error comes back as a refusal. */
export async function review(url: string, phase: Phase, body: string): Promise<Answer> {
  const sent = request(`${url}/${phase}?timeout=10s`, { method: 'POST', agent })
  sent.setHeader('content-type', 'application/json').end(body)
  const [response] = (await once(sent, 'response')) as [IncomingMessage]
  sent.on('error', () => undefined)
  const [code = 0, message] = [response.statusCode, await text(response)]
  return code === 200
    ? (JSON.parse(message) as { response: Answer }).response
    : { allowed: false, status: { code, message } }
}
