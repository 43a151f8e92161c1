// From what Helm prints to the objects that a controller applies.
import type { Installation } from '../../adapters/installation.ts'
import { groupBy } from '../../base/group-by.ts'
import { RenderError } from '../../charts/helm.ts'
import { asApplied, documentsOf, isHook, isTestHook, itemsOf, labelOf, type ManifestDocument } from '../../kube/manifest.ts'
import { runKustomize } from '../../repo/kustomize/run.ts'
import { merge } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'

/** From a crds/ folder, which no post-renderer sees. */
const CRD_FILE = /^(?:[^/]+\/)?(?:charts\/[^/]+\/)*crds\//

/** Throws a RenderError where the controller would fail. */
export async function objectsOf(manifests: string, { postRenderer, skipsCrds }: Installation): Promise<ValueMap[]> {
  const documents = documentsOf(manifests).filter(({ source }) => !(skipsCrds && CRD_FILE.test(source)))
  const runs = groupBy(documents, ({ object, source }) => {
    if (!postRenderer || CRD_FILE.test(source) || object.kind === undefined) return 'never'
    return isHook(object) ? postRenderer.hooks : 'together'
  })
  const objects: ValueMap[][] = []
  for (const [run, some] of runs) objects.push(await postRendered(some, run === 'never' ? undefined : postRenderer))
  return objects.flat()
}

async function postRendered(documents: ManifestDocument[], postRenderer: Installation['postRenderer']): Promise<ValueMap[]> {
  // Helm applies all of crds/, and it has picked the test hooks before a post-renderer can mark one.
  const before = documents.flatMap(({ object, source }) => itemsOf(CRD_FILE.test(source) ? asApplied(object) : object))
  if (!postRenderer) return before
  const tests = new Set(before.filter(isTestHook).map(labelOf))
  for (const object of before) if (!isTestHook(object)) tests.delete(labelOf(object))
  const { kustomizations, metadata } = postRenderer
  let after = documents
  for (const kustomization of kustomizations) after = await kustomize(after, kustomization)
  return after
    .flatMap(({ object }) => itemsOf(object))
    .map((object) => merge(object, { metadata }))
    .map((object) => (tests.has(labelOf(object)) ? object : asApplied(object)))
}

async function kustomize(documents: ManifestDocument[], kustomization: ValueMap): Promise<ManifestDocument[]> {
  const files = new Map([
    ['rendered.yaml', documents.map(({ text }) => text).join('\n---\n')],
    ['kustomization.yaml', JSON.stringify({ ...kustomization, resources: ['rendered.yaml'] })],
  ])
  const built = await runKustomize(files, '.')
  if (!built.ok) throw new RenderError(`a post-renderer fails: ${built.reason}`)
  return documentsOf(built.yaml)
}
