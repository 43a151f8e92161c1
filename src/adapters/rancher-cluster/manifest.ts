// The HelmCharts and HelmChartConfigs in a Cluster's `additionalManifest`. Mirrors how k3s and RKE2 read the file:
// https://github.com/k3s-io/k3s/blob/master/pkg/deploy/controller.go
import { listedIn, textsOf } from '../../kube/manifest.ts'
import { groupOf, refOf, type KubeObject } from '../../kube/object.ts'
import { isOf, refKey } from '../../kube/reference.ts'
import { textAt } from '../../values/fields.ts'
import { readValues, type ReadBudget } from '../../values/read.ts'
import { getAt } from '../../values/tree.ts'
import { parseJson, ValuesError, type Value, type ValueMap } from '../../values/value.ts'
import { HELM_CHART, HELM_CHART_CONFIG, MANAGED_BY, UNMANAGED } from '../k3s/resources.ts'

export interface Document {
  text: string
  /** How many lines of the manifest come before it. */
  offset: number
}

export interface Embedded {
  object: KubeObject
  document: Document
}

export interface Manifest {
  /** By `refKey`. */
  objects: Map<string, Embedded>
  /** The first fault, at its line in the manifest. One broken document keeps all from being applied. */
  problem?: ValuesError
}

export function readManifest(text: Value): Manifest {
  const manifest: Manifest = { objects: new Map() }
  if (typeof text !== 'string')
    return { ...manifest, problem: new ValuesError('it must be text; put | after its name') }
  const budget = { spent: 0 }
  for (const document of documentsOf(text)) {
    const fail = ({ message, line = 1 }: ValuesError): void => {
      manifest.problem ??= new ValuesError(message, document.offset + line)
    }
    const { values, problem } = readObject(document.text, budget)
    if (problem) fail(problem)
    // Unlike Helm, k3s does not open a list inside a list. So an item that has `items` is still applied.
    for (const object of (listedIn(values) ?? [values]).flatMap(helmObjectOf)) {
      const key = refKey(refOf(object))
      if (manifest.objects.has(key)) fail(new ValuesError(`it holds ${object.kind}/${object.metadata.name} twice`))
      manifest.objects.set(key, { object, document })
    }
  }
  return manifest
}

function documentsOf(manifest: string): Document[] {
  // The reader hands on each line with a plain line feed, the last one too.
  const lines = manifest.replaceAll('\r\n', '\n').replace(/(?<!\n)$/, '\n')
  let next = 0
  return textsOf(lines).map((text) => {
    const offset = next
    next += text.split('\n').length
    return { text, offset }
  })
}

function readObject(text: string, budget: ReadBudget): ReturnType<typeof readValues> {
  const { values, problem } = readValues(text, { budget })
  if (problem) return { values, problem }
  if (text.trimStart().startsWith('{') && parseJson(text) === undefined) {
    return { values, problem: new ValuesError('a document that starts with { must be JSON') }
  }
  const lacksKind = Object.keys(values).length > 0 && textAt(values, 'kind') === undefined
  return lacksKind ? { values, problem: new ValuesError('the document has no kind') } : { values }
}

/** Without the marks of a distribution or an operator: whatever this text holds is the team's. */
function helmObjectOf(item: ValueMap): KubeObject[] {
  const [apiVersion = '', kind = ''] = [textAt(item, 'apiVersion'), textAt(item, 'kind')]
  const [name, namespace = 'default'] = [textAt(item, 'metadata', 'name'), textAt(item, 'metadata', 'namespace')]
  const isHelms = [HELM_CHART, HELM_CHART_CONFIG].some((one) => isOf(one, { group: groupOf(apiVersion), kind }))
  if (!isHelms || name === undefined) return []
  const annotations: ValueMap = {}
  for (const key of [UNMANAGED, MANAGED_BY]) {
    const value = getAt(item, ['metadata', 'annotations', key])
    if (value !== undefined) annotations[key] = value
  }
  return [{ apiVersion, kind, metadata: { name, namespace, annotations }, spec: item.spec ?? {} }]
}
