import { LRUCache } from 'lru-cache'
import { READ_CACHE_BYTES } from './limits.ts'
import { ValuesError, type ValueMap } from './value.ts'
import { lastLineProblem, readDocument, terminated } from './yaml/document.ts'

export interface Reading {
  /** With a problem, the best reading there is, or an empty map. */
  values: ValueMap
  problem?: ValuesError
}

export interface ReadOptions {
  /** Default true. Turn it off for a Secret, and for values that will be changed in place. */
  cache?: boolean
  /** Default `helm`. Flux does not end an unterminated last line, so a block scalar there has no final newline. */
  reader?: 'helm' | 'flux'
}

const BYTES_PER_ENTRY = 1024
const BYTES_PER_NODE = 64
/** The text as a key, and strings decoded from it, at two bytes a character. */
const BYTES_PER_CHARACTER = 4

const readings = new LRUCache<string, Reading>({ maxSize: READ_CACHE_BYTES })

/** Reads a values file as Helm does. Text that Helm refuses, or that its readers disagree on, has a problem. */
export function readValues(text: string, { cache = true, reader = 'helm' }: ReadOptions = {}): Reading {
  const source = reader === 'helm' ? terminated(text) : text
  const reading = (cache ? readings.get(source) : undefined) ?? read(source, cache)
  const problem = reading.problem ?? (source === text ? undefined : lastLineProblem(text))
  return problem ? { values: reading.values, problem } : reading
}

function read(text: string, cache: boolean): Reading {
  let reading: Reading
  let size = BYTES_PER_ENTRY + text.length * BYTES_PER_CHARACTER
  try {
    const { values, problem, nodes } = readDocument(text)
    reading = problem ? { values, problem: detached(problem) } : { values }
    size += nodes * BYTES_PER_NODE
  } catch (error) {
    if (!(error instanceof ValuesError)) throw error
    reading = { values: {}, problem: detached(error) }
  }
  if (cache) readings.set(text, reading, { size })
  return reading
}

/** An error's stack holds the parser, and with it the whole syntax tree, which the cache does not count. */
function detached({ message, line }: ValuesError): ValuesError {
  return new ValuesError(message, line)
}
