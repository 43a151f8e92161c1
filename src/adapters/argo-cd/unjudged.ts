// The files that an Application gives to Helm and that no verdict covers.
import type { KubeObject, ObjectReader } from '../../kube/object.ts'
import { formatPath } from '../../values/pattern.ts'
import type { Path } from '../../values/tree.ts'
import type { Unjudged } from '../adapter.ts'
import { MAX_SOURCES } from '../sources.ts'
import { instanceName } from './parameters.ts'
import { argoReleases } from './releases.ts'
import { isChart, specSources } from './sources.ts'
import { fileInSource } from './value-files.ts'

export function argoUnjudged(app: KubeObject, view: ObjectReader): Unjudged[] {
  const sources = specSources(app)
    .slice(0, MAX_SOURCES)
    .filter((at) => isChart(app, at))
  const layers = argoReleases(app, view).flatMap((release) => release.layers())
  return [
    ...sources.flatMap((at) => overrideFiles(app, at, view)),
    ...layers.flatMap(({ unread, place }): Unjudged[] => {
      if (unread?.channel !== 'valueFiles') return []
      const message = `${formatPath(place.field)} cannot be read (${unread.reason})`
      return [{ field: place.field, message }]
    }),
  ]
}

/** Argo CD merges these into the source, over what the Application says. */
function overrideFiles(app: KubeObject, at: Path, view: ObjectReader): Unjudged[] {
  return ['.argocd-source.yaml', `.argocd-source-${instanceName(app)}.yaml`]
    .filter((name) => fileInSource(app, at, name, view).state === 'found')
    .map((name) => ({ field: at, message: `${name} overrides ${formatPath(at)}, and is not read` }))
}
