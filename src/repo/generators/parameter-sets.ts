// The parameters that one generated object is made from, and the forms that Argo CD gives them.
import { InputError, type Position } from '../../io/input-error.ts'
import { readValues } from '../../values/read.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import type { Manifest } from '../manifests.ts'
import type { Spot } from '../positions.ts'
import type { LoadOptions } from '../units.ts'
import { printed, type Parameters, type Syntax } from './actions.ts'
import type { Budget } from './budget.ts'
import type { CheckoutPaths } from './checkout-paths.ts'

export interface ParameterSet extends Parameters {
  /** Where a parameter is written, if it is. */
  locate?: ((spot: Spot) => Position | undefined) | undefined
}

/** What the generators of one run share. */
export interface Expansion extends LoadOptions {
  budget: Budget
  checkouts: Map<string, CheckoutPaths>
}

export interface Generating extends Expansion {
  /** The ApplicationSet. */
  set: Manifest
  syntax: Syntax
}

export function isGoTemplate({ syntax }: Generating): boolean {
  return syntax.root !== undefined
}

/** Scalars as text, under keys such as `cluster.ports.0`. */
export function flattened(values: ValueMap): Record<string, string> {
  const entries = (value: Value, key: string): [string, string][] => {
    if (typeof value === 'object' && value !== null)
      return Object.entries(value).flatMap(([name, child]) => entries(child, `${key}.${name}`))
    return [[key, value === null ? '<nil>' : (printed(value) ?? withExponent(Number(value)))]]
  }
  return Object.fromEntries(Object.entries(values).flatMap(([key, value]) => entries(value, key)))
}

function withExponent(number: number): string {
  return number.toExponential().replace(/(?<=e[-+])\d$/, '0$&')
}

/** The path in `written` of a parameter, whose name may be a flattened one. */
export function writtenAt(written: Value | undefined, path: Path): Path | undefined {
  return [path, String(path[0]).split('.')].find((one) => getAt(written, one) !== undefined)
}

/** A text that holds one map, or a list of them. */
export function mapsIn(text: string, position: Position): { maps: ValueMap[]; isList: boolean } {
  const single = readValues(text)
  if (!single.problem) return { maps: [single.values], isList: false }
  const body = text.replace(/^---[ \t]*$/m, '')
  const { values, problem } = readValues(`items:\n${body.replace(/^/gm, ' ')}`)
  const { items } = values
  if (!problem && Array.isArray(items) && items.every(isMap)) return { maps: items, isList: true }
  const inList = problem && /^[-[]/m.test(body)
  const line = inList ? Math.max(1, (problem.line ?? 2) - 1) : single.problem.line
  throw new InputError((inList ? problem : single.problem).message, { line, ...position })
}
