// The Applications of an ApplicationSet. Mirrors
// https://github.com/argoproj/argo-cd/tree/master/applicationset/controllers/template
import { APPLICATION } from '../../adapters/argo-cd/resources.ts'
import { InputError, type Position } from '../../io/input-error.ts'
import { isSet, listAt, textAt } from '../../values/fields.ts'
import { readValues } from '../../values/read.ts'
import { getAt, mergePatch, withValue, type Path } from '../../values/tree.ts'
import { getKey, isMap, mapStrings, type Value, type ValueMap } from '../../values/value.ts'
import type { Manifest } from '../manifests.ts'
import { locateIn, type Spot } from '../positions.ts'
import { pathOf, type Syntax } from './actions.ts'
import { parameterSets, typesOf } from './argo-generators.ts'
import { Budget } from './budget.ts'
import { generatedFrom, lineInTemplate, type Generated } from './generated.ts'
import type { Expansion, Generating, ParameterSet } from './parameter-sets.ts'
import { Substitution, type Filled } from './substitution.ts'

const TEMPLATE = ['spec', 'template']
const PATCH = ['spec', 'templatePatch']
/** An action anywhere else cannot change what Helm gets, nor which policies apply. */
const DECISIVE = [
  ['metadata', 'name'],
  ...['project', 'destination', 'source', 'sources', 'sourceHydrator'].map((field) => ['spec', field]),
]

/** `only` takes the place of what each generator gives. */
export function expandApplicationSet(set: Manifest, expansion: Expansion, only?: ParameterSet): Generated {
  const context = { ...expansion, set, syntax: syntaxOf(set) }
  const generated: Generated = { manifests: [], gaps: [] }
  const entries = listAt(set.object, 'spec', 'generators')
  if (entries.length === 0) generated.gaps.push('it has no generator')
  for (const [i, spec] of entries.entries()) {
    const at = ['spec', 'generators', i]
    if (typesOf(spec).length === 0) generated.gaps.push('one of its generators is empty')
    for (const type of typesOf(spec)) {
      const sets = only ? [only] : parameterSets({ spec, at }, type, context)
      // It may read another revision, or paths that are made later.
      if (sets.length === 0 && readsGit(spec)) sets.push({ values: {}, gap: 'its Git generator finds nothing here' })
      for (const parameters of sets) {
        context.budget.spend('objects')
        const { manifest, gap } = applicationOf(parameters, [...at, type, 'template'], context)
        context.budget.spendOn(manifest?.object ?? null)
        if (manifest) generated.manifests.push(manifest)
        if (gap !== undefined) generated.gaps.push(gap)
      }
    }
  }
  return generated
}

function readsGit(entry: Value): boolean {
  return typesOf(entry).includes('git') || listAt(entry, 'matrix', 'generators').some(readsGit)
}

function syntaxOf({ object }: Manifest): Syntax {
  const delimiters = { open: '{{', close: '}}' }
  if (getAt(object, ['spec', 'goTemplate']) !== true) return delimiters
  const options = listAt(object, 'spec', 'goTemplateOptions').map((option) =>
    /^missingkey=(.*)/.exec(textAt(option) ?? ''),
  )
  return { ...delimiters, root: '', missingKey: options.findLast(Boolean)?.[1] }
}

