// Bundles that Fleet makes from a GitRepo or a HelmOp. Anyone can forge the marks of one, so they only stop our writes.
import { semver } from '../../base/libraries.ts'
import { foundObject, namespaceOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo } from '../../kube/reference.ts'
import { isSet, listAt, textAt } from '../../values/fields.ts'
import { limitProblem } from '../../values/limits.ts'
import { getAt, merge } from '../../values/tree.ts'
import { isEqual, isMap, type Value, type ValueMap } from '../../values/value.ts'
import { isFromCheckout } from './checkout.ts'
import { BUNDLE, GIT_REPO_LABEL, HELM_OP, HELM_OP_FIELDS, HELM_OP_LABEL } from './resources.ts'

export function isGenerated(object: KubeObject): boolean {
  if (isFromCheckout(object)) return true
  const hasLabel = (label: string): boolean => textAt(object, 'metadata', 'labels', label) !== undefined
  return (
    object.kind === BUNDLE.kind &&
    (hasLabel(GIT_REPO_LABEL) || hasLabel(HELM_OP_LABEL) || textAt(object, 'spec', 'valuesHash') !== undefined)
  )
}

/** True when the chart is downloaded. Otherwise it is among the Bundle's files, whatever `helm.repo` says. */
export function downloadsChart(object: KubeObject): boolean {
  return object.kind === HELM_OP.kind || isMap(getAt(object, ['spec', 'helmOpOptions']))
}

/** True for a Bundle that says just what its HelmOp says, and so was judged as that. */
export function isCopyOfHelmOp(bundle: KubeObject, view: ObjectReader): boolean {
  if (bundle.kind !== BUNDLE.kind || !isGenerated(bundle) || !downloadsChart(bundle)) return false
  const spec = foundObject(view.get(refTo(HELM_OP, namespaceOf(bundle), bundle.metadata.name)))?.spec
  if (!isMap(spec) || !isMap(bundle.spec) || limitProblem(spec) || limitProblem(bundle.spec)) return false
  const [range, version] = [spec, bundle.spec].map((one) => textAt(one, 'helm', 'version'))
  const isResolved = version !== undefined && isInRange(version, range ?? '*')
  const expected = merge(bundleSpecOf(spec), isResolved ? { helm: { version } } : {})
  return isEqual(withoutOmitted(expected), withoutOmitted({ ...bundle.spec, helmOpOptions: null }))
}

function isInRange(version: string, range: string): boolean {
  try {
    return new (semver().Range)(range.replaceAll(',', ' ')).test(version)
  } catch {
    return false
  }
}

/** Mirrors `calculateBundle` in https://github.com/rancher/fleet/tree/main/internal/cmd/controller/helmops */
function bundleSpecOf(spec: ValueMap): ValueMap {
  const targets = listAt(spec, 'targets')
    .filter(isMap)
    .map((target, i): ValueMap => {
      const name = textAt(target, 'name') ?? `target${String(i).padStart(3, '0')}`
      const { helm } = target
      if (!isMap(helm)) return { ...target, name }
      const inherited = (key: string): Value => textAt(helm, key) ?? textAt(spec, 'helm', key) ?? null
      const chart = { repo: inherited('repo'), chart: inherited('chart'), version: inherited('version') }
      return { ...target, name, helm: { ...helm, ...chart } }
    })
  const dropped = [...HELM_OP_FIELDS, 'resources', 'helmOpOptions']
  return {
    ...Object.fromEntries(Object.entries(spec).filter(([field]) => !dropped.includes(field))),
    targets: targets.length > 0 ? targets : [{ name: 'default', clusterGroup: 'default' }],
  }
}

/** Without what Go's types leave out. Values pass through them whole, and an empty selector matches every cluster. */
function withoutOmitted(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutOmitted)
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value)
      .map(
        ([key, child]) => [key, key === 'values' || key === 'templateValues' ? child : withoutOmitted(child)] as const,
      )
      .filter(([key, child]) => isSet(child) || (key.endsWith('Selector') && isMap(child))),
  )
}
