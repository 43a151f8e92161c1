// What each function costs, and the functions that the library runs otherwise than Kubernetes, or without a bound.
import type { RE2JS } from 're2js'
import { re2js } from '../../base/libraries.ts'
import { checkRegex } from '../regex.ts'
import { Expansion } from '../variables.ts'
import { Failure, type Budget } from './budget.ts'
import { CHARACTERS_PER_STEP, WRONG_TYPE } from './values.ts'

/** A method's receiver is its first argument. Nothing leaves the call to the library. */
export type Call = (args: readonly unknown[], budget: Budget) => unknown

const STEPS_PER_PARSE = 20
const STEPS_PER_TIME_ZONE = 2000
const STEPS_PER_PATTERN_CHARACTER = 100
const MAX_DURATION_LENGTH = 64

export function lengthOf(value: unknown): number {
  return typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array ? value.length : 0
}

/** The steps of a call, beyond reading its arguments once. They are spent before it runs. */
export function costOf(name: string): ((args: readonly unknown[]) => number) | undefined {
  const search = ([text, wanted]: readonly unknown[]): number =>
    (lengthOf(text) * lengthOf(wanted)) / CHARACTERS_PER_STEP ** 2
  switch (name) {
    case 'contains':
    case 'indexOf':
    case 'lastIndexOf':
      return search
    case 'split':
      return (args) => search(args) + lengthOf(args[0]) / 2
    case 'replace':
      return (args) => search(args) + (lengthOf(args[0]) + 1) * (0.5 + lengthOf(args[2]) / CHARACTERS_PER_STEP)
    case 'join':
      return ([list, separator]) =>
        (Array.isArray(list) ? list : []).reduce(
          (sum: number, item) => sum + 1 + (lengthOf(item) + lengthOf(separator)) / CHARACTERS_PER_STEP,
          0,
        )
    case 'quantity':
    case 'isQuantity':
    case 'semver':
    case 'isSemver':
    case 'duration':
    case 'timestamp':
    case 'asApproximateFloat':
      return ([text]) => STEPS_PER_PARSE + lengthOf(text)
    default:
      return name.startsWith('get') ? (args) => (args.length > 1 ? STEPS_PER_TIME_ZONE : 0) : undefined
  }
}

function textOf(value: unknown): string {
  if (typeof value !== 'string') throw new Failure(WRONG_TYPE)
  return value
}

const refusing =
  (isBad: (value: unknown) => boolean): Call =>
  ([value]) => {
    if (isBad(value)) throw new Failure('the value cannot be converted')
  }

const changingCase =
  (letters: RegExp, change: (text: string) => string): Call =>
  ([text], budget) => {
    budget.spend(lengthOf(text) / 2)
    return textOf(text).replace(letters, change)
  }

export const CALLS: ReadonlyMap<string, Call> = new Map([
  ['lowerAscii', changingCase(/[A-Z]+/g, (text) => text.toLowerCase())],
  ['upperAscii', changingCase(/[a-z]+/g, (text) => text.toUpperCase())],
  [
    'int',
    refusing((value) =>
      typeof value === 'string' ? !/^[+-]?\d+$/.test(value) : typeof value === 'number' && Math.abs(value) >= 2 ** 63,
    ),
  ],
  ['uint', refusing((value) => typeof value === 'string' && !/^\d+$/.test(value))],
  ['double', refusing((value) => typeof value === 'string' && /^0[box]/i.test(value))],
  // The library's pattern for a duration takes cubic time.
  ['duration', refusing((value) => lengthOf(value) > MAX_DURATION_LENGTH)],
])

/** Throws a ValuesError, which may quote the pattern. */
function compilePattern(source: string): RE2JS {
  checkRegex(source, new Expansion([]))
  return re2js().RE2JS.compile(source)
}

/** `matches` on RE2, in place of the library's on JavaScript's patterns, which can take exponential time. */
export function matcher(literal: string | undefined): Call {
  const fixed = literal === undefined ? undefined : compilePattern(literal)
  return ([text, source], budget) => {
    const pattern = fixed ?? computedPattern(textOf(source), budget)
    budget.spend((lengthOf(text) * pattern.programSize()) / CHARACTERS_PER_STEP)
    return pattern.test(textOf(text))
  }
}

function computedPattern(source: string, budget: Budget): RE2JS {
  // Compiling costs most where a short pattern repeats its parts up to a thousand times.
  budget.spend(source.length * STEPS_PER_PATTERN_CHARACTER * (source.includes('{') ? 20 : 1))
  try {
    return compilePattern(source)
  } catch {
    throw new Failure('the pattern is not an RE2 regular expression within the limits')
  }
}
