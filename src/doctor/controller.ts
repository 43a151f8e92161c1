// What the controller's Lease shows: that one leads, and whether its renderer answers.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Installed } from '../cluster/installed.ts'
import { RENEW_MS } from '../controller/lease.ts'
import { RENDERER_ANNOTATION, RENDERER_ANSWERS } from '../controller/renderer-state.ts'
import { LEASE } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import type { Examination } from './examination.ts'
import { isSwitchedOff, readLog, serverOf, SWITCHED_OFF } from './parts.ts'

const POLL_MS = 250

export async function checkLeader(exam: Examination, installed: Installed): Promise<string> {
  const { name, namespace } = installed
  if (await isSwitchedOff(exam, installed, 'controller')) {
    exam.warn('There is no controller, so a changed policy does not reach stored releases.', 'Set controller.enabled.')
    return SWITCHED_OFF
  }
  const lease = await exam.find(LEASE, namespace, name)
  const [holder, renewed = ''] = ['holderIdentity', 'renewTime'].map((field) => textAt(lease, 'spec', field))
  if (holder !== undefined && (await isRenewed(exam, installed, renewed))) return `${holder} leads`
  const state = holder === undefined ? 'Nobody holds' : `Since ${renewed}, ${holder} has not renewed`
  exam.fault(
    `No controller leads, so a changed policy does not reach stored releases, and statuses are stale. ${state} the Lease ${namespace}/${name}.`,
    `See whether its pod runs, then read ${readLog(installed, 'controller')}`,
  )
  return ''
}

/** A time that looks old may be from another clock, so then we wait for the next renewal. */
async function isRenewed(exam: Examination, { name, namespace }: Installed, renewed: string): Promise<boolean> {
  if (Math.abs(Date.now() - Date.parse(renewed)) <= RENEW_MS) return true
  for (const end = Date.now() + 2 * RENEW_MS; Date.now() < end;) {
    await sleep(POLL_MS)
    const latest = textAt(await exam.find(LEASE, namespace, name), 'spec', 'renewTime')
    if (latest !== undefined && latest !== renewed) return true
  }
  return false
}

export async function checkRenderer(exam: Examination, installed: Installed): Promise<string> {
  const server = await serverOf(exam, installed, 'controller')
  if (server ? !server.flags.has('renderer') : await isSwitchedOff(exam, installed, 'controller')) return SWITCHED_OFF
  const lease = await exam.find(LEASE, installed.namespace, installed.name)
  const [holder, renewed = ''] = ['holderIdentity', 'renewTime'].map((field) => textAt(lease, 'spec', field))
  const state = textAt(lease, 'metadata', 'annotations', RENDERER_ANNOTATION)
  if (holder === undefined || !(await isRenewed(exam, installed, renewed))) {
    exam.unchecked('Only a leading controller can tell whether the renderer answers.', 'Mend the controller first.')
  } else if (state === undefined) {
    if (!server) return SWITCHED_OFF
    exam.unchecked('The controller does not say whether the renderer answers.', 'Upgrade it to this version.')
  } else if (state !== RENDERER_ANSWERS) {
    exam.fault(
      `The renderer does not answer the controller, so no chart is learnt: ${state}`,
      `If it ran out of memory, raise renderer.resources. Read ${readLog(installed, 'controller', 'renderer')}`,
    )
  }
  return 'it answers the controller'
}
