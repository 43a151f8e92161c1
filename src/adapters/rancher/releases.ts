// A ProjectHelmChart, and the HelmChart that its operator generates. Mirrors
// https://github.com/rancher/helm-project-operator
import { once } from '../../base/once.ts'
import { foundObject, namespaceOf, refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
import { textAt } from '../../values/fields.ts'
import { getAt, startsWith, type Path } from '../../values/tree.ts'
import { isEqual, isMap, type Value, type ValueMap } from '../../values/value.ts'
import { located, noArchive } from '../archive-source.ts'
import { asSlot, composeAsHelm, treeLayer } from '../layers.ts'
import type { Identity, Release } from '../model.ts'
import { HELM_API_VERSION, OWNER_GVK, OWNER_NAME, OWNER_NAMESPACE, PROJECT_HELM_CHART } from './resources.ts'

const VALUES = ['spec', 'values']
const OPERATOR_VALUES = ['global', 'cattle']

export function projectRelease(object: KubeObject): Release {
  const base = refOf(object)
  const place = { object: base, field: ['spec', 'helmApiVersion'] }
  return {
    identity: identityOf(object),
    releaseName: textAt(object, 'status', 'releaseName') ?? base.name,
    chart: {
      name: textAt(object, ...place.field),
      place,
      repositories: () => [],
      ...located(() => noArchive('it is built into its operator')),
    },
    members: [object],
    base,
    layers: once(() => [asSlot(treeLayer(object, VALUES))]),
    compose: composeAsHelm,
    channels: [],
    advice: [],
  }
}

function identityOf(project: KubeObject): Identity {
  const { kind, name, namespace } = refOf(project)
  const charts = [textAt(project, 'spec', 'helmApiVersion') ?? name]
  return { kind, names: [name], namespace, targetNamespace: namespace, charts }
}

/** The ProjectHelmChart that an operator generated this HelmChart from. */
export function projectRefOf(helmChart: KubeObject): ObjectRef | undefined {
  const annotation = (name: string): string | undefined => textAt(helmChart, 'metadata', 'annotations', name)
  const [namespace, name] = [annotation(OWNER_NAMESPACE), annotation(OWNER_NAME)]
  if (!annotation(OWNER_GVK)?.endsWith(`Kind=${PROJECT_HELM_CHART.kind}`)) return undefined
  return namespace === undefined || name === undefined ? undefined : refTo(PROJECT_HELM_CHART, namespace, name)
}

export interface Project {
  identity: Identity
  isOperators: (values: ValueMap, path: Path) => boolean
}

/** For a HelmChart that a project operator generated: whose it is, and which of its values are the operator's. */
export function projectOf(helmChart: KubeObject, view: ObjectReader): Project | undefined {
  const api = textAt(helmChart, 'metadata', 'labels', HELM_API_VERSION)
  const ref = projectRefOf(helmChart)
  if (api === undefined && !ref) return undefined
  const parent = ref && foundObject(view.get(ref))
  if (parent) {
    const values = getAt(parent, VALUES)
    return {
      identity: identityOf(parent),
      isOperators: (child, path) => path.length > 0 && !isPassedOn(values, child, path),
    }
  }
  const namespace = ref?.namespace ?? namespaceOf(helmChart)
  // The label holds the API's group alone.
  const charts = api === undefined ? [] : [api, `${api}/v1alpha1`]
  const names = [ref?.name ?? helmChart.metadata.name]
  return {
    identity: { kind: PROJECT_HELM_CHART.kind, names, namespace, targetNamespace: namespace, charts },
    isOperators: (_, path) => startsWith(path, OPERATOR_VALUES),
  }
}

/** True when the child holds, at or above the path, what the project set there. */
function isPassedOn(project: Value | undefined, child: ValueMap, path: Path): boolean {
  return path.some((_, i) => {
    const at = path.slice(0, i + 1)
    const value = getAt(project, at)
    return isMap(value) ? i === path.length - 1 : value !== undefined && isEqual(value, getAt(child, at))
  })
}
