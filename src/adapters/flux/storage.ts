// Where Flux has Helm keep a HelmRelease's records.
import { NO_OBJECTS, namespaceOf, type KubeObject } from '../../kube/object.ts'
import { SECRET } from '../../kube/resources.ts'
import { listAt, textAt } from '../../values/fields.ts'
import type { RecordStorage } from '../adapter.ts'
import { shortened } from './installation.ts'
import { fluxRelease } from './releases.ts'

export function fluxStorage(object: KubeObject): RecordStorage | undefined {
  const { releaseName, identity, remote } = fluxRelease(object, NO_OBJECTS)
  if (remote) return undefined
  const name = shortened(releaseName)
  const { targetNamespace } = identity
  const wasDeployed = listAt(object, 'status', 'history').some(
    (snapshot) =>
      textAt(snapshot, 'name') === name &&
      textAt(snapshot, 'namespace') === targetNamespace &&
      ['deployed', 'superseded'].includes(textAt(snapshot, 'status') ?? ''),
  )
  return {
    kind: SECRET.kind,
    namespace: textAt(object, 'spec', 'storageNamespace') ?? namespaceOf(object),
    name,
    targetNamespace,
    reinstalls: textAt(object, 'spec', 'upgrade', 'remediation', 'strategy') === 'uninstall',
    wasDeployed,
  }
}
