// The folder that a Flux Kustomization applies.
import { copyFileSync, mkdirSync, realpathSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { Diagnostics } from '../../io/diagnostics.ts'
import type { Position } from '../../io/input-error.ts'
import { accessing, displayPath, isFolder, isInside } from '../../io/read-file.ts'
import { makeScratch } from '../../io/scratch.ts'
import { groupOf, type KubeObject } from '../../kube/object.ts'
import type { ObjectRef } from '../../kube/reference.ts'
import { textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Build } from '../kustomize/build.ts'
import { ManifestIndex } from '../manifest-index.ts'
import type { Manifest } from '../manifests.ts'
import type { LoadOptions } from '../units.ts'
import { filesAt, Unfollowed, withinArtifact } from './artifact.ts'
import { artifactOf, BOOTSTRAP, isDefined, sourceRefIn } from './sources.ts'

export const FLUX_GROUP = 'kustomize.toolkit.fluxcd.io'

export interface Target {
  folder: string
  /** The root of the repository that holds it. */
  root: string
  /** When no folder on disk is laid out as the artifact is, `root` is a copy: the original of each file in it. */
  originals?: ReadonlyMap<string, string>
}

export function isFluxKustomization({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'Kustomization' && groupOf(apiVersion) === FLUX_GROUP
}

function sourceOf(kustomization: Manifest): ObjectRef {
  return sourceRefIn(kustomization, getAt(kustomization.object, ['spec', 'sourceRef']))
}

function hasVariableInPath({ object }: Manifest): boolean {
  return textAt(object, 'spec', 'path')?.includes('${') ?? false
}

/**
 * True while another build may yet define the source or fill in the path. A cluster's own source is often made by an
 * installer, so it is not waited for.
 */
export function awaitsSource(from: Manifest, index: ManifestIndex, { repositories }: LoadOptions): boolean {
  const source = sourceOf(from)
  return hasVariableInPath(from) || (source.name !== BOOTSTRAP && !isDefined(source, { index, repositories, from }))
}

/** Nothing when the folder is not at hand, which is then named as not judged. */
export function targetOf(
  from: Manifest,
  index: ManifestIndex,
  { repositories, diagnostics }: LoadOptions,
): Target | undefined {
  const written = textAt(from.object, 'spec', 'path') ?? './'
  const path = withinArtifact(written)
  try {
    if (hasVariableInPath(from)) throw new Unfollowed('variable', 'a variable in the path is not known')
    const { root, files } = artifactOf(sourceOf(from), path, { index, repositories, from })
    if (files && filesAt({ root, files }, path).length > 0) return inPlace(root, files, path) ?? copyOf(files, path)
    const folder = !files && isFolder(join(root, path)) && realpathSync(join(root, path))
    if (folder && isInside(root, folder)) return { folder, root }
    throw new Unfollowed('leftOut', 'its source has no such folder')
  } catch (error) {
    if (!(error instanceof Unfollowed)) throw error
    diagnostics.skip(error.why, `not followed: ${written}: ${error.message}`, from.locate())
    return undefined
  }
}

/** The folder of the checkout, if the artifact only moves files as a whole and has all of that folder's. */
function inPlace(root: string, files: ReadonlyMap<string, string>, path: string): Target | undefined {
  const [[name, real] = ['', '']] = files
  const base = real.slice(0, -name.length)
  const folder = resolve(base, path)
  if (!isInside(root, folder) || [...files].some(([one, original]) => join(base, one) !== original)) return undefined
  const onDisk = filesAt({ root }, withinArtifact(relative(root, folder)))
  return onDisk.every(([, file]) => files.has(relative(base, file))) ? { folder, root } : undefined
}

const copies = new Map<string, string>()

/** Copies last as long as the process, since a finding's line is looked up only when it is reported. */
function copyOf(files: ReadonlyMap<string, string>, path: string): Target {
  const key = JSON.stringify([...files])
  const root = copies.get(key) ?? makeScratch()
  const originals = new Map([...files].map(([name, real]) => [join(root, name), real]))
  for (const [copy, real] of copies.has(key) ? [] : originals) {
    accessing(displayPath(real), () => {
      mkdirSync(dirname(copy), { recursive: true })
      copyFileSync(real, copy)
    })
  }
  copies.set(key, root)
  return { folder: join(root, path), root, originals }
}

/** The folders on disk that a target's files come from. */
export function foldersOf({ folder, originals }: Target): string[] {
  return originals ? [...new Set([...originals.values()].map((file) => dirname(file)))] : [folder]
}

/** Runs a build so that whatever it says about a copied file points at the original. */
export async function tracedBack(
  { originals }: Target,
  options: LoadOptions,
  build: (options: LoadOptions) => Promise<Build>,
): Promise<Build> {
  if (!originals) return build(options)
  const back = (position: Position): Position => {
    const original = originals.get(resolve(position.file))
    return original === undefined ? position : { ...position, file: displayPath(original) }
  }
  const diagnostics = new Diagnostics()
  const built = await diagnostics.settle(build({ ...options, diagnostics }))
  options.diagnostics.adopt(diagnostics, back)
  return {
    manifests: (built?.manifests ?? []).map((one) => ({ ...one, locate: (spot) => back(one.locate(spot)) })),
    used: new Set([...(built?.used ?? [])].map((path) => originals.get(path) ?? path)),
  }
}
