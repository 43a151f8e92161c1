// Values and paths that are given on a command line.
// Mirrors the order of Helm's MergeValues: https://github.com/helm/helm/blob/main/pkg/cli/values/options.go
import { readValues } from '../values/read.ts'
import { applySet } from '../values/set.ts'
import { mergeAll } from '../values/tree.ts'
import { ValuesError, type ValueMap } from '../values/value.ts'
import { InputError } from './input-error.ts'
import { readText } from './read-file.ts'

export interface ValueFlags {
  /** Files, as for `helm -f`. */
  values?: string[]
  set?: string[]
}

/** Runs `read`, and turns what is wrong with a flag's text into an InputError. */
export function readingFlag<T>(flag: string, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw error instanceof ValuesError ? new InputError(`${flag}: ${error.message}`) : error
  }
}

/** The files over the defaults, and `--set` over both. */
export function readValueFlags({ values: files = [], set = [] }: ValueFlags, defaults: ValueMap = {}): ValueMap {
  const layers = files.map((file) => {
    const { values, problem } = readValues(readText(file), { cache: false })
    if (problem) throw new InputError(problem.message, { file, line: problem.line })
    return values
  })
  const values = structuredClone(mergeAll([defaults, ...layers]))
  for (const expression of set) readingFlag(`--set ${expression}`, () => applySet(values, expression, 'typed'))
  return values
}
