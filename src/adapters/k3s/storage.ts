// Where the Job of a HelmChart has Helm keep its records.
import { foundObject, refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo } from '../../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../../kube/resources.ts'
import { textAt } from '../../values/fields.ts'
import type { RecordStorage } from '../adapter.ts'
import { HELM_CHART, HELM_CHART_CONFIG } from './resources.ts'

export function k3sStorage(object: KubeObject, view: ObjectReader): RecordStorage | undefined {
  const { kind, namespace, name } = refOf(object)
  if (kind !== HELM_CHART.kind) return undefined
  const targetNamespace = textAt(object, 'spec', 'targetNamespace') ?? namespace
  const config = foundObject(view.get(refTo(HELM_CHART_CONFIG, namespace, name)))
  const failurePolicy = textAt(config, 'spec', 'failurePolicy') ?? textAt(object, 'spec', 'failurePolicy')
  return {
    kind: (textAt(object, 'spec', 'driver') === 'configmap' ? CONFIG_MAP : SECRET).kind,
    namespace: targetNamespace,
    name,
    targetNamespace,
    writer: `system:serviceaccount:${namespace}:helm-${name}`,
    reinstalls: (failurePolicy ?? 'reinstall') === 'reinstall',
  }
}
