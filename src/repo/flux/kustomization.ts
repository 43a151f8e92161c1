// Does what kustomize-controller does for a Flux Kustomization whose path is in the tree.
// Mirrors kustomize_generator.go and kustomize_varsub.go in https://github.com/fluxcd/pkg/tree/main/kustomize
import { existsSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { GIT_REPOSITORY } from '../../adapters/flux/resources.ts'
import { releaseResourceOf } from '../../adapters/registry.ts'
import { isInside } from '../../io/read-file.ts'
import { entryOf } from '../../kube/entries.ts'
import { groupOf, isKubeObject, namespaceOf, refOf, type KubeObject } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../../kube/resources.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import { isMap, type ValueMap } from '../../values/value.ts'
import { parseDocuments } from '../documents.ts'
import { build, type Build } from '../kustomize/build.ts'
import { kustomizationIn } from '../kustomize/kustomization.ts'
import { closeness, isEncrypted, keysOf, type ManifestIndex } from '../manifest-index.ts'
import { objectOf, type Manifest, type Reading } from '../manifests.ts'
import { gitRootOf, nearestAbove, type Repositories } from '../repositories.ts'
import { findFiles } from '../walk.ts'
import { substitute, SubstitutionError, UNKNOWN, type Variables } from './substitute.ts'

const FLUX_GROUP = 'kustomize.toolkit.fluxcd.io'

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

function sourcesOf({ object }: Manifest): { ref: ObjectRef; optional: boolean }[] {
  return listAt(object, 'spec', 'postBuild', 'substituteFrom').map((entry) => {
    const resource = textAt(entry, 'kind') === SECRET.kind ? SECRET : CONFIG_MAP
    const ref = refTo(resource, namespaceOf(object), textAt(entry, 'name') ?? '')
    return { ref, optional: getAt(entry, ['optional']) === true }
  })
}

/** How near the farthest source of its variables is. A far one may be another cluster's, with its own yet to come. */
export function readiness(manifest: Manifest, index: ManifestIndex): number {
  const nearness = ({ ref }: { ref: ObjectRef }): number =>
    index.all(ref).reduce((most, source) => Math.max(most, closeness(manifest, source)), -1)
  return sourcesOf(manifest).reduce((least, source) => Math.min(least, nearness(source)), Infinity)
}

/** Nothing when Flux would not substitute at all. A Secret's variables are unknown, so that no report shows them. */
function variablesOf(manifest: Manifest, index: ManifestIndex, { diagnostics }: Reading): Variables | undefined {
  const known = new Map<string, string | typeof UNKNOWN>()
  const lacking: string[] = []
  for (const { ref, optional } of sourcesOf(manifest)) {
    const found = index.nearest(ref, manifest)
    if (!found && !optional) lacking.push(`${ref.kind}/${ref.name}`)
    if (!found) continue
    const hidden = found.object.kind === SECRET.kind || isEncrypted(found)
    for (const key of keysOf(found)) known.set(key, hidden ? UNKNOWN : (entryOf(found.object, key)?.text ?? ''))
  }
  const inline = getAt(manifest.object, ['spec', 'postBuild', 'substitute'])
  for (const [key, value] of Object.entries(isMap(inline) ? inline : {})) {
    known.set(key, typeof value === 'string' ? value : JSON.stringify(value))
  }
  if (known.size === 0 && lacking.length === 0) return undefined
  return (name) => {
    const value = known.get(name)
    if (value !== undefined || lacking.length === 0)
      return typeof value === 'string' ? value.replaceAll('\n', '') : value
    diagnostics.warn(`${lacking.join(' and ')} must be among the inputs for its variables to be substituted`)
    return UNKNOWN
  }
}

/** The built objects after a Kustomization's `postBuild`. */
export function postBuild(owner: Manifest, built: Manifest[], index: ManifestIndex, reading: Reading): Manifest[] {
  const variables = variablesOf(owner, index, reading)
  if (!variables) return built
  return built.map((manifest) => {
    const { object, document } = manifest
    const optedOut = ['labels', 'annotations'].some(
      (field) => textAt(object, 'metadata', field, `${FLUX_GROUP}/substitute`) === 'disabled',
    )
    if (optedOut || !JSON.stringify(document.value).includes('$')) return manifest
    const asItIs = (why: string): Manifest => {
      const level = releaseResourceOf(refOf(object)) ? 'error' : 'warn'
      reading.diagnostics[level](`${object.kind}/${object.metadata.name}: ${why}`, manifest.locate())
      return manifest
    }
    try {
      const { documents, broken } = parseDocuments(substitute(document.slice().text, variables), document.file)
      const [after] = documents
      if (!after || !isKubeObject(after.value)) {
        return asItIs(`unreadable after substitution: ${broken[0]?.error.reason ?? 'it has no name'}`)
      }
      return { ...manifest, document: after, object: objectOf(after, reading.namespace) }
    } catch (error) {
      if (error instanceof SubstitutionError) return asItIs(error.message)
      throw error
    }
  })
}
