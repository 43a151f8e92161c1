import { quote } from '../base/nearest.ts'
import type { Path } from '../values/tree.ts'
import type { LabelSelectorSpec } from './kinds.ts'
import type { Problems } from './problems.ts'

const NAME = '[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?'
const LABEL_KEY = new RegExp(`^(?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?/)?${NAME}$`)
const LABEL_VALUE = new RegExp(`^(?:${NAME})?$`)

export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined
}

export function checkLabelKey(key: string, field: Path, problems: Problems): void {
  if (!LABEL_KEY.test(key)) problems.add(field, `${quote(key)} is not a label's name, such as tier or example.com/tier`)
}

function checkLabelValue(value: string, field: Path, problems: Problems): void {
  if (LABEL_VALUE.test(value)) return
  problems.add(field, `${quote(value)} is not a label's value; globs and variables do not work here`)
}

/** A Kubernetes label selector. An empty one selects everything. */
export function readLabelSelector(
  spec: LabelSelectorSpec,
  field: Path,
  problems: Problems,
): (labels: Labels) => boolean {
  const equalities = Object.entries(spec.matchLabels ?? {}).map(([key, value]) => {
    checkLabelKey(key, [...field, 'matchLabels', key], problems)
    checkLabelValue(value, [...field, 'matchLabels', key], problems)
    return (labels: Labels) => labelOf(labels, key) === value
  })
  const expressions = problems.readEach([...field, 'matchExpressions'], spec.matchExpressions, (expression, at) => {
    const { key, operator, values = [] } = expression
    const takesValues = operator === 'In' || operator === 'NotIn'
    const wanted = operator === 'In' || operator === 'Exists'
    checkLabelKey(key, [...at, 'key'], problems)
    for (const [i, value] of values.entries()) checkLabelValue(value, [...at, 'values', i], problems)
    if (takesValues && values.length === 0) problems.add([...at, 'values'], `${operator} needs at least one value`)
    if (['Exists', 'DoesNotExist'].includes(operator) && values.length > 0) {
      problems.add([...at, 'values'], `${operator} takes no values`)
    }
    return (labels: Labels) => {
      const value = labelOf(labels, key)
      return (value !== undefined && (!takesValues || values.includes(value))) === wanted
    }
  })
  const requirements = [...equalities, ...expressions]
  return (labels) => requirements.every((holds) => holds(labels))
}

export type Labels = Readonly<Record<string, string>>
