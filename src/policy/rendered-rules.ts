// Reads a policy's rules over rendered objects.
import type { Path } from '../values/tree.ts'
import { ValuesError } from '../values/value.ts'
import { compileExpression } from './cel/expression.ts'
import { commonVariables } from './expression-rule.ts'
import { parseGlob, type Glob } from './glob.ts'
import type { ValuesPolicySpec } from './kinds.ts'
import type { KindList, RenderedRules } from './model.ts'
import type { Problems } from './problems.ts'
import { readable, type Expansion, type Template } from './variables.ts'

type Spec = NonNullable<ValuesPolicySpec['rendered']>

const FIELD = ['spec', 'rendered']

export function readRenderedRules(spec: Spec, declared: Expansion, problems: Problems): Template<RenderedRules> {
  const kindsAt = (key: 'denyKinds' | 'allowKinds' | 'namespacedKinds'): KindList | undefined =>
    readKinds([...FIELD, key], spec[key], problems)
  const rules: Omit<RenderedRules, 'validate'> = {
    podSecurity: spec.podSecurity,
    denyKinds: kindsAt('denyKinds'),
    allowKinds: kindsAt('allowKinds'),
    ownNamespace: spec.ownNamespace ?? false,
    namespacedKinds: kindsAt('namespacedKinds'),
  }
  const variables = { object: 'any', podSpec: 'any', containers: 'any', ...commonVariables(declared) } as const
  const validate = problems.readEach([...FIELD, 'validate'], spec.validate, ({ kinds, rule, message }, field) => {
    const expression = problems.read([...field, 'rule'], rule, (source) => compileExpression(source, variables))
    return expression && { expression, message, kinds: readKinds([...field, 'kinds'], kinds, problems) }
  })
  return (expansion) => ({
    ...rules,
    validate: validate.map((rule) => ({
      ...rule,
      message: rule.message && readable(expansion.text(rule.message)),
      vars: expansion.known,
    })),
  })
}

function readKinds(field: Path, texts: readonly string[] | undefined, problems: Problems): KindList | undefined {
  if (!texts) return undefined
  const entries = problems.readEach(field, texts, readKind)
  return (group, kind) => entries.some((entry) => entry.kind.test(kind.toLowerCase()) && entry.group.test(group))
}

function readKind(text: string): { kind: Glob; group: Glob } {
  const [, kind, group = '*'] = /^([a-z\d*?-]+)(?:\.([a-z\d*?.-]*))?$/.exec(text.toLowerCase()) ?? []
  if (kind === undefined)
    throw new ValuesError('must be a kind with an optional group and no version, such as Deployment or Deployment.apps')
  return { kind: parseGlob(kind), group: parseGlob(group) }
}
