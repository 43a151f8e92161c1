// `valuesguard export`: what `-p` needs to give a cluster's verdict with no access to it.
import type { ConnectOptions } from '../cluster/kubeconfig.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { entryOf } from '../kube/entries.ts'
import { FORBIDDEN, foundObject, namespaceOf, refOf, type KubeObject } from '../kube/object.ts'
import { refKey, refTo } from '../kube/reference.ts'
import { CONFIG_MAP, NAMESPACE } from '../kube/resources.ts'
import { API_VERSION, OVERLAY } from '../policy/kinds.ts'
import { parseResource, type Parsed } from '../policy/parse.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { specsInForce } from '../policy/rollout.ts'
import { sealOf } from '../policy/seal.ts'
import { EXPORTED } from '../repo/policies.ts'
import { isSet, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isMap, parseJson, type ValueMap } from '../values/value.ts'
import { clashAmong, Coverage, policyKey, type Territory } from './coverage.ts'
import { summaryObject } from './export-format.ts'
import { withLiveCluster, type LiveCluster } from './live-cluster.ts'

export interface ExportOptions extends ConnectOptions {
  /** The namespaces whose releases it is for. Absent: all. */
  namespace?: string[]
}

interface Part {
  objects: KubeObject[]
  /** As in the summary. */
  forbidden: string[]
}

/** What could not be read is an error in `diagnostics`, and the export says so to whoever reads it. */
export async function exportCluster(
  options: ExportOptions,
): Promise<{ objects: KubeObject[]; diagnostics: Diagnostics }> {
  const diagnostics = new Diagnostics()
  const objects = await withLiveCluster(options, diagnostics, async (cluster) => {
    const territories = territoriesFor(cluster.coverage, options.namespace)
    const all = territories.flatMap(({ policies }) => policies)
    const clash = clashAmong(all)
    if (clash) throw new InputError(`one export cannot hold two versions of ${clash}; choose namespaces with -n`)
    const policies = [...new Map(all.map((one) => [policyKey(one), exportedPolicy(one)]))]
    const [overlays, namespaces, variables] = await Promise.all([
      overlaysOf(cluster, options.namespace, diagnostics),
      namespacesOf(cluster, options.namespace),
      variablesOf(cluster, new Coverage(territories).policies),
    ])
    const forbidden = [...namespaces.forbidden, ...variables.forbidden]
    const isWhole =
      cluster.coverage.territories.every(({ complete }) => complete) && overlays.complete && forbidden.length === 0
    const gaps = isWhole ? [] : [gapOf(cluster)]
    for (const gap of gaps) diagnostics.error(`the export is incomplete: ${gap}`)
    const summary = summaryObject({
      installations: territories.map((one) => ({
        ...one,
        noKnownGap: undefined,
        policies: one.policies.map(policyKey),
      })),
      overlaysIn: overlays.namespaces,
      forbidden,
      gaps,
      leftOut: policies.flatMap(([key, object]) => (object ? [] : key)),
    })
    const parts = [
      policies.flatMap(([, object]) => object ?? []),
      overlays.objects,
      namespaces.objects,
      variables.objects,
    ]
    return [summary, ...parts.flatMap((part) => part.toSorted(byKey))]
  })
  return { objects, diagnostics }
}

const byKey = (a: KubeObject, b: KubeObject): number => (refKey(refOf(a)) < refKey(refOf(b)) ? -1 : 1)

function gapOf({ reader: { missingRights } }: LiveCluster): string {
  return missingRights ? `it was made without the right to ${missingRights}` : 'baked policies could not be read'
}

/** Of an installation that looks after none of the namespaces, only the outline stays. */
function territoriesFor(coverage: Coverage, namespaces: readonly string[] | undefined): Territory[] {
  const wanted = namespaces?.flatMap((namespace) => coverage.territoriesOf(namespace)) ?? coverage.territories
  return coverage.territories.map((one) => (wanted.includes(one) ? one : { ...one, policies: [], complete: false }))
}

