// Reads the syntax tree of an expression.
import type { ASTNode } from '@marcbachmann/cel-js'
import type { Path } from '../../values/tree.ts'

/** A part of a variable that an expression names, as `self.limits.memory` does. It may read anything below. */
export interface Reference {
  variable: string
  path: Path
  /** Where it starts in the text. */
  offset: number
}

/** The macros whose first argument names a variable of their own. */
const BINDERS = new Set(['all', 'exists', 'exists_one', 'map', 'filter', 'bind'])

function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value' || node.op === 'id') return []
  return [node.args as unknown].flat(3).filter((part): part is ASTNode => typeof part === 'object')
}

export function nodesOf(node: ASTNode): ASTNode[] {
  return [node, ...childrenOf(node).flatMap(nodesOf)]
}

/** The references to `variables`, less those to a loop's own variable of the same name. */
export function referencesIn(node: ASTNode, variables: readonly string[]): Reference[] {
  const reference = asReference(node)
  if (reference) return variables.includes(reference.variable) ? [reference] : []
  if (node.op === 'rcall' && BINDERS.has(node.args[0])) {
    const [macro, receiver, [own, ...rest]] = node.args
    const inside = variables.filter((name) => name !== own?.args)
    return [
      ...referencesIn(receiver, variables),
      ...rest.flatMap((part, i) => referencesIn(part, macro === 'bind' && i === 0 ? variables : inside)),
    ]
  }
  return childrenOf(node).flatMap((child) => referencesIn(child, variables))
}

function asReference(node: ASTNode): Reference | undefined {
  if (node.op === 'id') return { variable: node.args, path: [], offset: node.start }
  if (node.op !== '.' && node.op !== '.?' && node.op !== '[]' && node.op !== '[?]') return undefined
  const [holder, selector] = node.args
  const step = typeof selector === 'string' ? selector : selector.op === 'value' ? selector.args : undefined
  if (typeof step !== 'string' && typeof step !== 'bigint') return undefined
  const above = asReference(holder)
  return above && { ...above, path: [...above.path, typeof step === 'string' ? step : Number(step)] }
}
