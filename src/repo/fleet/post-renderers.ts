// The kustomizations that Fleet runs on what a chart renders.
import { dirname, join, resolve } from 'node:path'
import { listAt, textAt } from '../../values/fields.ts'
import type { Unit } from '../units.ts'

/** Their folders. Without the chart's objects to patch, they may not build. */
export function postRendererFolders(units: readonly Unit[]): Set<string> {
  const folders = units.flatMap(({ path, manifests = [] }) =>
    manifests
      .filter(({ madeBy }) => madeBy === 'Fleet')
      .flatMap(({ object }) => [object.spec, ...listAt(object, 'spec', 'targets')])
      .map((options) => join(dirname(path), textAt(options, 'kustomize', 'dir') ?? '')),
  )
  return new Set(folders.map((folder) => resolve(folder)))
}
