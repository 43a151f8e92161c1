// Dry-run writes that the webhook answers with a refusal. One that is admitted has passed an entry that failed open.
import { RELEASE_RESOURCES, sampleObjects } from '../adapters/registry.ts'
import { switchedOn } from '../adapters/switches.ts'
import { groupBy } from '../base/group-by.ts'
import { ApiError } from '../cluster/api-error.ts'
import type { Installed } from '../cluster/installed.ts'
import { labelsMeeting } from '../controller/charts/learnt-profiles.ts'
import type { KubeObject } from '../kube/object.ts'
import { CONFIG_MAP, NAMESPACE, POD, type Resource } from '../kube/resources.ts'
import { CHART_PROFILES, OVERLAY } from '../policy/kinds.ts'
import { textAt } from '../values/fields.ts'
import { getAt, merge } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import { probeAnnotations, PROBE_ANSWERS } from '../webhook/probe.ts'
import type { Examination } from './examination.ts'
import {
  entriesOf,
  isSwitchedOff,
  readLog,
  REINSTALL,
  selectsNamespace,
  SWITCHED_OFF,
  titleOf,
  type Entry,
} from './parts.ts'

const NAME = 'valuesguard-doctor'
const USUAL_ENTRIES = ['releases', 'sources', 'policies']

interface Probe extends Pick<Entry, 'phase' | 'name'> {
  resource: Resource
  object: ValueMap
}

type Outcome =
  | { kind: 'answered' | 'passed' | 'older' }
  /** `reason` is the API server's or the webhook's. */
  | { kind: 'unreachable' | 'unready'; reason: string }

export async function checkAdmission(exam: Examination, installed: Installed): Promise<string> {
  if (await isSwitchedOff(exam, installed, 'webhook')) return SWITCHED_OFF
  const entries = await entriesOf(exam, installed)
  const namespaces = await exam.attempt(() => exam.list(NAMESPACE, { metadataOnly: true }))
  const outcomes: (Outcome & { title: string })[] = []
  await exam.each(await probesFor(exam, installed, entries), async (probe) => {
    const entry = entries?.find(({ phase, name }) => phase === probe.phase && name === probe.name)
    const namespace = probe.resource.scope ? '' : namespaceFor(exam, installed, entry, namespaces)
    if (namespace !== undefined) {
      outcomes.push({ ...(await send(exam, installed, probe, namespace)), title: titleOf(probe) })
    } else if (probe.name === 'releases') {
      exam.unchecked('No namespace is governed, so no write could be tried.', 'Create one, or remove a bypass label.')
    }
  })

  const titlesOf = (some: typeof outcomes): string => [...new Set(some.map(({ title }) => title))].sort().join(', ')
  const byKind = groupBy(outcomes, ({ kind }) => kind)
  const look = `See whether its pods run and the API server can reach them, then read ${readLog(installed, 'webhook')}`
  for (const [kind, same] of byKind) {
    const reason = same.flatMap((one) => ('reason' in one ? one.reason : []))[0] ?? ''
    if (kind === 'unreachable')
      exam.fault(`The webhook does not answer, so changes to releases are refused: ${reason}`, look)
    if (kind === 'unready') exam.fault(`The webhook answers, but ${reason}`, `Read ${readLog(installed, 'webhook')}`)
    if (kind === 'older')
      exam.unchecked(
        'The webhook judges writes, but it is older than this program or runs under another --name, so its entries that fail open cannot be tried.',
        'Upgrade it.',
      )
    if (kind !== 'passed' || byKind.has('older')) continue
    const message = `A write passed unchecked, with no answer from the webhook, at: ${titlesOf(same)}.`
    if (entries && namespaces) exam.fault(message, byKind.has('answered') ? REINSTALL : look)
    else exam.unchecked(`${message} Its namespace may be exempt.`, 'Run doctor with the rights that it names.')
  }
  return `the webhook answered a dry-run write at: ${titlesOf(outcomes)}`
}

