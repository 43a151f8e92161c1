import type { KubeObject } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import { digestOf } from '../archive-source.ts'
import { exactVersion } from '../chart-name.ts'
import type { Release } from '../model.ts'
import { ownerOf, type Claim, type Health, type Revision } from '../status.ts'
import { actualTarget, isWatched, VALUES, wantedTarget } from './releases.ts'

const CLAIMED = { healthy: 'deployed', failing: 'failed', pending: 'pending', suspended: 'suspended' } as const

export function k0sClaims(object: KubeObject, declared: readonly Release[]): Claim[] {
  if (!isWatched(object)) return []
  const { name, namespace } = actualTarget(object)
  const state = CLAIMED[k0sHealth(object).state]
  const reason = state === 'failed' ? textAt(object, 'status', 'error') : undefined
  return declared.map(({ chart }) => ({
    controller: 'k0s',
    owner: ownerOf(object),
    name,
    namespace,
    storageNamespace: namespace,
    chart: chart.name,
    wanted: chart.version,
    status: textAt(object, 'status', 'valuesHash') === undefined ? undefined : { state, reason },
    latest: latestOf(object),
  }))
}

/** The status names no generation. It has a hash of the release's name and of the values that were last tried. */
export function k0sHealth(object: KubeObject): Health {
  if (!isWatched(object)) return { state: 'suspended' }
  const tried = `sha256:${textAt(object, 'status', 'valuesHash') ?? ''}`
  if (tried !== digestOf(wantedTarget(object).name + (textAt(object, ...VALUES) ?? ''))) return { state: 'pending' }
  if (textAt(object, 'status', 'error') !== undefined) return { state: 'failing' }
  const [wanted, installed] = ['spec', 'status'].map((part) => exactVersion(textAt(object, part, 'version')))
  return { state: wanted === undefined || wanted === installed ? 'healthy' : 'pending' }
}

/** After an error, the status mixes that attempt with the revision before it. */
function latestOf(object: KubeObject): Revision | undefined {
  const revision = getAt(object, ['status', 'revision'])
  if (typeof revision !== 'number' || textAt(object, 'status', 'error') !== undefined) return undefined
  const [version, appVersion, updated] = ['version', 'appVersion', 'updated'].map((one) =>
    textAt(object, 'status', one),
  )
  return { revision, source: 'k0s', status: 'deployed', version, appVersion, time: timeOf(updated) }
}

/** From Go's `2030-01-02 15:04:05.123 +0100 CET m=+9.5`. */
function timeOf(text = ''): string | undefined {
  const [, day = '', time = '', zone = ''] = /^(\S+) ([\d:]+)\S* ([+-]\d{4})/.exec(text) ?? []
  const date = new Date(`${day}T${time}${zone.slice(0, 3)}:${zone.slice(3)}`)
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().replace('.000', '')
}
