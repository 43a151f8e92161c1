// From a reference to a Flux source to the files that it stands for.
import { existsSync, realpathSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { isInside } from '../../io/read-file.ts'
import { namespaceOf } from '../../kube/object.ts'
import type { ObjectRef } from '../../kube/reference.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import { closeness, ManifestIndex } from '../manifest-index.ts'
import { folderHolding, type Manifest } from '../manifests.ts'
import { gitRootOf, nearestAbove, Repositories, sameUrl, withoutLogin } from '../repositories.ts'
import { copyInto, filesAt, literalPart, Unfollowed, withinArtifact, type Artifact } from './artifact.ts'

const SOURCE_GROUP = 'source.toolkit.fluxcd.io'
const GENERATOR = { group: 'source.extensions.fluxcd.io', kind: 'ArtifactGenerator' }
const INSTANCE = { group: 'fluxcd.controlplane.io', kind: 'FluxInstance', name: 'flux' }
const KINDS = ['GitRepository', 'OCIRepository', 'Bucket']
/** The name that `flux bootstrap` and the Flux Operator give to the source that holds a cluster's own manifests. */
export const BOOTSTRAP = 'flux-system'
const MAX_DEPTH = 5

export interface Search {
  index: ManifestIndex
  repositories: Repositories
  /** The Kustomization that asks. */
  from: Manifest
}

export function sourceRefIn(owner: Manifest, reference: Value | undefined): ObjectRef {
  return {
    group: SOURCE_GROUP,
    kind: textAt(reference, 'kind') ?? 'GitRepository',
    namespace: textAt(reference, 'namespace') ?? namespaceOf(owner.object),
    name: textAt(reference, 'name') ?? '',
  }
}

/** False while nothing among the inputs says what a source is. */
export function isDefined(ref: ObjectRef, search: Search): boolean {
  return (ref.kind === 'ExternalArtifact' ? generatorOf(ref, search) : urlOf(ref, search)) !== undefined
}

/** `wanted` is a path that the artifact should hold. Throws Unfollowed. */
export function artifactOf(ref: ObjectRef, wanted: string, search: Search, depth = 0): Artifact {
  if (depth > MAX_DEPTH) throw new Unfollowed('generator', `its sources are nested more than ${MAX_DEPTH} deep`)
  if (ref.kind === 'ExternalArtifact') return generated(ref, search, depth)
  const source = search.index.nearest(ref, search.from)
  const includes = listAt(source?.object, 'spec', 'include').map((include) => {
    const name = textAt(include, 'repository', 'name') ?? ''
    const [from, to] = [textAt(include, 'fromPath') ?? '', textAt(include, 'toPath') ?? name]
    return { name, from: withinArtifact(from), to: withinArtifact(to) }
  })
  const root = checkoutOf(ref, wanted, search)
  if (includes.length === 0) return { root }
  const files = new Map(filesAt({ root }, '.'))
  for (const { name, from, to } of includes) {
    try {
      const included = artifactOf({ ...ref, name }, from, search, depth + 1)
      for (const [path, real] of filesAt(included, from)) files.set(join(to, relative(from, path)), real)
    } catch (error) {
      if (isInside(wanted, to) || isInside(to, wanted) || !(error instanceof Unfollowed)) throw error
    }
  }
  return { root, files }
}

function urlOf(ref: ObjectRef, { index, from }: Search): string | undefined {
  const spec = getAt(index.nearest(ref, from)?.object, ['spec'])
  const bucket = textAt(spec, 'bucketName')
  const sync = getAt(index.nearest({ ...INSTANCE, namespace: ref.namespace }, from)?.object, ['spec', 'sync'])
  const isSynced = textAt(sync, 'kind') === ref.kind && (textAt(sync, 'name') ?? ref.namespace) === ref.name
  const url = bucket ? `${textAt(spec, 'endpoint') ?? ''}/${bucket}` : textAt(spec, 'url')
  return url ?? (isSynced ? textAt(sync, 'url') : undefined)
}

function checkoutOf(ref: ObjectRef, wanted: string, search: Search): string {
  if (!KINDS.includes(ref.kind)) throw new Unfollowed('generator', `it comes from ${ref.kind}/${ref.name}`)
  const here = folderHolding(search.from)
  const url = urlOf(ref, search)
  const checkout = url && search.repositories.checkoutOf(url, here)
  if (checkout) return checkout
  const root = url !== undefined && isElsewhere(ref, url, search) ? undefined : rootHolding(wanted, here)
  if (root !== undefined) return root
  throw new Unfollowed(
    'otherRepository',
    url === undefined
      ? `${ref.kind}/${ref.name} is not among the inputs, and the path is not known to be in this repository`
      : `it is in ${withoutLogin(url)}; give a checkout with --repo`,
  )
}

/** True when something says that the Kustomization lives in another repository than the one at `url`. */
function isElsewhere(ref: ObjectRef, url: string, search: Search): boolean {
  const here = folderHolding(search.from)
  if (ref.kind === 'GitRepository' && search.repositories.names(here)) return true
  // This outranks the remotes, which in a fork or a mirror differ from what the cluster pulls.
  const own = KINDS.flatMap((kind) => urlOf({ ...ref, kind, namespace: BOOTSTRAP, name: BOOTSTRAP }, search) ?? [])
  if (own.length > 0) return !own.some((one) => sameUrl(one, url))
  return ref.kind === 'GitRepository' && search.repositories.remotesAt(here).length > 0
}

/** An artifact may be pushed from a subfolder, so after Git's root comes the nearest folder that has the path. */
function rootHolding(wanted: string, here: string): string | undefined {
  // Every repository has a root, so that path alone does not show that this one is meant.
  if (wanted === '.') return undefined
  const holds = (folder: string): boolean => existsSync(join(folder, wanted))
  const limit = gitRootOf(here)
  const found = limit !== undefined && holds(limit) ? limit : nearestAbove(here, holds)
  return found === undefined || found === dirname(found) || !isInside(limit ?? found, found)
    ? undefined
    : realpathSync(found)
}

function generatorOf(ref: ObjectRef, { index, from }: Search): { generator: Manifest; output: Value } | undefined {
  return index
    .ofKind(GENERATOR)
    .filter(({ object }) => namespaceOf(object) === ref.namespace)
    .sort((a, b) => closeness(from, a) - closeness(from, b))
    .flatMap((generator) => listAt(generator.object, 'spec', 'artifacts').map((output) => ({ generator, output })))
    .findLast(({ output }) => textAt(output, 'name') === ref.name)
}

function generated(ref: ObjectRef, search: Search, depth: number): Artifact {
  const found = generatorOf(ref, search)
  if (!found) throw new Unfollowed('generator', `no ArtifactGenerator among the inputs lists ${ref.name} by name`)
  const sources = listAt(found.generator.object, 'spec', 'sources')
  const files = new Map<string, string>()
  let root = ''
  for (const copy of listAt(found.output, 'copy')) {
    const [, alias, pattern = ''] = /^@([^/]+)\/(.*)/.exec(textAt(copy, 'from') ?? '') ?? []
    const reference = sources.find((source) => textAt(source, 'alias') === alias)
    if (!reference) throw new Unfollowed('generator', 'its ArtifactGenerator copies from a source that it lacks')
    const source = artifactOf(sourceRefIn(found.generator, reference), literalPart(pattern), search, depth + 1)
    copyInto(files, source, pattern, copy)
    root ||= source.root
  }
  return { root, files }
}
