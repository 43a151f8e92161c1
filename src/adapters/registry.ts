// Finds the adapter for an object, and gathers what all adapters declare.
import { groupOf, type KubeObject, type ObjectReader } from '../kube/object.ts'
import { isOf, refKey, refTo, type ObjectRef } from '../kube/reference.ts'
import type { Resource } from '../kube/resources.ts'
import { findAll, parsePattern } from '../values/pattern.ts'
import { merge, type Path } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import type { Adapter, RecordStorage, ReleaseResource, Sample } from './adapter.ts'
import { plainHelm } from './plain-helm.ts'
import { ADAPTERS } from './list.ts'
import type { Release } from './model.ts'

export const RELEASE_RESOURCES: readonly ReleaseResource[] = ADAPTERS.flatMap((adapter) => adapter.resources)
/** What policies and overlays call each adapter's releases. */
export const RELEASE_KINDS = ADAPTERS.map(({ resources }) => resources[0].kind)
/** What selectors and overlays may name: plain Helm too. */
export const SELECTABLE_KINDS = [...RELEASE_KINDS, plainHelm.resources[0].kind]
/** The kinds of which one object can hold many releases. */
export const MANY_RELEASE_KINDS: ReadonlySet<string> = new Set(
  ADAPTERS.flatMap((adapter) => (adapter.repeatedInput ? adapter.resources.map(({ kind }) => kind) : [])),
)
export const INJECTED_INTO_RECORDS = ADAPTERS.flatMap((adapter) => adapter.injectedIntoRecords ?? []).map(parsePattern)
export const SOURCE_RESOURCES: readonly Resource[] = [...new Set(ADAPTERS.flatMap((adapter) => adapter.sources ?? []))]

type Kind = Pick<ObjectRef, 'group' | 'kind'>

const kindOf = (object: KubeObject): Kind => ({ group: groupOf(object.apiVersion), kind: object.kind })

export function releaseResourceOf(kind: Kind): ReleaseResource | undefined {
  return releaseAdapterOf(kind)?.resources.find((resource) => isOf(resource, kind))
}

export function releaseAdapterOf(kind: Kind): Adapter | undefined {
  if (isOf(plainHelm.resources[0], kind)) return plainHelm
  return ADAPTERS.find(({ resources }) => resources.some((resource) => isOf(resource, kind)))
}

/** The adapter that reads this release object or source. */
export function adapterOf(object: KubeObject): Adapter | undefined {
  const kind = kindOf(object)
  return releaseAdapterOf(kind) ?? ADAPTERS.find(({ sources = [] }) => sources.some((source) => isOf(source, kind)))
}

export function releasesOf(object: KubeObject, view: ObjectReader): Release[] {
  return releaseAdapterOf(kindOf(object))?.releases(object, view) ?? []
}

/** The fields in which an object holds values. */
export function valueFieldsOf(object: KubeObject): Path[] {
  const paths = releaseResourceOf(kindOf(object))?.valuePaths ?? []
  return paths.flatMap((text) => findAll(object, parsePattern(`spec.${text}`))).map(({ path }) => path)
}

/** What a release object or a source refers to directly. */
export function referencesOf(object: KubeObject): ObjectRef[] {
  return adapterOf(object)?.references?.(object) ?? []
}

export function storageOf(object: KubeObject, view: ObjectReader): RecordStorage | undefined {
  return releaseAdapterOf(kindOf(object))?.storage?.(object, view)
}

/** Stands for all the records of one release, so that an index of references can find their owners. */
export function storageRef(namespace: string, release: string): ObjectRef {
  return refTo(plainHelm.resources[0], namespace, release)
}

/** The objects that may make up a release, given any of them. The one that takes defaults comes first. */
export function membersOf(ref: ObjectRef): ObjectRef[] {
  return releaseAdapterOf(ref)?.resources.map((resource) => refTo(resource, ref.namespace, ref.name)) ?? [ref]
}

/** The same for a release as an overlay names it: by one of `RELEASE_KINDS`, which no two adapters share. */
export function membersOfNamed({ kind, name }: Pick<ObjectRef, 'kind' | 'name'>, namespace: string): ObjectRef[] {
  const adapter = ADAPTERS[RELEASE_KINDS.indexOf(kind)]
  return adapter ? membersOf(refTo(adapter.resources[0], namespace, name)) : []
}

/** Equal for the objects of one release. */
export function releaseKeyOf(ref: ObjectRef): string {
  return refKey(membersOf(ref)[0] ?? ref)
}

export const CHART_SOURCES: readonly Resource[] = SOURCE_RESOURCES.filter(({ group }) => group !== '')

/** The default of `--chart-origins`. */
export const ARTIFACT_ORIGINS: readonly string[] = ADAPTERS.flatMap(({ artifactOrigin }) => artifactOrigin ?? [])

const adapterOfKind = (wanted: string | undefined): Adapter | undefined =>
  ADAPTERS.find(({ resources }) => resources.some(({ kind }) => kind === wanted))

export function sampleNamespaceOf(kind: string | undefined): string | undefined {
  return adapterOfKind(kind)?.sampleNamespace
}

/** The objects of a made-up release, the one of the wanted kind last. */
export function sampleObjects(name: string, wanted: Sample): ValueMap[] {
  return (adapterOfKind(wanted.kind)?.sample(wanted) ?? []).map(({ resource: { group, versions, kind }, spec }) => ({
    apiVersion: `${group}/${versions[0] ?? ''}`,
    kind,
    metadata: { name, namespace: wanted.namespace },
    spec: kind === wanted.kind ? merge(spec, wanted.spec) : spec,
  }))
}
