// Makes a parsed expression count its steps, and corrects it where the library departs from Kubernetes. The library
// has no hooks for either, so this file, and no other, replaces members of its nodes. Its version is pinned for that.
import type { ASTNode } from '@marcbachmann/cel-js'
import { cel } from '../../base/libraries.ts'
import { Failure } from './budget.ts'
import { CALLS, costOf, lengthOf, matcher } from './calls.ts'
import { CHARACTERS_PER_STEP, equals, isIn, WRONG_TYPE, type Run } from './values.ts'

const STEPS_PER_ERROR = 100

interface Evaluator {
  run(node: ASTNode, scope: unknown): unknown
  debugType: (value: unknown) => unknown
  debugTypeDeep: (value: unknown) => unknown
}

type Evaluate = (evaluator: Evaluator, node: unknown, scope: unknown) => unknown

interface Internals {
  meta: { evaluate: Evaluate; alternate?: ASTNode; macro?: { evaluate: Evaluate } }
  check(
    checker: { check(node: ASTNode, scope: unknown): unknown; boolType: unknown },
    node: unknown,
    scope: unknown,
  ): unknown
  evaluate: Evaluate
  /** Set by the type check. It takes an operator's two values, or the list of a call's. */
  handle?: (first: unknown, second: unknown, third: unknown, fourth: unknown) => unknown
}

const internalsOf = (node: ASTNode): Internals => node as unknown as Internals

/** The node at which each error arose. */
export const origins = new WeakMap<object, ASTNode>()

/** The `a.b` of `has(a.b)`. */
function testedField(node: ASTNode): Extract<ASTNode, { op: '.' }> | undefined {
  const [field, surplus] = node.op === 'call' && node.args[0] === 'has' ? node.args[1] : []
  return field?.op === '.' && !surplus ? field : undefined
}

/** Before the type check: the library's `has` refuses a field behind an index, such as `has(self[0].name)`. */
export function prepare(node: ASTNode): void {
  const field = testedField(node)
  if (!field) return
  internalsOf(node).check = (checker, _, scope) => {
    checker.check(field, scope)
    return checker.boolType
  }
}

/** After the type check, for each node, inner ones first. Throws a ValuesError for a bad pattern. */
export function instrument(node: ASTNode, run: Run): void {
  if (node.op === 'value' || node.op === 'id') return
  if (node.op === 'call' || node.op === 'rcall') meterCall(node, run)
  else meterOperator(node, run)
  guardConditions(node, run)
  const evaluate = isConstantCall(node) ? remembered(evaluationOf(node)) : evaluationOf(node)
  const steps = node.op === 'list' || node.op === 'map' ? 1 + node.args.length : 1
  internalsOf(node).evaluate = (evaluator, _, scope) => {
    run.budget.spend(steps)
    try {
      return evaluate(evaluator, node, scope)
    } catch (error) {
      if (!origins.has(error as object)) origins.set(error as object, node)
      run.budget.spend(STEPS_PER_ERROR)
      throw error
    }
  }
}

/** Such as `quantity('4Gi')`. */
export function isConstantCall(node: ASTNode): boolean {
  return (
    node.op === 'call' &&
    ['quantity', 'semver'].includes(node.args[0]) &&
    node.args[1].every(({ op }) => op === 'value')
  )
}

function remembered(evaluate: Evaluate): Evaluate {
  let result: unknown
  return (evaluator, node, scope) => (result ??= evaluate(evaluator, node, scope))
}

/** The library takes a list's type from its first item, and keeps each such type for ever. `list<dyn>` is right. */
export function useShallowTypes(root: ASTNode): void {
  around(root, (evaluate) => (evaluator, node, scope) => {
    evaluator.debugTypeDeep = evaluator.debugType
    return evaluate(evaluator, node, scope)
  })
}

function around(node: ASTNode, wrap: (evaluate: Evaluate) => Evaluate): void {
  const internals = internalsOf(node)
  internals.evaluate = wrap(Object.hasOwn(node, 'evaluate') ? internals.evaluate : evaluationOf(node))
}

