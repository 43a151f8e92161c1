// A cluster's release objects, as inputs for the commands that otherwise read files.
import { CHART_SOURCES, RELEASE_RESOURCES } from '../adapters/registry.ts'
import { switchedOn } from '../adapters/switches.ts'
import { placeOf } from '../cluster/reader.ts'
import type { KubeObject } from '../kube/object.ts'
import { resourceName } from '../kube/resources.ts'
import { trimmed } from '../kube/trim.ts'
import type { Manifest } from '../repo/manifests.ts'
import type { LiveCluster } from './live-cluster.ts'

/** Stands where a report would name a file. */
const PLACE = { file: 'cluster' }

export interface StoredReleases {
  /** With the chart sources, which a mirror may change. */
  manifests: Manifest[]
  /** False when the user may not list them all. */
  complete: boolean
}

export function storedManifest(object: KubeObject): Manifest {
  const slice = (): { text: string; line: number } => ({ text: JSON.stringify(object), line: 1 })
  return { object, document: { ...PLACE, value: object, slice }, scope: [], locate: () => PLACE }
}

/** With no namespace: in all or, where that is forbidden, in the context's. */
export async function listStoredReleases(
  { reader, adapters }: LiveCluster,
  namespace: string | undefined,
): Promise<StoredReleases> {
  const found: StoredReleases = { manifests: [], complete: true }
  const add = (object: KubeObject): unknown => found.manifests.push(storedManifest(trimmed(object)))
  for (const resource of switchedOn([...RELEASE_RESOURCES, ...CHART_SOURCES], adapters)) {
    if ((await reader.tryEach(resource, { namespace: resource.scope ? undefined : namespace }, add)) !== 'forbidden')
      continue
    // A source that a release needs is asked for by name.
    if (CHART_SOURCES.includes(resource)) continue
    found.complete = false
    reader.refused(resourceName(resource), placeOf(namespace))
    if (namespace === undefined) await reader.tryEach(resource, { namespace: reader.defaultNamespace }, add)
  }
  return found
}
