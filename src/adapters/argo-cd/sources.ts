// Where an Application's sources are, and which tool Argo CD renders each with. Mirrors
// https://github.com/argoproj/argo-cd/blob/master/pkg/apis/application/v1alpha1/types.go
import type { KubeObject } from '../../kube/object.ts'
import { isSet, listAt, textAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import { fieldList } from '../adapter.ts'

export const DRY_SOURCE = ['spec', 'sourceHydrator', 'drySource']

/** Argo CD removes a tool's block from `source` and `sources` unless it sets one of these. */
const KEPT_FOR: Readonly<Record<string, readonly string[]>> = {
  kustomize: fieldList(`apiVersions commonAnnotations commonLabels components ignoreMissingComponents images kubeVersion
    namePrefix nameSuffix namespace patches replicas version`),
  directory: fieldList('disableExtensionFilter exclude include jsonnet.extVars jsonnet.libs jsonnet.tlas recurse'),
}

export function sourcesUnder(app: KubeObject, parent: Path): Path[] {
  const several = listAt(app, ...parent, 'sources').map((_, i) => [...parent, 'sources', i])
  if (several.length > 0) return several
  return isMap(getAt(app, [...parent, 'source'])) ? [[...parent, 'source']] : []
}

export function specSources(app: KubeObject): Path[] {
  const sources = sourcesUnder(app, ['spec'])
  // The hydrator replaces `source`, but a sync still picks up `sources`.
  return isMap(getAt(app, DRY_SOURCE)) ? [DRY_SOURCE, ...sources.filter(isOneOfSeveral)] : sources
}

export function isOneOfSeveral(at: Path): boolean {
  return typeof at.at(-1) === 'number'
}

export function isDrySource(at: Path): boolean {
  return at[1] === DRY_SOURCE[1]
}

/** Such a URL names the artifact itself. */
export function isOci(source: Value | undefined): boolean {
  return textAt(source, 'repoURL')?.startsWith('oci://') ?? false
}

/** The chart to take from a Helm repository. Argo CD ignores the field in an OCI source. */
export function repositoryChart(source: Value | undefined): string | undefined {
  return isOci(source) ? undefined : textAt(source, 'chart')
}

export function otherTool(app: KubeObject, at: Path): string | undefined {
  const normalised = at[0] === 'spec' && !isDrySource(at)
  return ['plugin', 'kustomize', 'directory'].find((tool) => {
    const block = getAt(app, [...at, tool])
    const needed = normalised ? KEPT_FOR[tool] : undefined
    return isMap(block) && (needed?.some((field) => says(getAt(block, field.split('.')))) ?? true)
  })
}

function says(value: Value | undefined): boolean {
  return value !== false && isSet(value)
}

/** One of several sources that only lends its files to the others. */
export function rendersNothing(app: KubeObject, at: Path): boolean {
  return isOneOfSeveral(at) && ['path', 'chart'].every((key) => textAt(app, ...at, key) === undefined)
}

export function isChart(app: KubeObject, at: Path): boolean {
  if (textAt(app, ...at, 'chart') !== undefined) return true
  return isSet(getAt(app, [...at, 'helm'])) && mayUseHelm(app, at)
}

/** A folder or artifact with no `helm` block may or may not be a chart, and writing one would force it to be. */
export function mayBeChart(app: KubeObject, at: Path): boolean {
  return !isChart(app, at) && mayUseHelm(app, at)
}

function mayUseHelm(app: KubeObject, at: Path): boolean {
  return !rendersNothing(app, at) && otherTool(app, at) === undefined
}