function evaluationOf(node: ASTNode): Evaluate {
  const field = testedField(node)
  if (field) return (evaluator, _, scope) => hasKey(evaluator.run(field.args[0], scope), field.args[1])
  // The library's map literal turns keys into text, and drops some.
  if (node.op === 'map') {
    return (evaluator, _, scope) =>
      new Map(node.args.map(([key, value]) => [evaluator.run(key, scope), evaluator.run(value, scope)]))
  }
  const { evaluate, alternate, macro } = internalsOf(node).meta
  if (alternate) return (evaluator, _, scope) => evaluator.run(alternate, scope)
  return macro ? (evaluator, _, scope) => macro.evaluate(evaluator, macro, scope) : evaluate
}

function hasKey(holder: unknown, key: string): boolean {
  const content = holderOf(holder, key)
  return content instanceof Map && content.get(key) !== undefined
}

/** What a key is looked up in. To ask a list for a name is an error, even with `has` or `.?`. */
function holderOf(value: unknown, key: unknown): unknown {
  if (value instanceof Map) return value
  const content: unknown = value instanceof cel().Optional ? value.orValue(undefined) : value
  if (Array.isArray(content) && typeof key === 'string') throw new Failure(WRONG_TYPE)
  return content
}

/** These go on after an error, so each error must cost steps, and a loop must end once they are spent. */
function guardConditions(node: ASTNode, run: Run): void {
  const macro = node.op === 'rcall' && ['all', 'exists'].includes(node.args[0]) ? node.args : undefined
  const conditions = node.op === '&&' || node.op === '||' ? node.args : (macro?.[2].slice(1) ?? [])
  const decisive = macro?.[0] === 'exists'
  for (const condition of conditions) {
    around(condition, (evaluate) => (evaluator, _, scope) => {
      if (run.budget.failure) return decisive
      run.budget.spend(1)
      const result = evaluate(evaluator, condition, scope)
      if (typeof result === 'boolean') return result
      run.budget.spend(STEPS_PER_ERROR)
      throw new Failure(WRONG_TYPE)
    })
  }
  // The other loops run to the end of their range, whose body may be a leaf that costs nothing.
  if (node.op === 'rcall' && ['map', 'filter', 'exists_one'].includes(node.args[0])) {
    const range = node.args[1]
    around(range, (evaluate) => (evaluator, _, scope) => {
      const items = evaluate(evaluator, range, scope)
      run.budget.spend(items instanceof Map ? items.size : lengthOf(items))
      return items
    })
  }
}

const readingCost = (value: unknown): number => (Array.isArray(value) ? 0 : lengthOf(value) / CHARACTERS_PER_STEP)

function meterCall(node: Extract<ASTNode, { op: 'call' | 'rcall' }>, run: Run): void {
  const internals = internalsOf(node)
  const { handle } = internals
  // A constant is worked out once. It is free even then, or the first verdict could differ from later ones.
  if (!handle || isConstantCall(node)) return
  const [name] = node.args
  const pattern = node.op === 'rcall' ? node.args[2][0]?.args : undefined
  const isLiteral = node.op === 'rcall' && node.args[2][0]?.op === 'value' && typeof pattern === 'string'
  const own = name === 'matches' ? matcher(isLiteral ? pattern : undefined) : CALLS.get(name)
  const cost = costOf(name)
  internals.handle = (first, second, third, fourth) => {
    const args = first as unknown[]
    let steps = cost?.(args) ?? 0
    for (const value of args) steps += readingCost(value)
    run.budget.spend(steps)
    return own?.(args, run.budget) ?? handle(args, second, third, fourth)
  }
}

function meterOperator(node: ASTNode, run: Run): void {
  const internals = internalsOf(node)
  const { handle } = internals
  if (!handle) return
  if (node.op === '==') internals.handle = (a, b) => equals(a, b, run.budget)
  else if (node.op === '!=') internals.handle = (a, b) => !equals(a, b, run.budget)
  else if (node.op === 'in') internals.handle = (a, b) => isIn(a, b, run.budget)
  else if (['.', '.?', '[]', '[?]'].includes(node.op)) {
    internals.handle = (holder, key, third, fourth) => {
      holderOf(holder, key)
      run.budget.spend(readingCost(key))
      return handle(holder, key, third, fourth)
    }
  } else if (['+', '<', '<=', '>', '>='].includes(node.op)) {
    internals.handle = (a, b, third, fourth) => {
      const joinsLists = node.op === '+' && Array.isArray(a) && Array.isArray(b)
      run.budget.spend(joinsLists ? a.length + b.length : readingCost(a) + readingCost(b))
      return joinsLists ? a.concat(b) : handle(a, b, third, fourth)
    }
  }
}
