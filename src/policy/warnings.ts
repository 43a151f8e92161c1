// What is valid in a policy or exception, but probably a mistake. A chart may really have such a key, so it is no error.
import { quote } from '../base/nearest.ts'
import { dottedKeysIn } from '../values/dotted-keys.ts'
import { isSet, listAt } from '../values/fields.ts'
import { getAt, type Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import type { FieldError } from './problems.ts'

const PATH_MISTAKES: [mistake: RegExp, advice: string][] = [
  [/^spec\.values(Content|Object)?(\.|$)/, 'paths start at the top of the values, not of the release object'],
  [/^\//, 'write dots between keys, not slashes'],
  [/=/, 'a path holds no value; use "enforce" to give one'],
]

/** For an object that parsed. */
export function warningsAbout(object: ValueMap): FieldError[] {
  if (object.kind === 'ValuesException') return missingLimits(object)
  if (object.kind !== 'ValuesPolicy') return []
  const itemsAt = (...field: Path): [Path, Value][] => {
    const list = getAt(object, field)
    return Array.isArray(list) ? list.map((item, i) => [[...field, i], item]) : []
  }
  const writers = [['spec'], ['spec', 'object'], ...itemsAt('spec', 'each').map(([field]) => field)]
  const keys = writers.flatMap((writer) =>
    ['defaults', 'enforce'].flatMap((verb) => {
      const values = getAt(object, [...writer, verb])
      return (isMap(values) ? dottedKeysIn(values) : []).map((path) => ({
        field: [...writer, verb, ...path],
        message: 'this is one key with dots in it, not a path; nest its parts instead',
      }))
    }),
  )
  const paths = ['lock', 'allowOnly', 'immutable', 'secretOnly']
    .flatMap((verb) => itemsAt('spec', verb))
    .flatMap(([field, text]) => {
      if (typeof text !== 'string') return []
      const [, advice] = PATH_MISTAKES.find(([mistake]) => mistake.test(text)) ?? []
      return advice === undefined ? [] : [{ field, message: `${quote(text)} probably names nothing: ${advice}` }]
    })
  return [...keys, ...paths]
}

/** An exception may do without some of its limits. It warns when it covers every release, or has no other limit. */
function missingLimits(exception: ValueMap): FieldError[] {
  const has = (field: string): boolean => isSet(getAt(exception, ['spec', field]))
  const coversAll = !has('match') || !listAt(exception, 'spec', 'match').every(isSet)
  const gaps = [
    has('paths') || has('objects') ? [] : 'has no paths, so it lifts the whole policy',
    has('expires') ? [] : 'has no expires, so it never ends',
    has('reason') ? [] : 'gives no reason',
  ]
  if (!coversAll && gaps.flat().length < gaps.length) return []
  const all = [coversAll ? 'has no match that limits it, so it covers every release' : [], ...gaps].flat()
  return [{ field: ['spec'], message: `this exception ${all.join('; it ')}` }]
}
