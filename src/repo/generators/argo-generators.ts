// The sets of parameters that a generator of an ApplicationSet gives. Mirrors
// https://github.com/argoproj/argo-cd/tree/master/applicationset/generators
import { quote } from '../../base/nearest.ts'
import { InputError } from '../../io/input-error.ts'
import { labelOf } from '../../policy/label-selector.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt, merge, withValue, type Path } from '../../values/tree.ts'
import { Unknowns } from '../../values/unknowns.ts'
import { getKey, isMap, type Value, type ValueMap } from '../../values/value.ts'
import { gitParameters } from './git-generator.ts'
import { flattened, isGoTemplate, mapsIn, writtenAt, type Generating, type ParameterSet } from './parameter-sets.ts'
import { Substitution } from './substitution.ts'

/** Argo CD's own limit. */
const MAX_MATRIX_DEPTH = 2

/** A generator, and its place in the ApplicationSet. */
interface Placed {
  spec: Value
  at: Path
}

/** An entry has one type, as a rule. Argo CD runs each that it has. */
export function typesOf(entry: Value): string[] {
  return Object.keys(isMap(entry) ? entry : {}).filter((key) => key !== 'selector' && isMap(getAt(entry, [key])))
}

/** `outer` holds what the first generator of a matrix gave, for the second to use. */
export function parameterSets(entry: Placed, type: string, context: Generating, outer?: ParameterSet): ParameterSet[] {
  const written = getAt(entry.spec, [type]) as ValueMap
  const at = [...entry.at, type]
  const substitution = outer && new Substitution(outer, context.syntax, context.budget)
  // `values` may also name the generator's own parameters, and a matrix hands `outer` on to its children.
  const inputs = withValue(withValue(written, ['values'], undefined), ['template'], undefined)
  const spec = type === 'matrix' ? inputs : (substitution?.tree(inputs) ?? inputs)
  if (substitution?.unknown.size) return [{ values: {}, gap: substitution.gap }]
  const sets: ParameterSet[] = []
  for (const set of generate(type, { spec, at }, context, outer)) {
    context.budget.spend('sets of parameters')
    context.budget.spend('characters', JSON.stringify(set.values).length)
    const whole = withValues(set, type === 'git' || type === 'clusters' ? written.values : undefined, context, outer)
    if (maySelect(getAt(entry.spec, ['selector']), whole)) sets.push(whole)
  }
  return sets
}

function generate(type: string, generator: Placed, context: Generating, outer?: ParameterSet): Iterable<ParameterSet> {
  if (type === 'list') return listParameters(generator, context)
  if (type === 'git') return gitParameters(generator.spec, context)
  if (type === 'matrix') return matrixParameters(generator, context, outer)
  return [{ values: {}, gap: `a ${quote(type)} generator is not expanded` }]
}

function* listParameters({ spec, at }: Placed, context: Generating): Generator<ParameterSet> {
  const { set } = context
  for (const [i, element] of listAt(spec, 'elements').entries()) {
    const place = [...at, 'elements', i]
    const refuse = (reason: string): InputError => new InputError(reason, set.locate({ field: place }))
    if (!isMap(element)) throw refuse('an element of a list generator must be a map')
    const { values: nested = {}, ...plain } = element
    const isText = isMap(nested) && [plain, nested].flatMap(Object.values).every((one) => typeof one === 'string')
    if (!isText && !isGoTemplate(context)) throw refuse('without goTemplate, Argo CD takes only text; add quotes')
    yield {
      values: isGoTemplate(context) ? element : flattened(element),
      locate(spot) {
        const field = writtenAt(element, spot.field)
        return field && set.locate({ ...spot, field: [...place, ...field] })
      },
    }
  }
  const text = textAt(spec, 'elementsYaml')
  if (text === undefined) return
  for (const values of mapsIn(text, set.locate({ field: [...at, 'elementsYaml'] })).maps) yield { values }
}

function* matrixParameters({ spec, at }: Placed, context: Generating, outer?: ParameterSet): Generator<ParameterSet> {
  const refuse = (reason: string): InputError => new InputError(reason, context.set.locate({ field: at }))
  if (at.filter((step) => step === 'matrix').length > MAX_MATRIX_DEPTH)
    throw refuse(`Argo CD nests at most ${MAX_MATRIX_DEPTH} matrix generators`)
  const children = listAt(spec, 'generators')
  if (children.length !== 2 || children.some((child) => typesOf(child).length !== 1))
    throw refuse('a matrix takes exactly two generators')
  const setsOf = (i: number, known?: ParameterSet): ParameterSet[] => {
    const child = children[i] ?? null
    return parameterSets({ spec: child, at: [...at, 'generators', i] }, typesOf(child)[0] ?? '', context, known)
  }
  for (const first of setsOf(0, outer)) {
    for (const second of setsOf(1, outer ? joined(outer, first) : first)) {
      const clash = Object.keys(isGoTemplate(context) ? {} : second.values).find(
        (key) => (getKey(first.values, key) ?? second.values[key]) !== second.values[key],
      )
      if (clash !== undefined) throw refuse(`the generators of a matrix give ${quote(clash)} different values`)
      yield joined(first, second)
    }
  }
}

/** The first wins. */
function joined(first: ParameterSet, second: ParameterSet): ParameterSet {
  return {
    values: merge(second.values, first.values),
    gap: first.gap ?? second.gap,
    locate: (spot) => first.locate?.(spot) ?? second.locate?.(spot),
  }
}

/** Adds a generator's `values`, less those that are not known. */
function withValues(
  set: ParameterSet,
  written: Value | undefined,
  context: Generating,
  outer?: ParameterSet,
): ParameterSet {
  if (!isMap(written) || Object.keys(written).length === 0) return set
  const substitution = new Substitution(outer ? joined(outer, set) : set, context.syntax, context.budget)
  const filled = substitution.tree(written) as ValueMap
  const values = new Unknowns(substitution.unknown).without(filled)
  const added = isGoTemplate(context) ? { values } : flattened({ values })
  return { ...set, values: { ...set.values, ...added }, gap: substitution.gap }
}

/** A label selector with no limit on its keys and values. A parameter that is not known may meet it. */
function maySelect(selector: Value | undefined, { values, gap }: ParameterSet): boolean {
  if (!isMap(selector)) return true
  const labels = flattened(values)
  const equalities = Object.entries(isMap(selector.matchLabels) ? selector.matchLabels : {})
  return [
    ...equalities.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...listAt(selector, 'matchExpressions'),
  ].every((requirement) => {
    const label = labelOf(labels, textAt(requirement, 'key') ?? '')
    if (label === undefined && gap !== undefined) return true
    const operator = textAt(requirement, 'operator') ?? ''
    if (!['In', 'NotIn', 'Exists', 'DoesNotExist'].includes(operator))
      throw new InputError(`a selector has no operator ${quote(operator)}`)
    const holds = label !== undefined && (!operator.endsWith('In') || listAt(requirement, 'values').includes(label))
    return holds === (operator === 'In' || operator === 'Exists')
  })
}
