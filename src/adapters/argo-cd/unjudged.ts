// The files that an Application gives to Helm and that no verdict covers.
import type { KubeObject, ObjectReader } from '../../kube/object.ts'
import { formatPath } from '../../values/pattern.ts'
import type { Unjudged } from '../adapter.ts'
import { argoReleases } from './releases.ts'

export function argoUnjudged(app: KubeObject, view: ObjectReader): Unjudged[] {
  const layers = argoReleases(app, view).flatMap((release) => release.layers())
  return layers.flatMap(({ unread, place }): Unjudged[] => {
    if (unread?.channel !== 'valueFiles') return []
    const field = place.field[0] === 'files' ? ['spec'] : place.field
    const where = field === place.field ? formatPath(field) : `a value file of ${place.object.name}`
    return [{ field, message: `${where} cannot be read (${unread.reason})` }]
  })
}
