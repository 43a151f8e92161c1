// From the paths on a command line to objects: plain files as they are, kustomizations as they build.
import { readStdin, STDIN } from '../io/read-file.ts'
import { noteAppliedFolders } from './argo-folders.ts'
import { noteHiddenValues } from './hidden-values.ts'
import { isGenerator } from './generators/kinds.ts'
import type { Manifest } from './manifests.ts'
import { UnitFinder, type LoadOptions, type Unit } from './units.ts'

export interface Inputs {
  /** In the order of the paths, of the names in a folder, and of the documents in a file. */
  manifests: Manifest[]
  /** What each path gave. `appliedElsewhere`: it counts only as part of what another path builds. */
  byPath: Map<string, { manifests: Manifest[]; appliedElsewhere: boolean }>
}

export async function loadInputs(paths: readonly string[], options: LoadOptions): Promise<Inputs> {
  const finder = new UnitFinder(options)
  const found = new Map<string, Unit[]>()
  for (const path of new Set(paths)) {
    found.set(path, path === STDIN ? [finder.addStdin(await readStdin())] : finder.addPath(path))
  }
  const roots = finder.roots()
  const plain = roots.every(({ manifests }) => manifests?.every(({ object }) => object.kind !== 'Kustomization'))
  const applied = plain ? undefined : await (await import('./build-units.ts')).buildUnits(roots, options)
  for (const { file } of finder.looseComponents.filter(({ path }) => !applied?.has(path))) {
    options.diagnostics.skip('leftOut', 'not judged: nothing among the inputs includes this Component', { file })
  }

  const sets = roots.flatMap(({ manifests }) => manifests ?? []).filter(isGenerator)
  const generated = sets.length > 0 ? (await import('./generators/expand.ts')).expandSets(sets, options) : undefined
  const manifestsOf = (units: Unit[]): Manifest[] =>
    units.flatMap(({ manifests }) => manifests ?? []).flatMap((one) => [one, ...(generated?.get(one) ?? [])])
  const byPath: Inputs['byPath'] = new Map()
  for (const [path, units] of found) {
    const manifests = manifestsOf(units)
    byPath.set(path, { manifests, appliedElsewhere: manifests.length === 0 && units.some((unit) => unit.included) })
  }
  const manifests = manifestsOf(roots)
  const read = [...[...found.values()].flat().map(({ path }) => path), ...(applied ?? [])]
  for (const manifest of manifests.filter((one) => !generated?.has(one) && !one.partial)) {
    noteHiddenValues(manifest.object, () => manifest.locate(), options.diagnostics)
    noteAppliedFolders(manifest, read, options)
  }
  return { manifests, byPath }
}
