// Typos that would make a release, or its values, pass as something that does not concern us.
import { HELM_RELEASE } from '../adapters/flux/resources.ts'
import { CLUSTER } from '../adapters/rancher-cluster/resources.ts'
import { RELEASE_RESOURCES, releaseAdapterOf, releaseResourceOf, SOURCE_RESOURCES } from '../adapters/registry.ts'
import { isNear, strayValues } from '../adapters/typos.ts'
import { quote } from '../base/nearest.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { groupOf } from '../kube/object.ts'
import { isOf } from '../kube/reference.ts'
import { OVERLAY } from '../policy/kinds.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { Document } from './documents.ts'
import { positionOf } from './positions.ts'

const JUDGED = [...RELEASE_RESOURCES, OVERLAY]

export function noteTypos(document: Document, diagnostics: Diagnostics): void {
  const [apiVersion, kind] = [textAt(document.value, 'apiVersion') ?? '', textAt(document.value, 'kind') ?? '']
  const ref = { group: groupOf(apiVersion), kind }
  const release = releaseResourceOf(ref)
  if (release) {
    const typos = releaseAdapterOf(ref)?.typos?.(document.value) ?? strayValues(document.value, release)
    for (const { field, reason } of typos) diagnostics.warn(reason, positionOf(document, field))
  } else if (![...JUDGED, ...SOURCE_RESOURCES].some((resource) => isOf(resource, ref))) {
    noteNearMiss(document, apiVersion, kind, diagnostics)
  }
}

function noteNearMiss(document: Document, apiVersion: string, kind: string, diagnostics: Diagnostics): void {
  const [written = ''] = apiVersion.split('/')
  const inGroup = JUDGED.filter(({ group }) => group === written)
  const similar = inGroup.find((resource) => resource.kind !== kind && isNear(kind, resource.kind, 2))
  // Fleet's earlier name for a HelmOp.
  const misspelt = kind === 'HelmApp' ? undefined : similar
  // Rancher's helm-locker has a HelmRelease of its own in k3s's group, and Fleet has a Cluster.
  const inOthersGroup = inGroup.length > 0 && ![HELM_RELEASE.kind, CLUSTER.kind].includes(kind)
  const misplaced = JUDGED.find(
    (resource) => resource.kind === kind && (inOthersGroup || isNear(written, resource.group, 3)),
  )
  if (misspelt) {
    diagnostics.error(`unknown kind ${quote(kind)}; did you mean "${misspelt.kind}"?`, positionOf(document, ['kind']))
  } else if (misplaced) {
    const reason = `${quote(apiVersion)} has no ${kind}; its apiVersion starts with "${misplaced.group}/"`
    diagnostics.error(reason, positionOf(document, ['apiVersion']))
  } else if (kind === HELM_RELEASE.kind && getAt(document.value, ['spec', 'chart']) !== undefined) {
    const reason = `not judged: only the HelmRelease of ${HELM_RELEASE.group} is`
    diagnostics.skip('otherKind', reason, positionOf(document, ['apiVersion']))
  }
}
