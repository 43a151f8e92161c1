import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Server } from '../../test/support/webhook.ts'
import { policiesWith } from './cases.ts'

export const SMALL_HEAP = '--max-old-space-size=256'

/** Runs `serve --standalone` with a small heap for as long as `use` takes. */
export async function withServer<T>(use: (server: Server) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'valuesguard-'))
  let server: Server | undefined
  try {
    writeFileSync(
      join(folder, 'policies.yaml'),
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: policiesWith() }),
    )
    const args = ['--standalone', '--policies', folder]
    server = await Server.start(args, { env: { NODE_OPTIONS: SMALL_HEAP } })
    return await use(server)
  } finally {
    await server?.stop()
    rmSync(folder, { recursive: true })
  }
}
