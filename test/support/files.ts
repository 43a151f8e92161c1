import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** Writes files by their paths under `root`, and makes the folders on the way. */
export function writerUnder(root: string): (path: string, content: string | Buffer) => void {
  return (path, content) => {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
}
