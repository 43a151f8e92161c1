// The one entrance to CEL. The library is loaded when the first expression is compiled.
import type { ASTNode, ParseResult } from '@marcbachmann/cel-js'
import { cel } from '../../base/libraries.ts'
import { nearest, quote } from '../../base/nearest.ts'
import { shorten } from '../../base/text.ts'
import { ValuesError, type Value } from '../../values/value.ts'
import { Budget, Failure } from './budget.ts'
import { environmentWith } from './environment.ts'
import { instrument, isConstantCall, origins, prepare, useShallowTypes } from './instrument.ts'
import { nodesOf, referencesIn, type Reference } from './syntax.ts'
import { toCel, WRONG_TYPE, type Run } from './values.ts'

/** A variable that holds any value, or a map of text with only certain keys. */
export type Declaration = 'any' | { keys: readonly string[] }

export interface Outcome {
  holds: boolean
  /** Why it gave no answer, and so does not hold. It may quote the expression, but never a value. */
  error?: string
  /** True when it looked for a key that is not there. */
  missedKey: boolean
}

export interface Expression {
  /** On one line. */
  text: string
  /** The declared variables that it names. */
  variables: ReadonlySet<string>
  /** All that its outcome can depend on. */
  references: readonly Reference[]
  /** Only the variables that it names need a value. Evaluations may share a budget. Never throws. */
  evaluate(scope: Readonly<Record<string, Value | undefined>>, budget?: Budget): Outcome
}

/** The library's methods for bytes, which Kubernetes lacks. */
const FOREIGN_METHODS = new Set(['json', 'hex', 'base64', 'string', 'at'])

/** By the library's error codes. Its messages quote values. */
const REASONS: readonly (readonly [RegExp, string])[] = [
  [/no_such_key|optional_value_missing/, 'it is not set'],
  [/index_out/, 'an index is out of range'],
  [/by_zero/, 'it divides by zero'],
  [/overflow/, 'a number is out of range'],
  [/conversion|timestamp|duration/, 'the value cannot be converted'],
]

/** Throws a ValuesError that gives the position of the fault. */
export function compileExpression(source: string, declarations: Readonly<Record<string, Declaration>>): Expression {
  const program = parseAndCheck(source, declarations)
  const references = referencesIn(program.ast, Object.keys(declarations))
  for (const reference of references) checkKey(source, reference, declarations[reference.variable])

  const run: Run = { budget: new Budget(), missedKey: false, longLists: undefined }
  for (const node of nodesOf(program.ast).reverse()) {
    if (node.op === 'rcall' && FOREIGN_METHODS.has(node.args[0]))
      throw faultAt(source, node.start, `there is no method ${quote(node.args[0])}`)
    if (isConstantCall(node)) checkConstant(source, node)
    try {
      instrument(node, run)
    } catch (error) {
      if (!(error instanceof ValuesError) || node.op !== 'rcall') throw error
      throw faultAt(source, node.args[2][0]?.start, `the pattern ${error.message.replace(': try `not`', '')}`)
    }
  }
  useShallowTypes(program.ast)

  const variables = new Set(references.map(({ variable }) => variable))
  return {
    text: onOneLine(source),
    variables,
    references,
    evaluate(scope, budget = new Budget()) {
      run.budget = budget
      run.missedKey = false
      let result: unknown
      let error: string | undefined
      try {
        const context: Record<string, unknown> = {}
        for (const name of variables) context[name] = toCel(scope[name] ?? null, run)
        result = program(context)
        if (typeof result !== 'boolean') error = 'its result is neither true nor false'
      } catch (thrown) {
        error = explain(thrown as Error, source)
      }
      run.longLists = undefined
      error = budget.failure?.message ?? error
      return { holds: result === true && error === undefined, error, missedKey: run.missedKey }
    },
  }
}

function parseAndCheck(source: string, declarations: Readonly<Record<string, Declaration>>): ParseResult {
  const types = Object.entries(declarations).map(
    ([name, declared]) => [name, declared === 'any' ? 'dyn' : 'map<string, string>'] as const,
  )
  const environment = environmentWith(types)
  try {
    const program = environment.parse(source)
    for (const node of nodesOf(program.ast)) prepare(node)
    const { type = '', error } = program.check()
    if (error) throw error
    if (type !== 'bool' && type !== 'dyn') throw faultAt(source, 0, `must give true or false, but gives ${type}`)
    return program
  } catch (error) {
    if (error instanceof RangeError) throw faultAt(source, 0, 'is nested too deeply')
    if (!(error instanceof cel().ParseError || error instanceof cel().TypeError)) throw error
    const advice = error.code === 'unknown_variable' ? `; there are ${Object.keys(declarations).join(', ')}` : ''
    throw faultAt(source, error.range?.start, shorten(onOneLine(error.summary)) + advice)
  }
}

/** A slip such as `quantity('4GB')` would refuse every release, and blame its values. */
function checkConstant(source: string, node: ASTNode): void {
  try {
    environmentWith([]).evaluate(source.slice(node.start, node.end))
  } catch (error) {
    if (error instanceof Failure) throw faultAt(source, node.start, error.message)
  }
}

function checkKey(source: string, { variable, path: [key], offset }: Reference, declared?: Declaration): void {
  if (typeof declared !== 'object' || key === undefined || declared.keys.includes(String(key))) return
  const near = nearest(String(key), declared.keys)
  throw faultAt(
    source,
    offset,
    `${variable} has no key ${quote(String(key))}${near ? `; did you mean "${near}"?` : ''}`,
  )
}

function faultAt(source: string, offset: number | undefined, message: string): ValuesError {
  const lines = source.slice(0, offset).split('\n')
  return new ValuesError(`at line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1} of the rule: ${message}`)
}

function explain(error: Error & { code?: string }, source: string): string {
  const reason =
    error instanceof Failure
      ? error.message
      : (REASONS.find(([code]) => code.test(error.code ?? ''))?.[1] ?? WRONG_TYPE)
  const node: ASTNode | undefined = origins.get(error)
  return node ? `at ${shorten(onOneLine(source.slice(node.start, node.end)))}, ${reason}` : reason
}

function onOneLine(text: string): string {
  return text.trim().replace(/\s*\n\s*/g, ' ')
}
