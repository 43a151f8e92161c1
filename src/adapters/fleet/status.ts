// Fleet sums up the clusters of a HelmOp or a Bundle in its status, and keeps no history there.
import type { KubeObject } from '../../kube/object.ts'
import { countAt, listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Release } from '../model.ts'
import { ownerOf, type Claim, type Health, type Status } from '../status.ts'

export function fleetClaims(object: KubeObject, declared: readonly Release[]): Claim[] {
  return declared
    .filter(({ presumed }) => !presumed)
    .map(({ releaseName, identity, chart, part }) => ({
      controller: 'fleet',
      owner: ownerOf(object, part),
      name: releaseName,
      namespace: identity.targetNamespace,
      cluster: identity.clusters?.[0] ?? '*',
      chart: chart.name,
      wanted: chart.version,
      status: statusOf(object),
    }))
}

export function fleetHealth(object: KubeObject): Health {
  const state = statusOf(object)?.state
  if (state === 'suspended') return { state }
  // A HelmOp's status names no generation.
  const seen = countAt(object, 'status', 'observedGeneration')
  if (seen !== undefined && seen < (countAt(object, 'metadata', 'generation') ?? 0)) return { state: 'pending' }
  return { state: state === 'deployed' ? 'healthy' : state === 'failed' ? 'failing' : 'pending' }
}

function statusOf(object: KubeObject): Status | undefined {
  if (getAt(object, ['spec', 'paused']) === true) return { state: 'suspended' }
  const rejection = listAt(object, 'status', 'conditions').find(
    (condition) => textAt(condition, 'type') === 'Accepted' && textAt(condition, 'status') === 'False',
  )
  if (rejection) return { state: 'failed', reason: textAt(rejection, 'message') }
  const summary = getAt(object, ['status', 'summary'])
  if (summary === undefined) return undefined
  const count = (state: string): number => countAt(summary, state) ?? 0
  const reason = `${count('ready')} of ${count('desiredReady')} clusters are ready`
  if (count('errApplied') > 0) return { state: 'failed', reason, safe: true }
  if (count('ready') >= count('desiredReady')) return { state: 'deployed' }
  return { state: count('modified') > 0 ? 'out-of-sync' : 'pending', reason, safe: true }
}
