// The messages that docs/troubleshooting.md quotes: each line of its `text` blocks.
import { readFileSync } from 'node:fs'
import { packagePath } from '../../src/io/package-root.ts'

export const PAGE = readFileSync(packagePath('docs/troubleshooting.md'), 'utf8')
export const MESSAGES = [...PAGE.matchAll(/^```text\n([^`]+)\n```/gm)].flatMap(([, block = '']) => block.split('\n'))

/** The pattern of the one message that has these words, for a test that makes the product print it. */
export function quoted(words: string): RegExp {
  const found = MESSAGES.filter((message) => message.includes(words))
  if (found.length !== 1) throw new Error(`docs/troubleshooting.md has ${found.length} messages with "${words}"`)
  return new RegExp(
    found
      .join()
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      .replaceAll('…', '.*'),
  )
}
