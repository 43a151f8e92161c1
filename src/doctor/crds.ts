// Our CRDs must know all that this program's schemas do, and the controllers' must serve a version that we read.
import { CHART_SOURCES, RELEASE_RESOURCES } from '../adapters/registry.ts'
import { switchedOn, switchOf, type SwitchedOn } from '../adapters/switches.ts'
import { conditionOf, type KubeObject } from '../kube/object.ts'
import { CRD, resourceName, type Resource } from '../kube/resources.ts'
import { KINDS, VERSION, type Kind } from '../policy/kinds.ts'
import type { Schema } from '../policy/schema/common.ts'
import { listAt, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { Value } from '../values/value.ts'
import type { Examination } from './examination.ts'
import { some } from './parts.ts'

const APPLY = "Apply this version's CRDs: kubectl apply --server-side --force-conflicts -f charts/valuesguard/crds/"

const THEIRS = [...RELEASE_RESOURCES, ...CHART_SOURCES]

export async function checkCrds(exam: Examination): Promise<string> {
  await exam.each(KINDS, (kind) => checkOurs(exam, kind))
  await exam.each(switchedOn(THEIRS, []), (resource) => checkTheirs(exam, resource))
  const kinds = (await exam.served(switchedOn(RELEASE_RESOURCES, []))).map(({ kind }) => kind)
  return `${KINDS.length} CRDs are up to date; kinds of release: ${kinds.join(', ') || 'none yet'}`
}

/** These concern only the installation that switches them on. */
export function checkOptionalCrds(exam: Examination, adapters: SwitchedOn): Promise<void> {
  return exam.each(switchedOn(THEIRS, adapters).filter(switchOf), (resource) => checkTheirs(exam, resource))
}

async function checkOurs(exam: Examination, kind: Kind): Promise<void> {
  const name = resourceName(kind)
  const crd = await exam.find(CRD, '', name)
  const version = servedBy(crd).find((one) => textAt(one, 'name') === VERSION)
  if (!crd) exam.fault(`The CRD ${name} is missing.`, APPLY)
  else if (crd.metadata.deletionTimestamp)
    exam.fault(`The CRD ${name} is being deleted.`, `Wait until it is gone. ${APPLY}`)
  else if (!version) exam.fault(`The CRD ${name} does not serve ${VERSION}.`, APPLY)
  else if (textAt(conditionOf(crd, 'Established'), 'status') !== 'True')
    exam.fault(`The CRD ${name} is not established.`, `Read its conditions: kubectl describe crd ${name}`)
  else {
    const lacking = ['spec', 'status'].flatMap((field) =>
      gaps(kind.schema.properties?.[field], getAt(version, ['schema', 'openAPIV3Schema', 'properties', field]), field),
    )
    if (!getAt(version, ['subresources', 'status'])) lacking.push('the status subresource')
    if (lacking.length > 0) exam.fault(`The CRD ${name} is older than this program: it lacks ${some(lacking)}.`, APPLY)
  }
}

/** The fields and choices of our schema that a CRD's does not have. */
function gaps(ours: Schema | undefined, stored: Value | undefined, path: string): string[] {
  if (!ours) return []
  if (stored === undefined) return [path]
  const { properties = {}, additionalProperties: values, items } = ours
  const choices = listAt(stored, 'enum')
  return [
    ...(ours.enum ?? []).filter((one) => choices.length > 0 && !choices.includes(one)).map((one) => `${path}=${one}`),
    ...Object.entries(properties).flatMap(([key, one]) =>
      gaps(one, getAt(stored, ['properties', key]), `${path}.${key}`),
    ),
    ...gaps(items, getAt(stored, ['items']), `${path}[]`),
    ...(typeof values === 'object' ? gaps(values, getAt(stored, ['additionalProperties']), `${path}.*`) : []),
  ]
}

async function checkTheirs(exam: Examination, resource: Resource): Promise<void> {
  const name = resourceName(resource)
  const served = servedBy(await exam.find(CRD, '', name)).map((one) => textAt(one, 'name') ?? '')
  if (served.length === 0 || served.some((version) => resource.versions.includes(version))) return
  exam.fault(
    `The CRD ${name} serves ${served.join(', ')}, but valuesguard reads only ${resource.versions.join(', ')}. Its objects are not governed.`,
    'Run versions of valuesguard and of that controller which have one of these in common.',
  )
}

function servedBy(crd: KubeObject | undefined): Value[] {
  return listAt(crd, 'spec', 'versions').filter((version) => getAt(version, ['served']) === true)
}
