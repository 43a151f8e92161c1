// What an export says beside its objects, and how a command reads it back.
import type { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { entryOf } from '../kube/entries.ts'
import { FORBIDDEN, refOf, type KubeObject } from '../kube/object.ts'
import { refKey } from '../kube/reference.ts'
import { OVERLAY } from '../policy/kinds.ts'
import { PolicyStore } from '../policy/policy-store.ts'
import { objectOf } from '../repo/manifests.ts'
import { EXPORTED, exportedAs, parseOurs, type PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { listAt, textAt, textsAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { parseJson, type Value } from '../values/value.ts'
import type { ClusterView } from './cluster-view.ts'
import { Coverage, policyKey, type Territory } from './coverage.ts'

const FORMAT = 1
const KEY = 'summary.json'

export interface Summary {
  /** Each with its policies as `Kind/name`. */
  installations: (Omit<Territory, 'policies'> & { policies: string[] })[]
  /** The only namespaces whose overlays are there. Absent: all. */
  overlaysIn: readonly string[] | undefined
  /** What could not be read: a whole kind, or one object by its `refKey`. */
  forbidden: string[]
  /** Why verdicts may be unknown, in words. */
  gaps: string[]
  /** The policies that do not compile. */
  leftOut: string[]
}

/** A ConfigMap, so that the stream holds nothing but Kubernetes objects. */
export function summaryObject(summary: Summary): KubeObject {
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'valuesguard-export', annotations: { [EXPORTED]: 'summary' } },
    data: { [KEY]: `${JSON.stringify({ v: FORMAT, ...summary }, undefined, 2)}\n` },
  }
}

/** The cluster that an export among the policy files stands for. */
export function readExport({ exported, exportedPolicies }: PolicyFiles, diagnostics: Diagnostics): ClusterView {
  const [first, second] = exported.filter(({ value }) => exportedAs(value) === 'summary')
  const position = exported[0] && positionOf(second ?? first ?? exported[0])
  if (!first) throw new InputError('this is only a part of an export; give the whole of it', position)
  if (second) throw new InputError('this is a second export; give one at a time', position)
  const summary = parseJson(entryOf(objectOf(first), KEY)?.text ?? '')
  if (getAt(summary, ['v']) !== FORMAT || listAt(summary, 'installations').length === 0)
    throw new InputError('this export is damaged, or from a later version; export again', position)

  for (const gap of textsAt(summary, 'gaps')) diagnostics.warn(`the export is incomplete: ${gap}`, position)
  for (const key of textsAt(summary, 'leftOut'))
    diagnostics.skip('leftOut', `not judged: ${key}, which does not compile in the cluster`, position)

  const store = new PolicyStore({})
  const objects = new Map<string, KubeObject>()
  for (const document of exported.filter((one) => one !== first)) {
    const object = objectOf(document)
    if (object.kind !== OVERLAY.kind) objects.set(refKey(refOf(object)), object)
    else if (parseOurs(object, (field) => positionOf(document, field), diagnostics).ok)
      store.update(refOf(object), object)
  }
  const byKey = new Map(exportedPolicies.map((one) => [policyKey(one), one]))
  const territories = listAt(summary, 'installations').map((one): Territory => {
    const keys = new Set(textsAt(one, 'policies'))
    return {
      name: textAt(one, 'name'),
      namespace: textAt(one, 'namespace'),
      watchNamespaces: optionalTextsAt(one, 'watchNamespaces'),
      adapters: optionalTextsAt(one, 'adapters'),
      policies: [...keys].flatMap((key) => byKey.get(key) ?? []),
      complete: getAt(one, ['complete']) === true,
    }
  })
  const [forbidden, overlaysIn] = [new Set(textsAt(summary, 'forbidden')), optionalTextsAt(summary, 'overlaysIn')]
  return {
    coverage: new Coverage(territories),
    overlays: store.overlays,
    loadOverlays(namespace) {
      const isThere = overlaysIn?.includes(namespace) ?? true
      if (!isThere) diagnostics.warn(`the export lacks the overlays of namespace ${namespace}`, position)
      return Promise.resolve(isThere)
    },
    get(ref) {
      const object = objects.get(refKey(ref))
      if (object) return { state: 'found', object }
      return forbidden.has(ref.kind) || forbidden.has(refKey(ref)) ? FORBIDDEN : { state: 'missing' }
    },
  }
}

/** For a list whose absence means something else than its being empty. */
function optionalTextsAt(root: Value | undefined, field: string): string[] | undefined {
  return Array.isArray(getAt(root, [field])) ? textsAt(root, field) : undefined
}
