import { messageOf } from '../base/errors.ts'
import { quote, suggestion } from '../base/nearest.ts'
import { textAt } from '../values/fields.ts'
import { limitProblem } from '../values/limits.ts'
import { isMap, withSortedKeys, type Value, type ValueMap } from '../values/value.ts'
import { remainsOf } from './broken.ts'
import {
  API_VERSION,
  KINDS,
  type ChartProfileSpec,
  type KindName,
  type Profile,
  type RolloutSpec,
  type ValuesExceptionSpec,
  type ValuesOverlaySpec,
} from './kinds.ts'
import type { Overlay } from './model.ts'
import { Problems, type FieldError } from './problems.ts'
import { readException, type Exception } from './read-exception.ts'
import { readMirror, type ScopedMirror } from './read-mirror.ts'
import { readPolicy, type ScopedPolicy } from './read-policy.ts'
import { readProfile } from './read-profile.ts'
import { readRollout, type Rollout } from './rollout.ts'
import { sealOf } from './seal.ts'
import { checkShape } from './shape.ts'

export { describeError, type FieldError } from './problems.ts'
export type { Exception } from './read-exception.ts'

export interface Resources {
  ValuesPolicy: ScopedPolicy
  RegistryMirror: ScopedMirror
  ValuesException: Exception
  ChartProfile: Profile
  ValuesOverlay: Overlay
}

export interface Broken {
  ok: false
  /** As written: it may be none of ours. */
  kind: string
  name: string
  errors: FieldError[]
  /** What can be read of it all the same. */
  object: ValueMap
  /** A ChartProfile that the controller made. */
  learnt?: true
}

type Compiled = {
  [K in KindName]: { ok: true; kind: K; name: string; resource: Resources[K]; rollout?: Rollout }
}[KindName]

/** `object` is what was parsed. */
export type Parsed = (Compiled & { object: ValueMap }) | Broken

/** Checks and compiles an object of our API group. It never throws, and reports all that is wrong at once. */
export function parseResource(object: ValueMap): Parsed {
  const kind = textAt(object, 'kind') ?? ''
  const name = textAt(object, 'metadata', 'name') ?? ''
  const problems = new Problems()
  try {
    const parsed = read(object, kind, name, problems)
    if (parsed && problems.errors.length === 0) return { ...parsed, object }
  } catch (error) {
    problems.add([], `cannot be read: ${messageOf(error)}`)
  }
  const learnt = kind === 'ChartProfile' && textAt(object, 'spec', 'digest') !== undefined
  return {
    ok: false,
    kind,
    name,
    errors: problems.errors,
    object: remainsOf(object, kind, name),
    ...(learnt && { learnt }),
  }
}

function read(object: ValueMap, kindName: string, name: string, problems: Problems): Compiled | undefined {
  const definition = KINDS.find(({ kind }) => kind === kindName)
  if (!definition) {
    const valid = KINDS.map(({ kind }) => kind)
    problems.add(['kind'], `unknown kind ${quote(kindName)} in ${API_VERSION}; ${suggestion(kindName, valid)}`)
    return undefined
  }
  const pastLimit = limitProblem(object.spec ?? null)
  if (pastLimit) {
    problems.add(['spec'], pastLimit.message)
    return undefined
  }
  const spec = withoutEmptyFields(object.spec ?? {})
  if (isMap(spec) && spec.object !== undefined) spec.object = withoutEmptyFields(spec.object)
  // The status is the controller's, and may be that of a later version.
  checkShape(definition.schema, { ...object, spec, status: {} }, [], problems)
  if (!isMap(spec) || problems.isFull) return undefined

  const { kind } = definition
  if (sealOf(object) && spec.rollout !== undefined)
    problems.add(['spec', 'rollout'], 'a sealed policy applies to every release at once, and takes no rollout')
  const rollout = isMap(spec.rollout) && { rollout: readRollout(spec.rollout as RolloutSpec, problems) }
  switch (kind) {
    case 'ValuesPolicy':
      return { ok: true, kind, name, resource: readPolicy(name, spec, sealOf(object), problems), ...rollout }
    case 'RegistryMirror':
      return { ok: true, kind, name, resource: readMirror(name, spec, problems), ...rollout }
    case 'ValuesException':
      return { ok: true, kind, name, resource: readException(name, spec as ValuesExceptionSpec, problems) }
    case 'ChartProfile':
      return { ok: true, kind, name, resource: readProfile(name, spec as ChartProfileSpec, problems) }
    case 'ValuesOverlay': {
      const { release, order = 0, values = {} } = spec as ValuesOverlaySpec
      const namespace = textAt(object, 'metadata', 'namespace') ?? 'default'
      const sorted = withSortedKeys(values as ValueMap)
      return { ok: true, kind, name, resource: { name, namespace, release, order, values: sorted } }
    }
  }
}

/** `lock:` with nothing after it is null, which the API server drops. A file reads the same. */
function withoutEmptyFields(fields: Value): Value {
  return isMap(fields) ? Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)) : fields
}
