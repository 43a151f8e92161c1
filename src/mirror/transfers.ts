// What has to be copied from where to where, in references that skopeo takes.
import type { ArchiveSource } from '../adapters/model.ts'
import type { InputOptions } from '../check/input-options.ts'
import { chartsWantedBy } from '../check/pull.ts'
import { reviewPaths } from '../check/review-paths.ts'
import type { Copy } from '../images/copy-list.ts'
import { formatImage, parseImage } from '../images/reference.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { Repositories } from '../repo/repositories.ts'
import { isEqual } from '../values/value.ts'

export interface Transfer {
  from: string
  to: string
}

type InRegistry = Extract<ArchiveSource, { type: 'oci' }>

export function imageTransfers(images: readonly Copy[]): Transfer[] {
  return images.flatMap(({ source, mirror }) => (mirror === undefined ? [] : transferOf(source, mirror)))
}

/** skopeo refuses a reference with both a tag and a digest, so it is read by digest and written by tag. */
function transferOf(source: string, mirror: string): Transfer {
  const to = parseImage(mirror)
  return { from: byDigest(source), to: to?.tag ? formatImage({ ...to, digest: undefined }) : mirror }
}

export function byDigest(reference: string): string {
  const image = parseImage(reference)
  return image?.digest ? formatImage({ ...image, tag: undefined }) : reference
}

/** `resolved` is the version that a range came to. Helm writes its `+` as `_` in a tag. */
export function chartReference({ url, version }: InRegistry, resolved: string): string {
  const name = url.slice('oci://'.length)
  return version.includes(':') ? `${name}@${version}` : `${name}:${resolved.replace('+', '_')}`
}

/** Each chart that a mirror moves: where it is published, and where its release will look for it. */
export async function chartMoves(
  paths: string[],
  { policies, namespace, repo }: InputOptions,
): Promise<{ source: ArchiveSource; target: ArchiveSource }[]> {
  const { manifests, stored, policies: loaded } = await reviewPaths(paths, { policies, namespace, repo })
  if (loaded.mirrors.length === 0) throw new InputError('name a RegistryMirror with -p')
  const reading = { diagnostics: new Diagnostics(), repositories: new Repositories(repo) }
  const asStored = manifests.map((manifest) => ({ ...manifest, object: stored.get(manifest) ?? manifest.object }))
  const [before, after] = [await chartsWantedBy(manifests, reading), await chartsWantedBy(asStored, reading)]
  return before.flatMap(({ source }, i) => {
    const target = after[i]?.source
    return target && !isEqual(source, target) ? { source, target } : []
  })
}
