// Reads the CEL rules under a policy's `validate`.
import type { Release } from '../adapters/model.ts'
import { parsePattern, type Pattern } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import { ValuesError, type ValueMap } from '../values/value.ts'
import { compileExpression, type Declaration } from './cel/expression.ts'
import type { ValuesPolicySpec } from './kinds.ts'
import type { ExpressionRule, ValidationRule } from './model.ts'
import type { Problems } from './problems.ts'
import { readSchemaRule } from './schema-rule.ts'
import { readable, type Expansion, type Template } from './variables.ts'

type RuleSpec = NonNullable<ValuesPolicySpec['validate']>[number]

const RELEASE_KEYS = ['kind', 'name', 'namespace', 'targetNamespace', 'chart', 'version'] as const

/** The variables that every CEL rule of a policy has. */
export function commonVariables(declared: Expansion): Record<string, Declaration> {
  return { vars: { keys: declared.names }, release: { keys: RELEASE_KEYS } }
}

/** The value of `release`. What is not known is left out. */
export function releaseVariable({ identity, chart }: Release): ValueMap {
  const { kind, names, namespace, targetNamespace, chartVersion } = identity
  const release: ValueMap = { kind, name: names[0] ?? '', namespace, targetNamespace }
  if (chart.name !== undefined) release.chart = chart.name
  if (chartVersion !== undefined) release.version = chartVersion
  return release
}

export function readValidationRule(
  spec: RuleSpec,
  field: Path,
  declared: Expansion,
  problems: Problems,
): Template<ValidationRule> | undefined {
  if (spec.rule === undefined) {
    if (spec.schema === undefined) throw new ValuesError('needs a schema or a rule')
    return readSchemaRule(spec, field, declared, problems)
  }
  if (spec.schema !== undefined) throw new ValuesError('takes a schema or a rule, not both')
  const path = problems.read([...field, 'path'], spec.path, parsePattern) ?? []
  const expression = problems.read([...field, 'rule'], spec.rule, (source) =>
    compileExpression(source, { self: 'any', oldSelf: 'any', values: 'any', ...commonVariables(declared) }),
  )
  if (!expression) return undefined
  return (expansion) => ({
    path: expansion.path(path),
    message: spec.message && readable(expansion.text(spec.message)),
    expression,
    vars: expansion.known,
  })
}

/** The paths of the values that a CEL rule names, when `self` is at `subject`. */
export function pathsNamedBy<P extends Pattern>({ expression }: ExpressionRule, subject: P): P[] {
  return expression.references.flatMap(({ variable, path }) => {
    if (variable === 'values') return [path as Pattern as P]
    return variable === 'self' || variable === 'oldSelf' ? [[...subject, ...path] as Pattern as P] : []
  })
}

/** Where a value can decide whether a rule holds: at one of these, or below. */
export function patternsOf(rule: ValidationRule): Pattern[] {
  if (!('expression' in rule)) return [rule.path]
  const named = pathsNamedBy(rule, rule.path)
  return rule.path.length === 0 || rule.expression.variables.has('self') ? named : [rule.path, ...named]
}
