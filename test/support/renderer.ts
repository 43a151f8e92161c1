// The real renderer, as a process of its own.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Renderer } from '../../src/charts/renderer/client.ts'
import { logsOf, startCli } from './cli.ts'
import type { Process } from './process.ts'

export interface RunningRenderer {
  /** Holds the socket and the scratch space. */
  folder: string
  socket: string
  process: Process
  client: Renderer
}

/** Give it an earlier renderer's `folder` to take that one's place. */
export async function startRenderer(
  t: { teardown(work: () => Promise<void>): void },
  { flags = [], folder = mkdtempSync(join(tmpdir(), 'vg-')) }: { flags?: string[]; folder?: string } = {},
): Promise<RunningRenderer> {
  const socket = join(folder, 'renderer.sock')
  const process = startCli(['renderer', '--socket', socket, ...flags], { env: { TMPDIR: folder } })
  t.teardown(async () => {
    await process.stop('SIGTERM')
    rmSync(folder, { recursive: true, force: true })
  })
  await process.until('the renderer listens', () => logsOf(process).some(({ msg }) => msg === 'listening'))
  return { folder, socket, process, client: new Renderer(socket) }
}
