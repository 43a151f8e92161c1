// A HelmRelease's post-renderers. Mirrors
// https://github.com/fluxcd/helm-controller/blob/main/internal/postrender/build.go
import { namespaceOf, type KubeObject } from '../../kube/object.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt, merge, type Path } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import type { PostRenderer } from '../installation.ts'
import { HELM_RELEASE } from './resources.ts'

const POST_RENDERERS = ['spec', 'postRenderers']
const HOOKS = new Map<string | undefined, PostRenderer['hooks']>([
  ['combined', 'together'],
  ['separate', 'apart'],
  ['nohooks', 'never'],
])

/** A field of each entry in the post-renderers' `images`, where it is set. */
export function postRendererImages(release: KubeObject, key: 'name' | 'newName'): Path[] {
  return listAt(release, ...POST_RENDERERS).flatMap((_, i) => {
    const list = [...POST_RENDERERS, i, 'kustomize', 'images']
    return listAt(release, ...list).flatMap((entry, at) => (textAt(entry, key) ? [[...list, at, key]] : []))
  })
}

export function postRendererOf(release: KubeObject): PostRenderer {
  const common = getAt(release, ['spec', 'commonMetadata'])
  const origin = {
    [`${HELM_RELEASE.group}/name`]: release.metadata.name,
    [`${HELM_RELEASE.group}/namespace`]: namespaceOf(release),
  }
  // The controllers that serve the beta versions run Helm 3, which keeps hooks from post-renderers.
  const byDefault = release.apiVersion.includes('beta') ? 'never' : 'together'
  return {
    kustomizations: listAt(release, ...POST_RENDERERS)
      .map((entry) => getAt(entry, ['kustomize']))
      .filter(isMap)
      .map(kustomizationOf),
    hooks: HOOKS.get(textAt(release, 'spec', 'postRenderStrategy')) ?? byDefault,
    metadata: merge(only(common, 'labels', 'annotations'), { labels: origin }),
  }
}

/** Takes only the fields that the CRD has. Kustomize knows more, with which a patch could name a file. */
function kustomizationOf(kustomize: ValueMap): ValueMap {
  const inline = (patch: Value | undefined): string => JSON.stringify(patch ?? null)
  return {
    patches: [
      ...listAt(kustomize, 'patchesStrategicMerge').map((patch) => ({ patch: inline(patch) })),
      ...listAt(kustomize, 'patches').map((entry) => only(entry, 'patch', 'target')),
      ...listAt(kustomize, 'patchesJson6902').map((entry) => ({
        ...only(entry, 'target'),
        patch: inline(getAt(entry, ['patch'])),
      })),
    ],
    images: listAt(kustomize, 'images').map((entry) => only(entry, 'name', 'newName', 'newTag', 'digest')),
  }
}

function only(map: Value | undefined, ...keys: string[]): ValueMap {
  return Object.fromEntries(Object.entries(isMap(map) ? map : {}).filter(([key]) => keys.includes(key)))
}
