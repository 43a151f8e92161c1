import type { KubeObject } from '../kube/object.ts'
import type { Mirror } from '../policy/model.ts'
import { listAt, textAt } from '../values/fields.ts'
import { getAt, withValue, type Path } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { placeImage } from './mirror.ts'

const IMAGE_FIELDS: readonly [list: string, ...field: string[]][] = [
  ['initContainers', 'image'],
  ['containers', 'image'],
  ['ephemeralContainers', 'image'],
  ['volumes', 'image', 'reference'],
]

function imagePathsOf(pod: KubeObject): Path[] {
  return IMAGE_FIELDS.flatMap(([list, ...field]) =>
    listAt(pod, 'spec', list).map((_, i) => ['spec', list, i, ...field]),
  )
}

/**
 * The Pod with its images in the mirror and that mirror's pull secrets; the same object if nothing changes.
 * On an update, give the stored Pod as well. Its images then stay, since a new one restarts the container, and so do
 * its pull secrets, which the API server does not let change.
 */
export function mirrorPod(pod: KubeObject, mirrors: readonly Mirror[], stored?: KubeObject): KubeObject {
  const writing = mirrors.filter(({ action }) => action !== 'Audit')
  const used = new Set<Mirror>()
  let result: ValueMap = pod
  for (const path of imagePathsOf(pod)) {
    const image = textAt(pod, ...path)
    if (image === undefined || image === getAt(stored, path)) continue
    const placed = placeImage(image, writing)
    if (placed.state === 'moved') {
      result = withValue(result, path, placed.reference)
      used.add(placed.mirror)
    } else if (placed.state === 'inside') {
      for (const mirror of writing) if (placeImage(image, [mirror]).state === 'inside') used.add(mirror)
    }
  }
  const own = listAt(pod, 'spec', 'imagePullSecrets')
  const wanted = new Set(writing.filter((mirror) => used.has(mirror)).flatMap((mirror) => mirror.imagePullSecrets))
  const missing = [...wanted].filter((name) => !own.some((secret) => textAt(secret, 'name') === name))
  if (missing.length > 0 && !stored) {
    result = withValue(result, ['spec', 'imagePullSecrets'], [...own, ...missing.map((name) => ({ name }))])
  }
  return result as KubeObject
}
