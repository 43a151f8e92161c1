import { createRequire } from 'node:module'
import type * as Yaml from 'yaml'

/** Loading the library takes longer than checking a file, and only JSON and unusual Lists need it. */
export function yaml(): typeof Yaml {
  return createRequire(import.meta.url)('yaml') as typeof Yaml
}
