// Ports for programs that must be told one before they start.
import { randomInt } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { eventually } from './eventually.ts'

/** Below the ports that any system gives to outgoing connections. */
const [FIRST, END] = [11_000, 16_000]

/**
 * Rejects if the port is taken. A program binds its port long after we chose it, and again on a restart. So the UDP
 * port of the same number stays bound until this process ends, which keeps every other test from choosing it.
 */
export async function claimPort(port: number): Promise<number> {
  const claim = createSocket('udp4').unref()
  try {
    await once(claim.bind(port, '127.0.0.1'), 'listening')
    const probe = createServer().listen(port, '127.0.0.1')
    await once(probe, 'listening')
    await once(probe.close(), 'close')
    return port
  } catch (error) {
    claim.close()
    throw error
  }
}

export function freePort(): Promise<number> {
  return eventually('a port is free', () => claimPort(randomInt(FIRST, END)))
}