async function probesFor(exam: Examination, installed: Installed, entries: Entry[] | undefined): Promise<Probe[]> {
  const validating = (name: string, resource: Resource, object: ValueMap = {}): Probe => ({
    phase: 'validate',
    name,
    resource,
    object,
  })
  const selected = getAt(entries?.find(({ name }) => name === 'policies')?.spec, ['objectSelector', 'matchLabels'])
  const labels = isMap(selected) ? selected : labelsMeeting(installed.policySelector ?? '')
  const [release] = await exam.served(switchedOn(RELEASE_RESOURCES, installed.adapters))
  const sample =
    release &&
    sampleObjects(NAME, {
      kind: release.kind,
      namespace: 'default',
      chart: NAME,
      version: '1.0.0',
      values: {},
      spec: {},
    }).at(-1)
  const ofRelease = sample && validating('releases', release, { spec: sample.spec ?? {} })
  const probes: Probe[] = [
    ...(ofRelease ? [ofRelease, { ...ofRelease, phase: 'mutate' as const }] : []),
    // With no spec it is invalid, so a webhook that knows no probe shows itself by refusing it.
    ...(await exam.served([OVERLAY])).map((kind) => validating('releases', kind)),
    ...(await exam.served([CHART_PROFILES])).map((kind) =>
      validating('policies', kind, { metadata: { labels }, spec: { chart: NAME } }),
    ),
    validating('sources', CONFIG_MAP),
    validating('gate', CONFIG_MAP, { metadata: { labels: { owner: 'helm' } } }),
    { phase: 'mutate', name: 'pods', resource: POD, object: { spec: { containers: [{ name: NAME, image: NAME }] } } },
  ]
  return probes.filter(({ name }) => USUAL_ENTRIES.includes(name) || entries?.some((entry) => entry.name === name))
}

/** One that the entry selects. The user is likeliest to have rights in the context's. */
function namespaceFor(
  exam: Examination,
  { namespace: own, watchNamespaces }: Installed,
  entry: Entry | undefined,
  namespaces: KubeObject[] | undefined,
): string | undefined {
  const preferred = [exam.client.namespace ?? '', 'default']
  const selected = namespaces
    ?.filter((one) => !one.metadata.deletionTimestamp && (!entry || selectsNamespace(entry, one)))
    .map((one) => textAt(one, 'metadata', 'name') ?? '')
  const names = (selected ?? watchNamespaces ?? preferred).filter(
    (name) => name !== '' && (name !== own || name === 'kube-system') && (watchNamespaces?.includes(name) ?? true),
  )
  return preferred.find((name) => names.includes(name)) ?? names[0]
}

/** Throws a refusal that says nothing about our webhook, such as that of RBAC or of another webhook. */
async function send(
  exam: Examination,
  installed: Installed,
  { phase, resource, object }: Probe,
  namespace: string,
): Promise<Outcome> {
  const metadata = { generateName: `${NAME}-`, namespace, annotations: probeAnnotations(phase, installed.name) }
  try {
    await exam.client.create(resource, merge(object, { metadata }), { dryRun: true, signal: exam.signal })
    return { kind: 'passed' }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const [, failure] = /failed calling webhook "[\w-]+\.valuesguard\.dev": (.*)/s.exec(error.message) ?? []
    const [, denial] =
      /admission webhook "[\w-]+\.valuesguard\.dev" denied the request: (.*)/s.exec(error.message) ?? []
    if (denial === PROBE_ANSWERS.ready) return { kind: 'answered' }
    if (denial?.startsWith(PROBE_ANSWERS.unready))
      return { kind: 'unready', reason: denial.slice(PROBE_ANSWERS.unready.length) }
    if (failure === undefined && denial === undefined) throw error
    // Whatever judged the object instead came after the entry that we tried.
    if (phase === 'mutate') return { kind: 'passed' }
    if (failure !== undefined) return { kind: 'unreachable', reason: failure }
    return { kind: resource.kind === OVERLAY.kind ? 'older' : 'passed' }
  }
}
