// The objects of an installation that several checks read. Each read throws if the user may not make it.
import { firstFew } from '../base/text.ts'
import type { Installed, Server } from '../cluster/installed.ts'
import type { KubeObject } from '../kube/object.ts'
import {
  DAEMON_SET,
  DEPLOYMENT,
  MUTATING_WEBHOOKS,
  SERVICE_ACCOUNT,
  VALIDATING_WEBHOOKS,
  type Resource,
} from '../kube/resources.ts'
import type { LabelSelectorSpec } from '../policy/kinds.ts'
import { readLabelSelector, type Labels } from '../policy/label-selector.ts'
import { Problems } from '../policy/problems.ts'
import { listAt, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { Value } from '../values/value.ts'
import type { Phase } from '../webhook/protocol.ts'
import type { Examination } from './examination.ts'

export const COMPONENTS = ['webhook', 'controller'] as const
export type Component = (typeof COMPONENTS)[number]

export const PHASES: readonly Phase[] = ['mutate', 'validate']
export const CONFIGURATIONS = { mutate: MUTATING_WEBHOOKS, validate: VALIDATING_WEBHOOKS }

export const REINSTALL = "Apply the installation's chart or manifests again."
export const SWITCHED_OFF = 'switched off in this installation'

export function readLog(
  { name, namespace, ...servers }: Installed,
  component: Component,
  container: string = component,
): string {
  const kind = servers[component]?.workload.kind.toLowerCase() ?? 'deployment'
  return `kubectl -n ${namespace} logs ${kind}/${name}-${component} -c ${container}`
}

/** Undefined only when its workload is known to be missing. */
export async function serverOf(
  exam: Examination,
  installed: Installed,
  component: Component,
): Promise<Server | undefined> {
  if (installed[component]) return installed[component]
  // The search for installations passes over a refusal, so this meets it again.
  for (const resource of component === 'webhook' ? [DEPLOYMENT, DAEMON_SET] : [DEPLOYMENT]) {
    await exam.find(resource, installed.namespace, `${installed.name}-${component}`)
  }
  return undefined
}

/** A server that the chart left out has no ServiceAccount either, unlike one whose workload was deleted. */
export async function isSwitchedOff(exam: Examination, installed: Installed, component: Component): Promise<boolean> {
  const other = installed[component === 'webhook' ? 'controller' : 'webhook']
  if (!other || (component === 'webhook' && installed.configuration)) return false
  if (await serverOf(exam, installed, component)) return false
  return !(await exam.find(SERVICE_ACCOUNT, installed.namespace, `${installed.name}-${component}`))
}

/** One item of a webhook configuration's `webhooks`. */
export interface Entry {
  phase: Phase
  /** Without `.valuesguard.dev`. */
  name: string
  spec: Value
}

export function titleOf({ phase, name }: Pick<Entry, 'phase' | 'name'>): string {
  return `${phase === 'mutate' ? 'mutating' : 'validating'} ${name}`
}

export function entriesIn(phase: Phase, configuration: KubeObject | undefined): Entry[] {
  return listAt(configuration, 'webhooks').map((spec) => ({
    phase,
    name: (textAt(spec, 'name') ?? '').replace(/\.valuesguard\.dev$/, ''),
    spec,
  }))
}

/** Undefined when a configuration could not be read, which is then noted. */
export async function entriesOf(exam: Examination, { name }: Installed): Promise<Entry[] | undefined> {
  const [mutating, validating] = await Promise.all(
    PHASES.map((phase) => exam.attempt(async () => entriesIn(phase, await exam.find(CONFIGURATIONS[phase], '', name)))),
  )
  return mutating && validating && [...mutating, ...validating]
}

export function covers({ spec }: Entry, { group, plural, versions }: Resource): boolean {
  return listAt(spec, 'rules').some((rule) => {
    const has = (field: string, wanted: string): boolean =>
      listAt(rule, field).some((one) => one === '*' || one === wanted)
    return (
      has('apiGroups', group) &&
      has('resources', plural) &&
      versions.some((version) => has('apiVersions', version)) &&
      ['CREATE', 'UPDATE'].every((operation) => has('operations', operation))
    )
  })
}

export function selectsNamespace({ spec }: Entry, namespace: KubeObject): boolean {
  const selector = (getAt(spec, ['namespaceSelector']) ?? {}) as LabelSelectorSpec
  return readLabelSelector(selector, [], new Problems())((namespace.metadata.labels ?? {}) as Labels)
}

const MAX_NAMED = 8

export function some(names: readonly string[]): string {
  return firstFew(names, MAX_NAMED)
}
