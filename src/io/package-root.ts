import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

const root = dirname(createRequire(import.meta.url).resolve('valuesguard/package.json'))

/** A path inside the installed package, wherever the compiled code sits in it. */
export function packagePath(...segments: string[]): string {
  return join(root, ...segments)
}
