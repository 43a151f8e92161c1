// An Application's status names no generation. It repeats the sources that it is about.
import type { KubeObject } from '../../kube/object.ts'
import { isSet, listAt, textAt, timeAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isEqual, isMap, type Value } from '../../values/value.ts'
import type { Health } from '../status.ts'
import { DRY_SOURCE, sourcesUnder } from './sources.ts'

const OPERATION = ['status', 'operationState']
const HYDRATION = ['status', 'sourceHydrator', 'currentOperation']
const COMPARED = ['repoURL', 'chart', 'path', 'targetRevision', 'helm']

export function argoHealth(app: KubeObject): Health {
  const at = (...path: Path): string | undefined => textAt(app, 'status', ...path)
  const drySource = getAt(app, DRY_SOURCE)
  if (isMap(drySource)) {
    const isCurrent = isEqual(essenceOf(drySource), essenceOf(getAt(app, [...HYDRATION, ...DRY_SOURCE.slice(1)])))
    const phase = isCurrent ? textAt(app, ...HYDRATION, 'phase') : undefined
    if (phase !== 'Hydrated') return { state: phase === 'Failed' ? 'failing' : 'pending' }
    const hydrated = textAt(app, ...HYDRATION, 'hydratedSHA')
    if (hydrated !== at('sync', 'revision')) return { state: 'pending' }
  }
  const isAboutSpec = (parent: Path): boolean =>
    isMap(drySource) || isEqual(sourcesOf(app, parent), sourcesOf(app, ['spec']))
  const error = listAt(app, 'status', 'conditions').find((one) => textAt(one, 'type')?.endsWith('Error'))
  if (!isAboutSpec(['status', 'sync', 'comparedTo']))
    return { state: 'pending', since: timeAt(error, 'lastTransitionTime') }
  if (error) return { state: 'failing' }

  const [phase, health] = [textAt(app, ...OPERATION, 'phase'), at('health', 'status')]
  if (phase === 'Running' || phase === 'Terminating')
    return { state: 'pending', since: timeAt(app, ...OPERATION, 'startedAt') }
  if ((phase === 'Failed' || phase === 'Error') && isAboutSpec([...OPERATION, 'syncResult']))
    return { state: 'failing' }
  // Until it is synced, its health is that of the earlier values.
  const synced = at('sync', 'status') === 'Synced'
  if (health === 'Healthy') return { state: synced ? 'healthy' : 'pending' }
  if (synced && health === 'Degraded') return { state: 'failing' }
  if (synced && health === 'Suspended') return { state: 'suspended' }
  return { state: 'pending', since: timeAt(app, 'status', 'health', 'lastTransitionTime') }
}

function sourcesOf(app: KubeObject, parent: Path): Value {
  return sourcesUnder(app, parent).map((at) => essenceOf(getAt(app, at)))
}

function essenceOf(source: Value | undefined): Value {
  return COMPARED.map((field) => throughGo(getAt(source, [field]) ?? null, false))
}

/** Go leaves out empty fields, but not inside `valuesObject`. There, the patch that writes the status drops nulls. */
function throughGo(value: Value, raw: boolean): Value {
  if (Array.isArray(value)) return value.map((item) => throughGo(item, raw))
  if (!isMap(value)) return raw || isSet(value) ? value : null
  const fields = Object.entries(value)
    .map(([key, child]) => [key, throughGo(child, raw || key === 'valuesObject')] as const)
    .filter(([, child]) => (raw ? child !== null : isSet(child)))
  return raw || fields.length > 0 ? Object.fromEntries(fields) : null
}
