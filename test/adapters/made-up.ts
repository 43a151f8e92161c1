// A controller that does not exist, whole. Loading this file before any other registers it.
import { located, noArchive } from '../../src/adapters/archive-source.ts'
import { asSlot, composeAsHelm, textLayer } from '../../src/adapters/layers.ts'
import { ADAPTERS } from '../../src/adapters/list.ts'
import { ownerOf } from '../../src/adapters/status.ts'
import { refOf } from '../../src/kube/object.ts'
import { rewriteText } from '../../src/values/edit-text.ts'

const SETTINGS = ['spec', 'settings']

export const PARCEL = {
  group: 'post.example.com',
  versions: ['v1'],
  kind: 'Parcel',
  plural: 'parcels',
  specFields: ['contents', 'settings', 'postage'],
  valuePaths: ['settings'],
}

function releaseOf(parcel) {
  const base = refOf(parcel)
  const { name, namespace } = base
  return {
    identity: {
      kind: PARCEL.kind,
      names: [name],
      namespace,
      targetNamespace: namespace,
      charts: [parcel.spec.contents],
    },
    releaseName: name,
    chart: {
      name: parcel.spec.contents,
      place: { object: base, field: ['spec', 'contents'] },
      repositories: () => [],
      ...located(() => noArchive('it is made up')),
    },
    members: [parcel],
    base,
    layers: () => [asSlot(textLayer(parcel, SETTINGS))],
    compose: composeAsHelm,
    channels: [],
    advice: [],
  }
}

ADAPTERS.push({
  name: 'post',
  title: 'Post',
  resources: [PARCEL],
  releases: (parcel) => [releaseOf(parcel)],
  textFields: () => [SETTINGS],
  sample: ({ chart, values }) => [
    { resource: PARCEL, spec: { contents: chart, settings: rewriteText('', values).text } },
  ],
  claims: (parcel, [{ releaseName, identity, chart }]) => [
    {
      controller: 'post',
      owner: ownerOf(parcel),
      name: releaseName,
      namespace: identity.namespace,
      chart: chart.name,
      status: parcel.status?.delivered ? { state: 'deployed' } : undefined,
    },
  ],
})
