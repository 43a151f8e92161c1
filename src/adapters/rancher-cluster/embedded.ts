// What the k3s adapter makes of the objects in `additionalManifest`, as a part of the Cluster that we only read.
import { refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refKey } from '../../kube/reference.ts'
import { k3sRelease } from '../k3s/releases.ts'
import { siteIn } from '../layers.ts'
import type { Layer, Release } from '../model.ts'
import type { Embedded } from './manifest.ts'
import { ADDITIONAL_MANIFEST } from './resources.ts'

export type EmbeddedRelease = Pick<Release, 'identity' | 'chart' | 'layers' | 'channels' | 'bootstrap'>

/** `members` are a HelmChart, its HelmChartConfig, or both. */
export function embeddedRelease(cluster: KubeObject, members: readonly [Embedded, ...Embedded[]]): EmbeddedRelease {
  const byKey = new Map(members.map((member) => [refKey(refOf(member.object)), member]))
  const downstream: ObjectReader = {
    get(ref) {
      const object = byKey.get(refKey(ref))?.object
      if (object) return { state: 'found', object }
      return ref.group === ''
        ? { state: 'unreadable', reason: 'it is in the downstream cluster' }
        : { state: 'missing' }
    },
  }
  const release = k3sRelease(members[0].object, downstream)
  const { source, place, owner } = siteIn(cluster, ADDITIONAL_MANIFEST)
  const moved = (layer: Layer): Layer => ({
    ...layer,
    source: `${layer.source} in ${source}`,
    place,
    owner,
    slot: false,
    edit: undefined,
    unread: layer.unread && { ...layer.unread, line: lineInManifest(layer, byKey.get(refKey(layer.owner))) },
  })
  return {
    identity: release.identity,
    chart: { ...release.chart, place },
    layers: () => release.layers().map(moved),
    channels: release.channels.map((channel) => ({
      ...channel,
      place,
      effect: `has a HelmChart whose ${String(channel.place.field.at(-1))} ${channel.effect}`,
    })),
    bootstrap: release.bootstrap,
  }
}

/** The very line for a fault in a literal block, which is how values are usually written. Else the document's first. */
function lineInManifest({ unread }: Layer, member: Embedded | undefined): number | undefined {
  if (!member) return undefined
  const { text, offset } = member.document
  const headers = text.split('\n').flatMap((line, index) => (/^ *valuesContent: *\|/.test(line) ? index + 1 : []))
  const [header] = headers
  return offset + (header !== undefined && headers.length === 1 && unread?.line ? header + unread.line : 1)
}