/** `own` is where the generator may have a template of its own. */
function applicationOf(
  parameters: ParameterSet,
  own: Path,
  context: Generating,
): { manifest?: Manifest; gap?: string } {
  const { set, syntax, budget } = context
  const template = overlaid(getAt(set.object, TEMPLATE), getAt(set.object, own))
  if (!isMap(template)) return { gap: parameters.gap ?? 'it has no template' }
  const decisive = new Substitution(parameters, syntax, budget)
  const incidental = new Substitution(parameters, syntax, budget)
  const rest = DECISIVE.reduce((left, field) => withValue(left, field, undefined), template)
  let app = DECISIVE.reduce(
    (made, field) => {
      const written = getAt(template, field) ?? null
      return written === null ? made : withValue(made, field, decisive.tree(written))
    },
    incidental.tree(rest) as ValueMap,
  )

  const patchText = textAt(set.object, ...PATCH)
  const patch = patchText === undefined ? undefined : decisive.text(patchText)
  if (patch) {
    if (/\$(?:patch|retainKeys)\b/.test(patch.text)) decisive.gap ??= 'its templatePatch has a directive'
    const { values, problem } = readValues(patch.text)
    if (problem && decisive.gap === undefined)
      throw new InputError(problem.message, set.locate({ field: PATCH, line: patch.lines[problem.line ?? 1] }))
    app = withValue(mergePatch(app, values), ['spec', 'project'], getAt(app, ['spec', 'project']))
  }

  const { gap } = decisive
  if (textAt(app, 'metadata', 'name') === undefined) return { gap: gap ?? 'its template has no name' }
  const value = {
    apiVersion: set.object.apiVersion,
    kind: APPLICATION.kind,
    metadata: { ...(app.metadata as ValueMap), namespace: set.object.metadata.namespace ?? null },
    spec: decisive.unknown.size > 0 ? shielded(app.spec ?? {}) : (app.spec ?? {}),
  }
  const locate = (spot?: Spot): Position =>
    spot ? (inPatch(patch, spot, set) ?? inTemplate(spot, own, parameters, context)) : set.locate()
  const unknown = [...decisive.unknown, ...incidental.unknown]
  return { manifest: generatedFrom(set, value, { locate, unknown, partial: gap !== undefined }), gap }
}

/** A generator's template wins field by field, except where it is empty. To Go, `valuesObject` is one field. */
function overlaid(base: Value | undefined, own: Value | undefined, key?: string): Value | undefined {
  if (!isSet(own)) return base
  if (!isMap(base) || !isMap(own) || key === 'valuesObject') return own
  const fields = Object.keys(own).map((name) => [name, overlaid(getKey(base, name), own[name], name) ?? null] as const)
  return { ...base, ...Object.fromEntries(fields) }
}

/** Argo CD fills in `${NAME}` in parameters and file names, which would turn what is unknown into nothing. */
function shielded(value: Value, key?: string): Value {
  if (key === 'parameters' || key === 'valueFiles')
    return mapStrings(value, (text) => text.replaceAll('${param_', '$$${param_'))
  if (Array.isArray(value)) return value.map((item) => shielded(item))
  if (!isMap(value) || key === 'valuesObject') return value
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, shielded(child, name)]))
}

function inPatch(patch: Filled | undefined, spot: Spot, set: Manifest): Position | undefined {
  if (!patch) return undefined
  const { values: value } = readValues(patch.text)
  const field = getAt(value, spot.field)
  if (field === undefined || (isMap(field) && getAt(field, spot.path ?? []) === undefined)) return undefined
  const { line = 1 } = locateIn({ file: '', value, slice: () => ({ text: patch.text, line: 1 }) }, spot)
  return set.locate({ field: PATCH, line: patch.lines[line] })
}

function inTemplate(spot: Spot, own: Path, parameters: ParameterSet, { set, syntax }: Generating): Position {
  const field = [...(isSet(getAt(set.object, [...own, ...spot.field])) ? own : TEMPLATE), ...spot.field]
  const text = textAt(set.object, ...field)
  if (text === undefined) return set.locate({ ...spot, field })
  // Values that are one parameter are edited where that is written.
  const [, action] = /^\{\{([^{}]+)\}\}$/.exec(text.trim()) ?? []
  const named = action !== undefined && field.at(-1) === 'values' ? pathOf(action.trim(), syntax) : undefined
  const lenient = new Substitution(parameters, { ...syntax, missingKey: undefined }, new Budget())
  const line = lineInTemplate(lenient.text(text), spot)
  return (named && parameters.locate?.({ ...spot, field: named })) ?? set.locate({ field, line })
}
