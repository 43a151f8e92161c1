// Mirrors Helm's LoadValues: https://github.com/helm/helm/blob/main/pkg/chart/v2/loader/load.go
import { LRUCache } from 'lru-cache'
import { MAX_CHARACTERS, MAX_NODES, READ_CACHE_BYTES, TOO_MANY_IN_ALL } from './limits.ts'
import { ValuesError, type ValueMap } from './value.ts'
import { lastLineProblem, readDocument, terminated } from './yaml/document.ts'

export interface Reading {
  /** With a problem, the best reading there is, or an empty map. */
  values: ValueMap
  problem?: ValuesError
}

/** Shared by the texts of one object, since it may name a hundred that are each at the limit. */
export interface ReadBudget {
  /** As a share of what one text may hold. */
  spent: number
}

export interface ReadOptions {
  budget?: ReadBudget
  /** Default true. Turn it off for a Secret, and for values that will be changed in place. */
  cache?: boolean
  /** Default `helm`. Helm 3 does not end an unterminated last line, so a block scalar there has no final newline. */
  reader?: 'helm' | 'helm3'
}

const ANCHOR = /&(?<=(?:^|[\s,:?[{])&)[\w-]/

const BYTES_PER_ENTRY = 1024
const BYTES_PER_NODE = 64
/** The text as a key, and strings decoded from it, at two bytes a character. */
const BYTES_PER_CHARACTER = 4

interface Sized {
  reading: Reading
  nodes: number
}

const readings = new LRUCache<string, Sized>({ maxSize: READ_CACHE_BYTES })

/** Once there is one, no further text is read, so it need not be fetched either. */
export function budgetProblem({ spent }: ReadBudget): ValuesError | undefined {
  return spent > 1 ? new ValuesError(TOO_MANY_IN_ALL) : undefined
}

/** True when the text may expand as it is read. */
export function mayHaveAliases(text: string): boolean {
  return text.includes('*') && ANCHOR.test(text)
}

/** Reads a values file as Helm does. Text that Helm refuses, or that its readers disagree on, has a problem. */
export function readValues(text: string, { cache = true, reader = 'helm', budget }: ReadOptions = {}): Reading {
  const surplus = budget && budgetProblem(budget)
  if (surplus) return { values: {}, problem: surplus }
  const source = reader === 'helm' ? terminated(text) : text
  const { reading, nodes } = (cache ? readings.get(source) : undefined) ?? read(source, cache)
  if (budget) budget.spent += Math.max(nodes / MAX_NODES, text.length / MAX_CHARACTERS)
  const problem = reading.problem ?? (source === text ? undefined : lastLineProblem(text))
  return problem ? { values: reading.values, problem } : reading
}

function read(text: string, cache: boolean): Sized {
  let sized: Sized
  let size = BYTES_PER_ENTRY + text.length * BYTES_PER_CHARACTER
  try {
    const { values, problem, nodes } = readDocument(text)
    sized = { reading: problem ? { values, problem: detached(problem) } : { values }, nodes }
    size += nodes * BYTES_PER_NODE
  } catch (error) {
    if (!(error instanceof ValuesError)) throw error
    // How far it got is not known.
    sized = { reading: { values: {}, problem: detached(error) }, nodes: MAX_NODES / 4 }
  }
  if (cache) readings.set(text, sized, { size })
  return sized
}

/** An error's stack holds the parser, and with it the whole syntax tree, which the cache does not count. */
function detached({ message, line }: ValuesError): ValuesError {
  return new ValuesError(message, line)
}
