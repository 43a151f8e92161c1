// From what Helm prints to the objects that a controller applies.
import { parseDocument } from 'yaml'
import type { Installation } from '../../adapters/installation.ts'
import { groupBy } from '../../base/group-by.ts'
import { RenderError } from '../../charts/helm.ts'
import { runKustomize } from '../../repo/kustomize/run.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { readValues } from '../../values/read.ts'
import { merge } from '../../values/tree.ts'
import { isMap, type ValueMap } from '../../values/value.ts'

interface Document {
  text: string
  object: ValueMap
  /** From a crds/ folder, which no post-renderer sees. */
  isCrdFile: boolean
}

/** Throws a RenderError where the controller would fail. */
export function objectsOf(manifests: string, { postRenderer, skipsCrds }: Installation): ValueMap[] {
  const documents = documentsOf(manifests).filter(({ isCrdFile }) => !(isCrdFile && skipsCrds))
  const runs = groupBy(documents, ({ object, isCrdFile }) => {
    if (isCrdFile || !postRenderer) return 'never'
    return textAt(object, 'metadata', 'annotations', 'helm.sh/hook') === undefined ? 'together' : postRenderer.hooks
  })
  return [...runs].flatMap(([run, some]) => {
    if (run === 'never' || !postRenderer) return some.flatMap(itemsOf)
    const { kustomizations, metadata } = postRenderer
    return kustomizations.reduce(kustomize, some).flatMap(itemsOf).map((object) => merge(object, { metadata }))
  })
}

function documentsOf(manifests: string): Document[] {
  let source = ''
  return manifests.split(/^---.*\n/m).flatMap((text) => {
    source = /^# Source: (.*)/m.exec(text)?.[1] ?? source
    const object = objectIn(text, source || 'a post-renderer')
    const isCrdFile = /^(?:[^/]+\/)?(?:charts\/[^/]+\/)*crds\//.test(source)
    return textAt(object, 'kind') === undefined ? [] : { text, object, isCrdFile }
  })
}

function objectIn(text: string, source: string): ValueMap {
  const { values, problem } = readValues(text, { cache: false })
  if (!problem) return values
  // A CRD can be larger and deeper than any values may be.
  const crd: unknown = /^kind: ["']?CustomResourceDefinition/m.test(text) && parseDocument(text, { uniqueKeys: false }).toJS()
  if (isMap(crd)) return crd
  throw new RenderError(`an object of ${source} cannot be read: ${problem.message}`)
}

function itemsOf({ object }: Document): ValueMap[] {
  const isList = textAt(object, 'kind')?.endsWith('List') && Array.isArray(object.items)
  return isList ? listAt(object, 'items').filter(isMap) : [object]
}

function kustomize(documents: Document[], kustomization: ValueMap): Document[] {
  const files = new Map([
    ['rendered.yaml', documents.map(({ text }) => text).join('\n---\n')],
    ['kustomization.yaml', JSON.stringify({ ...kustomization, resources: ['rendered.yaml'] })],
  ])
  const built = runKustomize(files, '.')
  if (!built.ok) throw new RenderError(`a post-renderer fails: ${built.reason}`)
  return documentsOf(built.yaml)
}