/** An object with no metadata but what a verdict or a reader needs, so that an unchanged cluster gives the same text. */
function bare(object: ValueMap, fields: ValueMap, metadata: ValueMap = {}): KubeObject {
  const [namespace, labels] = [textAt(object, 'metadata', 'namespace'), getAt(object, ['metadata', 'labels'])]
  return {
    apiVersion: textAt(object, 'apiVersion') ?? API_VERSION,
    kind: textAt(object, 'kind') ?? '',
    metadata: {
      name: textAt(object, 'metadata', 'name') ?? '',
      ...(namespace && { namespace }),
      ...(isSet(labels) && { labels }),
      annotations: { [EXPORTED]: 'true' },
      ...metadata,
    },
    ...fields,
  }
}

/** Nothing for one that does not compile. */
function exportedPolicy({ ok, object }: Parsed): KubeObject | undefined {
  if (!ok && !specsInForce(object)) return undefined
  // Its uid is what ranks a stored sealed policy below a baked one.
  const uid = sealOf(object) && textAt(object, 'metadata', 'uid')
  const exported = bare(object, inForce(object), uid ? { uid } : {})
  return parseResource(exported).ok ? exported : undefined
}

/**
 * A file's status counts only while its first stage holds the file's spec. So a spec that no wave has yet gives way
 * to the newest one that is in force.
 */
function inForce(object: ValueMap): ValueMap {
  const recorded = specsInForce(object)
  if (!recorded) return { spec: object.spec ?? {} }
  const newest = parseJson(textAt(recorded.stages[0], 'spec') ?? recorded.completed)
  const spec = { ...(isMap(newest) ? newest : {}), rollout: getAt(object, ['spec', 'rollout']) ?? null }
  return { spec, status: { rollout: recorded as unknown as ValueMap } }
}

async function overlaysOf(
  { reader }: LiveCluster,
  wanted: readonly string[] | undefined,
  diagnostics: Diagnostics,
): Promise<{ objects: KubeObject[]; namespaces: readonly string[] | undefined; complete: boolean }> {
  const objects: KubeObject[] = []
  const add = (object: KubeObject): void => {
    if (parseResource(object).ok) objects.push(bare(object, { spec: object.spec ?? {} }))
    else
      diagnostics.warn(`ValuesOverlay ${namespaceOf(object)}/${object.metadata.name} does not compile, and is left out`)
  }
  if (!wanted && (await reader.listerIn()(OVERLAY, add))) return { objects, namespaces: undefined, complete: true }
  const namespaces: string[] = []
  for (const namespace of new Set(wanted ?? [reader.defaultNamespace]))
    if (await reader.listerIn(namespace)(OVERLAY, add)) namespaces.push(namespace)
  return { objects, namespaces, complete: wanted?.every((one) => namespaces.includes(one)) ?? false }
}

/** All of them where that is allowed, since a release may target any. */
async function namespacesOf(cluster: LiveCluster, wanted: readonly string[] = []): Promise<Part> {
  const objects: KubeObject[] = []
  const listed = await cluster.reader.each(NAMESPACE, { metadataOnly: true }, (one) => objects.push(bare(one, {})))
  if (listed !== 'forbidden') return { objects, forbidden: [] }
  for (const name of new Set(wanted)) {
    const object = foundObject(await cluster.get(refTo(NAMESPACE, '', name)))
    if (object) objects.push(bare(object, {}))
  }
  return { objects, forbidden: [NAMESPACE.kind] }
}

/** Only the keys that policies name: the rest of a ConfigMap is none of a team's business. */
async function variablesOf(cluster: LiveCluster, { policies }: PolicySet): Promise<Part> {
  const found = new Map<string, { object: KubeObject; data: ValueMap }>()
  const forbidden = new Set<string>()
  for (const variable of policies.flatMap(({ variables }) => variables)) {
    if (!('configMap' in variable)) continue
    const { namespace, name, key } = variable.configMap
    const ref = refTo(CONFIG_MAP, namespace, name)
    const lookup = await cluster.get(ref)
    if (lookup === FORBIDDEN) forbidden.add(refKey(ref))
    const object = foundObject(lookup)
    const text = object && entryOf(object, key)?.text
    if (object && text !== undefined)
      found.set(refKey(ref), { object, data: { ...found.get(refKey(ref))?.data, [key]: text } })
  }
  return {
    objects: Array.from(found.values(), ({ object, data }) => bare(object, { data })),
    forbidden: [...forbidden],
  }
}
