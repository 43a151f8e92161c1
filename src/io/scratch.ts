// Temporary folders. They hold copies of a user's files, which may be secret, so none may outlast the process.
import { spawn } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** Its input ends when we do. A service manager may send it the same signal as us. */
const SWEEPER = `trap '' HUP INT TERM; read -r _; PATH="$PATH:/usr/bin:/bin" rm -rf -- "$1"`

let root: string | undefined
let sweeps = false

/**
 * Has a shell, where there is one, remove the folders if this process is killed. A signal handler would keep Ctrl-C
 * waiting for synchronous work, and would miss SIGKILL and a crash.
 */
export function sweepScratchAfterKill(): void {
  sweeps = true
}

/** The real path of a new, empty folder. It lasts until `removeScratch`, or else as long as the process. */
export function makeScratch(): string {
  root ??= makeRoot()
  return mkdtempSync(join(root, 'work-'))
}

export function removeScratch(folder: string): void {
  rmSync(folder, { recursive: true, force: true })
}

function makeRoot(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'valuesguard-')))
  process.once('exit', () => {
    removeScratch(folder)
  })
  if (sweeps) startSweeper(folder)
  return folder
}

function startSweeper(folder: string): void {
  const sweeper = spawn('/bin/sh', ['-c', SWEEPER, 'valuesguard-sweeper', folder], {
    cwd: '/',
    // Where sh is bash, an inherited TMOUT would end its wait early.
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'ignore', 'ignore'],
    // So that what is sent to our process group does not reach it.
    detached: true,
  })
  sweeper.on('error', () => undefined).unref()
  // We wait for it after a normal run, because a container's first process may never collect an orphan.
  process.once('beforeExit', () => {
    sweeper.ref()
    sweeper.kill('SIGKILL')
  })
}
