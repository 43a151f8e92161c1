// How Flux builds a HelmRelease's chart and runs Helm on it.
import { createHash } from 'node:crypto'
import { foundObject, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { sameRef } from '../../kube/reference.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Installation } from '../installation.ts'
import type { Release } from '../model.ts'
import { sourceAt } from './chart.ts'
import { postRendererOf } from './post-renderers.ts'
import { GIT_REPOSITORY, HELM_REPOSITORY } from './resources.ts'

const LONGEST_NAME = 53
const HASH_LENGTH = 12

export function fluxInstallation(object: KubeObject, release: Release, view: ObjectReader): Installation {
  const { place } = release.chart
  const holder = sameRef(place.object, release.base) ? object : foundObject(view.get(place.object))
  const template = getAt(holder, place.field)
  const location = textAt(template, 'chart')
  const isFolder = location !== undefined && textAt(template, 'sourceRef', 'kind') !== HELM_REPOSITORY.kind
  const source = holder && sourceAt(holder, ...place.field, 'sourceRef')
  const git = source?.kind === GIT_REPOSITORY.kind ? foundObject(view.get(source)) : undefined

  const single = textAt(template, 'valuesFile')
  const paths = [single, ...listAt(template, 'valuesFiles')]
    .filter((file) => typeof file === 'string')
    .map((file) => (isFolder ? `/${file}` : file))
  const layer = { ...place, field: [...place.field, single === undefined ? 'valuesFiles' : 'valuesFile'] }
  const optional = getAt(template, ['ignoreMissingValuesFiles']) === true
  const install = getAt(object, ['spec', 'install'])
  return {
    folder: isFolder ? { path: location, repository: textAt(git, 'spec', 'url') } : undefined,
    defaults: paths.length > 0 ? { layer, paths, optional } : undefined,
    releaseName: shortened(release.releaseName),
    skipsCrds: textAt(install, 'crds') === 'Skip' || getAt(install, ['skipCRDs']) === true,
    postRenderer: postRendererOf(object),
  }
}

/** Flux cuts a name that is too long for Helm, and ends it with its hash. */
export function shortened(name: string): string {
  if (name.length <= LONGEST_NAME) return name
  const hash = createHash('sha256').update(name).digest('hex').slice(0, HASH_LENGTH)
  return `${name.slice(0, LONGEST_NAME - HASH_LENGTH - 1)}-${hash}`
}
