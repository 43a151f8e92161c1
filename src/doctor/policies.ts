// Policies that are broken or do nothing, and rollouts that have stopped.
import { count } from '../base/text.ts'
import type { Installed } from '../cluster/installed.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { conditionOf, type KubeObject } from '../kube/object.ts'
import { CONFIG_MAP } from '../kube/resources.ts'
import { isPolicyKind, POLICY_KINDS } from '../policy/kinds.ts'
import { describeError, parseResource } from '../policy/parse.ts'
import { objectDocuments, objectOf } from '../repo/manifests.ts'
import { countAt, isSet, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { Examination } from './examination.ts'
import { REINSTALL, serverOf, some } from './parts.ts'

const titleOf = ({ kind, metadata }: KubeObject): string => `${kind} ${metadata.name}`
const describing = ({ kind, metadata }: KubeObject): string => `kubectl describe ${kind.toLowerCase()} ${metadata.name}`

async function storedPolicies(exam: Examination, { policySelector }: Installed): Promise<KubeObject[]> {
  const lists = POLICY_KINDS.map((kind) => exam.attempt(() => exam.list(kind, { labelSelector: policySelector })))
  return (await Promise.all(lists)).flatMap((objects) => objects ?? [])
}

export async function checkPolicies(exam: Examination, installed: Installed): Promise<string> {
  const stored = await storedPolicies(exam, installed)
  const baked = (await exam.attempt(() => bakedPolicies(exam, installed))) ?? []
  for (const object of stored) checkStored(exam, object)
  for (const object of baked) {
    const errors = errorsIn(object)
    if (errors) exam.fault(`The baked ${titleOf(object)} is not valid: ${errors}`, 'Mend it. No pod starts with it.')
  }
  for (const mirror of [...stored, ...baked].filter(({ kind }) => kind === 'RegistryMirror')) {
    if (isSet(getAt(mirror, ['spec', 'learn'])) && installed.controller?.flags.has('renderer') === false)
      exam.fault(`${titleOf(mirror)} has learn, but there is no renderer.`, 'Set renderer.enabled.')
  }
  return `${count(stored.length, 'stored object')} and ${baked.length} baked`
}

async function bakedPolicies(exam: Examination, installed: Installed): Promise<KubeObject[]> {
  if (!installed.complete) {
    // To name the right that was missing.
    await serverOf(exam, installed, 'webhook')
    await exam.find(CONFIG_MAP, installed.namespace, `${installed.name}-policies`)
    if (installed.problems.length === 0)
      exam.unchecked('The baked policies could not be read.', 'Run doctor with more rights.')
  }
  for (const problem of installed.problems) exam.fault(`The ${problem}.`, REINSTALL)
  const diagnostics = new Diagnostics()
  const documents = installed.baked.flatMap(
    ({ file, text }) => diagnostics.attempt(() => objectDocuments(text, file, diagnostics, true)) ?? [],
  )
  for (const { reason } of diagnostics.errors)
    exam.fault(`The baked policies cannot be read: ${reason}`, 'Mend them. No pod starts with them.')
  return documents.map((document) => objectOf(document)).filter(({ kind }) => isPolicyKind(kind))
}

function errorsIn(object: KubeObject): string | undefined {
  const parsed = parseResource(object)
  return parsed.ok ? undefined : some(parsed.errors.map(describeError))
}

function checkStored(exam: Examination, object: KubeObject): void {
  const title = titleOf(object)
  const isCurrent = countAt(object, 'status', 'observedGeneration') === countAt(object, 'metadata', 'generation')
  const said = (type: string, status: string): string | undefined => {
    const condition = conditionOf(object, type)
    return isCurrent && textAt(condition, 'status') === status ? textAt(condition, 'message') : undefined
  }
  // The controller's word comes first, since it may be of another version than this program.
  const isInvalid = textAt(conditionOf(object, 'Ready'), 'reason') === 'Invalid'
  const errors = isCurrent ? isInvalid && said('Ready', 'False') : errorsIn(object)
  if (errors) {
    exam.fault(`${title} is not valid: ${errors}`, 'Mend or delete it. Until then, its values stay in releases.')
    return
  }
  const stalled = said('Stalled', 'True')
  if (stalled) exam.fault(`${title} is stalled. ${stalled}`, 'Mend what those Events name.')
  const lapsed = said('Ready', 'False')
  if (lapsed) exam.warn(`${title} is not in force. ${lapsed}`, 'Mend or delete it.')
  else if (isCurrent && object.kind !== 'ChartProfile' && countAt(object, 'status', 'matched') === 0)
    exam.warn(
      `${title} is idle: it matches no release.`,
      'Compare its match with `valuesguard releases -A`, or delete it.',
    )
  for (const type of ['Conflict', 'UnknownPaths']) {
    const message = said(type, 'True')
    if (message) exam.warn(`${title}: ${message}`, `Edit it. See ${describing(object)}`)
  }
}

export async function checkRollouts(exam: Examination, installed: Installed): Promise<string> {
  const rolling = (await storedPolicies(exam, installed)).filter(
    (object) => textAt(conditionOf(object, 'RolledOut'), 'status') === 'False',
  )
  for (const object of rolling) {
    const [reason, message = ''] = ['reason', 'message'].map((field) => textAt(conditionOf(object, 'RolledOut'), field))
    const title = `The rollout of ${titleOf(object)}`
    if (reason === 'Halted')
      exam.fault(`${title} has halted. ${message}`, 'Mend those releases, or put the last completed spec back.')
    else if (reason === 'Paused') exam.warn(`${title} is paused.`, 'Remove rollout.paused to go on.')
    else if (reason === 'Progressing' && isOverdue(object))
      exam.fault(`${title} has stalled past its timeout. ${message}`, `See what it waits for: ${describing(object)}`)
  }
  return `${count(rolling.length, 'rollout')} under way`
}

function isOverdue(object: KubeObject): boolean {
  const parsed = parseResource(object)
  const opened = Date.parse(
    textAt(object, 'status', 'rollout', 'openedAt') ??
      textAt(conditionOf(object, 'RolledOut'), 'lastTransitionTime') ??
      '',
  )
  return (
    parsed.ok && parsed.rollout !== undefined && Date.now() > opened + parsed.rollout.timeoutMs + parsed.rollout.soakMs
  )
}
