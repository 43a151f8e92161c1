// The webhook configurations must have the chart's entries, for every kind of release that the cluster serves.
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { switchedOn } from '../adapters/switches.ts'
import type { Installed } from '../cluster/installed.ts'
import { resourceName, SERVICE } from '../kube/resources.ts'
import { isSet, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { checkOptionalCrds } from './crds.ts'
import type { Examination } from './examination.ts'
import {
  CONFIGURATIONS,
  covers,
  entriesIn,
  isSwitchedOff,
  PHASES,
  REINSTALL,
  SWITCHED_OFF,
  titleOf,
  type Entry,
} from './parts.ts'

export async function checkConfigurations(exam: Examination, installed: Installed): Promise<string> {
  if (await isSwitchedOff(exam, installed, 'webhook')) {
    exam.warn('There is no webhook, so nothing is written or refused.', 'Set webhook.enabled to enforce policies.')
    return SWITCHED_OFF
  }
  await checkOptionalCrds(exam, installed.adapters)
  const gate = installed.webhook?.flags.has('release-gate') ? ['gate'] : []
  const expected = { mutate: ['releases'], validate: ['releases', 'sources', 'policies', ...gate] }
  await exam.each(PHASES, async (phase) => {
    const title = `The ${CONFIGURATIONS[phase].kind} ${installed.name}`
    const configuration = await exam.find(CONFIGURATIONS[phase], '', installed.name)
    if (!configuration) {
      exam.fault(`${title} is missing.`, REINSTALL)
      return
    }
    const entries = entriesIn(phase, configuration)
    for (const name of expected[phase].filter((wanted) => !entries.some((entry) => entry.name === wanted))) {
      exam.fault(`${title} lacks the entry ${name}.valuesguard.dev.`, REINSTALL)
    }
    await exam.each(entries, async (entry) => {
      if (entry.name === 'releases') await checkReleasesEntry(exam, entry, installed)
      await checkService(exam, entry)
    })
  })
  return 'both have their entries, which cover every kind of release'
}

async function checkReleasesEntry(exam: Examination, entry: Entry, { adapters }: Installed): Promise<void> {
  const title = `The ${titleOf(entry)} entry`
  if (entry.phase === 'validate' && textAt(entry.spec, 'failurePolicy') !== 'Fail') {
    exam.fault(`${title} fails open, so releases pass unchecked whenever the webhook is down.`, REINSTALL)
  }
  if (isSet(getAt(entry.spec, ['objectSelector']))) {
    exam.fault(`${title} has an objectSelector, so a release's labels can take it past the policies.`, REINSTALL)
  }
  const left = (await exam.served(switchedOn(RELEASE_RESOURCES, adapters))).filter(
    (resource) => !covers(entry, resource),
  )
  if (left.length > 0) exam.fault(`${title} is not called for ${left.map(resourceName).join(', ')}.`, REINSTALL)
}

async function checkService(exam: Examination, { spec }: Entry): Promise<void> {
  const [namespace, name] = ['namespace', 'name'].map((field) => textAt(spec, 'clientConfig', 'service', field))
  if (namespace === undefined || name === undefined || (await exam.find(SERVICE, namespace, name))) return
  exam.fault(`The Service ${namespace}/${name}, which the API server calls, is missing.`, REINSTALL)
}
