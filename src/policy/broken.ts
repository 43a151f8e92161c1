// What can still be read of an object that does not compile.
import { limitProblem } from '../values/limits.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import { Problems } from './problems.ts'
import { recordedSpecs, specsInForce } from './rollout.ts'
import { EXCLUDE, MATCH, struct } from './schema/common.ts'
import { readScope, type Scope } from './selector.ts'
import { checkShape } from './shape.ts'

const SCOPE = struct([], { match: MATCH, exclude: EXCLUDE })

function fieldsOf(object: ValueMap, ...names: string[]): ValueMap {
  const fields = Object.entries(isMap(object.spec) ? object.spec : {})
  return Object.fromEntries(fields.filter(([name, value]) => names.includes(name) && !limitProblem(value)))
}

/** Safe to copy, however deep the object is. It does not compile either, and has the same scope and recorded specs. */
export function remainsOf(object: ValueMap, kind: string, name: string): ValueMap {
  const spec = { ...fieldsOf(object, 'match', 'exclude', 'action'), broken: true }
  const remains = { kind, metadata: { name }, spec }
  const recorded = recordedSpecs(object)
  if (!recorded) return remains
  const isUndone = !limitProblem(object.spec ?? null) && !specsInForce(object)
  const rollout = { completed: recorded.completed, stages: isUndone ? [] : recorded.stages } as ValueMap
  return { ...remains, spec: { ...spec, rollout: {} }, status: { rollout } }
}

export function isRemains(object: ValueMap): boolean {
  return getAt(object, ['spec', 'broken']) === true
}

/** The releases that it may be meant for: all of them, if the fault is in a selector. */
export function presumedScope(remains: ValueMap): Scope {
  const problems = new Problems()
  const fields = fieldsOf(remains, 'match', 'exclude')
  checkShape(SCOPE, fields, ['spec'], problems)
  const scope = readScope(fields, problems)
  return problems.errors.length === 0 ? scope : readScope({}, problems)
}

export function onlyAudits(remains: ValueMap): boolean {
  return getAt(remains, ['spec', 'action']) === 'Audit'
}
