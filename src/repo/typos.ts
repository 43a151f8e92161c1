// Typos that would make a release, or its values, pass as something that does not concern us.
import type { ReleaseResource } from '../adapters/model.ts'
import { RELEASE_RESOURCES, releaseResourceOf, SOURCE_RESOURCES } from '../adapters/registry.ts'
import { APPLICATION, HELM_RELEASE } from '../adapters/resources.ts'
import { levenshtein } from '../base/libraries.ts'
import { nearest, quote, suggestion } from '../base/nearest.ts'
import { OVERLAY } from '../engine/overlays.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { groupOf } from '../kube/object.ts'
import { isOf } from '../kube/reference.ts'
import { listAt, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isMap } from '../values/value.ts'
import type { Document } from './documents.ts'
import { positionOf } from './positions.ts'

const JUDGED = [...RELEASE_RESOURCES, OVERLAY]
const HELM_VALUES = ['values', 'valuesObject', 'valueFiles', 'parameters']

export function noteTypos(document: Document, diagnostics: Diagnostics): void {
  const [apiVersion, kind] = [textAt(document.value, 'apiVersion') ?? '', textAt(document.value, 'kind') ?? '']
  const ref = { group: groupOf(apiVersion), kind }
  const release = releaseResourceOf(ref)
  if (release === APPLICATION) noteStrayHelmValues(document, diagnostics)
  else if (release) noteStrayValues(document, release, diagnostics)
  else if (![...JUDGED, ...SOURCE_RESOURCES].some((resource) => isOf(resource, ref))) {
    noteNearMiss(document, apiVersion, kind, diagnostics)
  }
}

function noteNearMiss(document: Document, apiVersion: string, kind: string, diagnostics: Diagnostics): void {
  const [written = ''] = apiVersion.split('/')
  const inGroup = JUDGED.filter(({ group }) => group === written)
  const misspelt = inGroup.find((resource) => resource.kind !== kind && isNear(kind, resource.kind, 2))
  // Rancher's helm-locker has a HelmRelease of its own in k3s's group.
  const inOthersGroup = inGroup.length > 0 && kind !== HELM_RELEASE.kind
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
    diagnostics.warn(reason, positionOf(document, ['apiVersion']))
  }
}

function isNear(typed: string, meant: string, most: number): boolean {
  return levenshtein().distance(typed.normalize('NFKC').toLowerCase(), meant.toLowerCase()) <= most
}

/** Only a warning, since a newer CRD may have the field. */
function noteStrayValues(document: Document, { kind, specFields }: ReleaseResource, diagnostics: Diagnostics): void {
  const { spec } = document.value
  const holders = specFields.filter((field) => field.startsWith('values'))
  for (const field of holders.filter((holder) => holder in document.value)) {
    diagnostics.warn(`${field} is not read here; indent it under "spec"`, positionOf(document, [field]))
  }
  for (const field of Object.keys(isMap(spec) ? spec : {})) {
    if (specFields.includes(field) || nearest(field, holders) === undefined) continue
    const reason = `a ${kind} has no spec field ${quote(field)}; ${suggestion(field, holders)}`
    diagnostics.warn(reason, positionOf(document, ['spec', field]))
  }
  for (const parent of [['chart'], ['chart', 'spec']]) {
    for (const field of holders.filter((holder) => getAt(spec, [...parent, holder]) !== undefined)) {
      const position = positionOf(document, ['spec', ...parent, field])
      diagnostics.warn(`${field} is not read here; put it directly under "spec"`, position)
    }
  }
}

/** Argo CD's values are in the `helm` block of each source. */
function noteStrayHelmValues(document: Document, diagnostics: Diagnostics): void {
  const several = listAt(document.value, 'spec', 'sources').map((_, i) => ['spec', 'sources', i])
  for (const source of [['spec', 'source'], ...several]) {
    for (const field of HELM_VALUES.filter((name) => getAt(document.value, [...source, name]) !== undefined)) {
      diagnostics.warn(`${field} is not read here; indent it under "helm"`, positionOf(document, [...source, field]))
    }
    const helm = getAt(document.value, [...source, 'helm'])
    for (const field of Object.keys(isMap(helm) ? helm : {})) {
      const meant = HELM_VALUES.includes(field) ? undefined : HELM_VALUES.find((name) => isNear(field, name, 2))
      if (meant === undefined) continue
      const reason = `helm has no field ${quote(field)}; did you mean "${meant}"?`
      diagnostics.warn(reason, positionOf(document, [...source, 'helm', field]))
    }
  }
}
