import { existsSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { GIT_REPOSITORY } from '../../adapters/flux/resources.ts'
import { isInside } from '../../io/read-file.ts'
import { groupOf, namespaceOf, type KubeObject } from '../../kube/object.ts'
import { refTo } from '../../kube/reference.ts'
import { textAt } from '../../values/fields.ts'
import { ManifestIndex } from '../manifest-index.ts'
import type { Manifest } from '../manifests.ts'
import { gitRootOf, nearestAbove, Repositories } from '../repositories.ts'

export const FLUX_GROUP = 'kustomize.toolkit.fluxcd.io'

export interface Target {
  folder: string
  /** The root of the repository that holds it. */
  root: string
}

export function isFluxKustomization({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'Kustomization' && groupOf(apiVersion) === FLUX_GROUP
}

/**
 * The folder that a Kustomization applies: in the checkout of its source if `--repo` names one, else in the
 * repository that holds the Kustomization. Without Git, that is the nearest folder above it that has the path.
 */
export function targetOf(manifest: Manifest, index: ManifestIndex, repositories: Repositories): Target | undefined {
  const { object } = manifest
  const path = join('.', resolve('/', textAt(object, 'spec', 'path') ?? ''))
  const name = textAt(object, 'spec', 'sourceRef', 'name') ?? ''
  const namespace = textAt(object, 'spec', 'sourceRef', 'namespace') ?? namespaceOf(object)
  const url = textAt(index.nearest(refTo(GIT_REPOSITORY, namespace, name), manifest)?.object, 'spec', 'url')
  const checkout = url === undefined ? undefined : repositories.folderOf(url)
  // Every repository has a root, so that path alone does not show that this one is meant.
  if (checkout === undefined && resolve('/', path) === resolve('/')) return undefined
  const here = dirname(resolve(manifest.locate().file))
  const holds = (folder: string): boolean =>
    existsSync(join(folder, path)) && statSync(join(folder, path)).isDirectory()
  const limit = gitRootOf(here)
  const found = checkout ?? (limit !== undefined && holds(limit) ? limit : nearestAbove(here, holds))
  if (found === undefined || !holds(found) || (!checkout && found === dirname(found))) return undefined
  const [root, folder] = [realpathSync(found), realpathSync(join(found, path))]
  return isInside(checkout ? root : realpathSync(limit ?? root), folder) ? { folder, root } : undefined
}
