import { groupOf, type KubeObject, type ObjectReader } from '../kube/object.ts'
import { isOf, refKey, refTo, type ObjectRef } from '../kube/reference.ts'
import type { Resource } from '../kube/resources.ts'
import { argo } from './argo-cd/releases.ts'
import { flux } from './flux/releases.ts'
import { k3s } from './k3s/releases.ts'
import type { Adapter, Release, ReleaseResource } from './model.ts'
import { rancher } from './rancher/releases.ts'

const ADAPTERS: readonly Adapter[] = [flux, k3s, argo, rancher]

export const RELEASE_RESOURCES: readonly ReleaseResource[] = ADAPTERS.flatMap((adapter) => adapter.resources)
export const SOURCE_RESOURCES: readonly Resource[] = [...new Set(ADAPTERS.flatMap((adapter) => adapter.sources))]

type Kind = Pick<ObjectRef, 'group' | 'kind'>

const kindOf = (object: KubeObject): Kind => ({ group: groupOf(object.apiVersion), kind: object.kind })

export function releaseResourceOf(kind: Kind): ReleaseResource | undefined {
  return RELEASE_RESOURCES.find((resource) => isOf(resource, kind))
}

function releaseAdapterOf(kind: Kind): Adapter | undefined {
  return ADAPTERS.find(({ resources }) => resources.some((resource) => isOf(resource, kind)))
}

/** The adapter that reads this release object or source. */
export function adapterOf(object: KubeObject): Adapter | undefined {
  const kind = kindOf(object)
  return releaseAdapterOf(kind) ?? ADAPTERS.find(({ sources }) => sources.some((source) => isOf(source, kind)))
}

export function releasesOf(object: KubeObject, view: ObjectReader): Release[] {
  return releaseAdapterOf(kindOf(object))?.releases(object, view) ?? []
}

/** What a release object or a source refers to directly. */
export function referencesOf(object: KubeObject): ObjectRef[] {
  return adapterOf(object)?.references(object) ?? []
}

/** The objects that may make up a release, the one that takes defaults first. */
export function membersOf({ kind, namespace, name }: Omit<ObjectRef, 'group'>): ObjectRef[] {
  const adapter = ADAPTERS.find(({ resources }) => resources.some((resource) => resource.kind === kind))
  return adapter?.resources.map((resource) => refTo(resource, namespace, name)) ?? []
}

/** Equal for the objects of one release. */
export function releaseKeyOf(ref: ObjectRef): string {
  const first = releaseAdapterOf(ref)?.resources[0]
  return refKey(first ? refTo(first, ref.namespace, ref.name) : ref)
}

export const CHART_SOURCES: readonly Resource[] = SOURCE_RESOURCES.filter(({ group }) => group !== '')
