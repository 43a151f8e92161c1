// Reads what Flux writes into a HelmRelease's status:
// https://github.com/fluxcd/helm-controller/blob/main/api/v2/helmrelease_types.go
import { conditionOf, namespaceOf, type KubeObject } from '../../kube/object.ts'
import { countAt, listAt, textAt, timeAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Release } from '../model.ts'
import { ownerOf, type Claim, type Health, type Revision, type Status, type Trail } from '../status.ts'
import { shortened } from './installation.ts'

const WAITING = ['DependencyNotReady', 'Progressing', 'SourceNotReady', 'HealthCheckCanceled']
/** Under the reason ArtifactFailed, while source-controller fills its storage again after a restart. */
const AWAITS_ARTIFACT = 'Source not ready'
const REMEDIED = ['RollbackSucceeded', 'UninstallSucceeded']

export function fluxClaims(object: KubeObject, declared: readonly Release[]): Claim[] {
  return declared.map(({ releaseName, identity, chart, suspended }) => {
    const name = shortened(releaseName)
    const cluster = clusterOf(object)
    const storage = textAt(object, 'status', 'storageNamespace') ?? textAt(object, 'spec', 'storageNamespace')
    return {
      controller: 'flux',
      owner: ownerOf(object),
      name,
      namespace: identity.targetNamespace,
      cluster,
      storageNamespace: cluster === undefined ? (storage ?? identity.namespace) : undefined,
      chart: chart.name,
      wanted: chart.version,
      status: suspended ? { state: 'suspended' } : statusOf(object),
      latest: revisionsOf(object, name).at(-1),
    }
  })
}

export function fluxTrail(object: KubeObject, { name }: Claim): Trail {
  const revisions = revisionsOf(object, name)
  return { source: 'flux', revisions, complete: revisions[0]?.revision === 1 }
}

/** `Ready` stays as it was until Flux acts on a new generation, and names the one that it is about. */
export function fluxHealth(object: KubeObject): Health {
  if (getAt(object, ['spec', 'suspend']) === true) return { state: 'suspended' }
  const ready = conditionOf(object, 'Ready')
  const seen = countAt(ready, 'observedGeneration') ?? countAt(object, 'status', 'observedGeneration')
  if (seen !== countAt(object, 'metadata', 'generation')) return { state: 'pending' }
  const state = statusOf(object)?.state
  if (state === 'deployed') return { state: 'healthy' }
  return state === 'failed' ? { state: 'failing' } : { state: 'pending', since: timeAt(ready, 'lastTransitionTime') }
}

/** Another cluster goes by the object that holds its kubeconfig, which we do not open. */
function clusterOf(object: KubeObject): string | undefined {
  const nameOf = (reference: string): string | undefined => textAt(object, 'spec', 'kubeConfig', reference, 'name')
  const name = nameOf('secretRef') ?? nameOf('configMapRef')
  return name && `${namespaceOf(object)}/${name}`
}

function statusOf(object: KubeObject): Status | undefined {
  const ready = conditionOf(object, 'Ready')
  if (!ready) return undefined
  const [status, cause = '', reason] = ['status', 'reason', 'message'].map((key) => textAt(ready, key))
  if (status === 'True') {
    const seen = countAt(ready, 'observedGeneration') ?? countAt(object, 'status', 'observedGeneration') ?? Infinity
    const isStale = seen < Number(getAt(object, ['metadata', 'generation']))
    return isStale
      ? { state: 'pending', reason: 'Flux has not seen the latest change.', safe: true }
      : { state: 'deployed' }
  }
  if (status !== 'False' || WAITING.includes(cause) || reason?.startsWith(AWAITS_ARTIFACT))
    return { state: 'pending', reason }
  // After a remedy, Ready tells of the remedy and Released of the failure.
  const failure = REMEDIED.includes(cause) ? textAt(conditionOf(object, 'Released'), 'message') : undefined
  return { state: 'failed', reason: failure ?? reason ?? cause }
}

function revisionsOf(object: KubeObject, name: string): Revision[] {
  const snapshots = listAt(object, 'status', 'history')
    .filter((snapshot) => textAt(snapshot, 'name') === name)
    .map((snapshot) => ({ snapshot, revision: countAt(snapshot, 'version') ?? 0 }))
    .sort((a, b) => a.revision - b.revision)
  return snapshots.map(({ snapshot, revision }, i) => {
    const [before, after] = [snapshots[i - 1]?.snapshot, snapshot].map((one) => textAt(one, 'configDigest'))
    return {
      revision,
      source: 'flux',
      time: timeAt(snapshot, 'lastDeployed'),
      status: textAt(snapshot, 'status') ?? 'unknown',
      chart: textAt(snapshot, 'chartName'),
      version: textAt(snapshot, 'chartVersion'),
      appVersion: textAt(snapshot, 'appVersion'),
      valuesChanged: before && after ? before !== after : undefined,
    }
  })
}
