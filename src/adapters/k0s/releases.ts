// A Chart as a release. Mirrors
// https://github.com/k0sproject/k0s/blob/main/pkg/component/controller/extensions_controller.go
import { once } from '../../base/once.ts'
import { namespaceOf, refOf, type KubeObject } from '../../kube/object.ts'
import { SECRET } from '../../kube/resources.ts'
import { textAt } from '../../values/fields.ts'
import type { RecordStorage } from '../adapter.ts'
import { chartNames } from '../chart-name.ts'
import { asSlot, composeAsHelm, textLayer } from '../layers.ts'
import type { Advice, AdviceRule, Identity, Release } from '../model.ts'
import { chartOf } from './chart.ts'
import { WATCHED_NAMESPACE } from './resources.ts'

export const VALUES = ['spec', 'values']

/** A Helm release. */
interface Target {
  name: string
  namespace: string
}

export function isWatched(object: KubeObject): boolean {
  return namespaceOf(object) === WATCHED_NAMESPACE
}

export function wantedTarget(object: KubeObject): Target {
  return {
    name: textAt(object, 'spec', 'releaseName') ?? object.metadata.name,
    namespace: textAt(object, 'spec', 'namespace') ?? 'default',
  }
}

/** Once it is installed, k0s upgrades the release that the status names, whatever the spec says by then. */
export function actualTarget(object: KubeObject): Target {
  const wanted = wantedTarget(object)
  const name = textAt(object, 'status', 'releaseName')
  return name === undefined ? wanted : { name, namespace: textAt(object, 'status', 'namespace') ?? wanted.namespace }
}

export function k0sRelease(object: KubeObject): Release {
  const base = refOf(object)
  const chart = chartOf(object)
  const identityAs = ({ name, namespace }: Target): Identity => ({
    kind: base.kind,
    names: [...new Set([base.name, name])],
    namespace: base.namespace,
    targetNamespace: namespace,
    charts: chartNames(chart.name, name),
    chartVersion: chart.version,
  })
  const [wanted, actual] = [wantedTarget(object), actualTarget(object)]
  const isMoved = wanted.name !== actual.name || wanted.namespace !== actual.namespace
  return {
    identity: identityAs(actual),
    alias: isMoved ? identityAs(wanted) : undefined,
    releaseName: actual.name,
    chart,
    members: [object],
    base,
    // k0s parses the text as it stands, without ending its last line.
    layers: once(() => [asSlot(textLayer(object, VALUES, undefined, 'helm3'))]),
    compose: composeAsHelm,
    channels: [],
    advice: isWatched(object) ? [] : [ignoredAdvice(object)],
  }
}

function ignoredAdvice(object: KubeObject): Advice {
  return {
    rule: 'chartNamespace' as AdviceRule,
    place: { object: refOf(object), field: ['metadata', 'namespace'] },
    message: `k0s installs only the Charts in ${WATCHED_NAMESPACE}. Move this one there, and name its target in spec.namespace.`,
  }
}

/** A Chart that k0s ignores owns no record, so a team cannot claim another's release with one. */
export function k0sStorage(object: KubeObject): RecordStorage | undefined {
  if (!isWatched(object)) return undefined
  const { name, namespace } = actualTarget(object)
  return { kind: SECRET.kind, namespace, name, targetNamespace: namespace, reinstalls: false }
}
