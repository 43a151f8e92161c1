import { once } from 'node:events'
import { createServer } from 'node:net'
import t from 'tap'
import { claimPort, freePort } from './support/ports.ts'

t.test('a port that was given out is not given again, though nothing listens on it yet', async (t) => {
  const port = await freePort()
  await t.rejects(claimPort(port), { code: 'EADDRINUSE' })
  const server = createServer().listen(port, '127.0.0.1')
  await t.resolves(once(server, 'listening'), 'its owner can still listen')
  server.close()
})

t.test('a port on which another program listens is not given out', async (t) => {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  await t.rejects(claimPort((server.address() as { port: number }).port), { code: 'EADDRINUSE' })
  server.close()
})
