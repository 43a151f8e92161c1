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
export function objectsOf(manifests: string, { postRenderer, skipsCrds }: Installation): ValueMap[] {
  const documents = documentsOf(manifests).filter(({ source }) => !(skipsCrds && CRD_FILE.test(source)))
  const runs = groupBy(documents, ({ object, source }) => {
    if (!postRenderer || CRD_FILE.test(source) || object.kind === undefined) return 'never'
    return isHook(object) ? postRenderer.hooks : 'together'
  })
  return [...runs].flatMap(([run, some]) => {
    // Helm applies all of crds/, and it has picked the test hooks before a post-renderer can mark one.
    const before = some.flatMap(({ object, source }) => itemsOf(CRD_FILE.test(source) ? asApplied(object) : object))
    if (run === 'never' || !postRenderer) return before
    const tests = new Set(before.filter(isTestHook).map(labelOf))
    for (const object of before) if (!isTestHook(object)) tests.delete(labelOf(object))
    const { kustomizations, metadata } = postRenderer
    return kustomizations
      .reduce(kustomize, some)
      .flatMap(({ object }) => itemsOf(object))
      .map((object) => merge(object, { metadata }))
      .map((object) => (tests.has(labelOf(object)) ? object : asApplied(object)))
  })
}

function kustomize(documents: ManifestDocument[], kustomization: ValueMap): ManifestDocument[] {
  const files = new Map([
    ['rendered.yaml', documents.map(({ text }) => text).join('\n---\n')],
    ['kustomization.yaml', JSON.stringify({ ...kustomization, resources: ['rendered.yaml'] })],
  ])
  const built = runKustomize(files, '.')
  if (!built.ok) throw new RenderError(`a post-renderer fails: ${built.reason}`)
  return documentsOf(built.yaml)
}
