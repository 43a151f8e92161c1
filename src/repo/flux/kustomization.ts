// Does what kustomize-controller does for a Flux Kustomization whose path is in the tree.
// Mirrors kustomize_generator.go and kustomize_varsub.go in https://github.com/fluxcd/pkg/tree/main/kustomize
import { dirname } from 'node:path'
import { isInside } from '../../io/read-file.ts'
import { namespaceOf } from '../../kube/object.ts'
import { getAt } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { build, type Build } from '../kustomize/build.ts'
import { kustomizationIn } from '../kustomize/kustomization.ts'
import type { Manifest, Reading } from '../manifests.ts'
import { findFiles } from '../walk.ts'
import type { Target } from './target.ts'

export function buildTarget(manifest: Manifest, { folder, root }: Target, reading: Reading): Build {
  const { object } = manifest
  const value: ValueMap = { resources: resourcesIn(folder, reading) }
  for (const field of ['targetNamespace', 'namePrefix', 'nameSuffix', 'patches', 'images', 'components']) {
    const setting = getAt(object, ['spec', field])
    if (setting) value[field === 'targetNamespace' ? 'namespace' : field] = setting
  }
  const scope = [...manifest.scope, `${namespaceOf(object)}/${object.metadata.name}`]
  const locate: Manifest['locate'] = (spot) =>
    manifest.locate(spot?.field.length ? { ...spot, field: ['spec', ...spot.field] } : undefined)
  return build({ value, folder, locate }, { scope, boundary: root }, reading)
}

/** Without a kustomization, Flux takes every manifest below the folder, and each folder that has one as a whole. */
function resourcesIn(folder: string, { diagnostics }: Reading): string[] {
  const outermost = (file: string): string | undefined => {
    let found: string | undefined
    for (let at = dirname(file); isInside(folder, at) && at !== dirname(at); at = dirname(at)) {
      if (kustomizationIn(at)) found = at
    }
    return found ?? (/\.ya?ml$/.test(file) ? file : undefined)
  }
  if (kustomizationIn(folder)) return [folder]
  return [...new Set(findFiles(folder, diagnostics).flatMap(({ file }) => outermost(file) ?? []))]
}
