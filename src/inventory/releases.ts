// `valuesguard releases`: what runs, who owns it, how it is doing and what the policies say.
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import type { Revision, State, Status } from '../adapters/status.ts'
import { maskMessage } from '../charts/mask.ts'
import { readPolicyFiles } from '../repo/policies.ts'
import { jobStatus } from './helm-job.ts'
import { identityOf, type Identity } from './identity.ts'
import { inParallel } from '../cluster/reader.ts'
import { inSession, type Inventory, type InventoryOptions, type Session } from './session.ts'
import { open, type Opened } from './storage.ts'
import { survey, type Found } from './survey.ts'
import { Judge, VERDICTS, type Judgement, type Verdict } from './verdict.ts'

/** An entry of `-o json`. */
export interface ReleaseRow extends Identity {
  chart: string | null
  version: string | null
  wantedVersion: string | null
  appVersion: string | null
  revision: number | null
  updated: string | null
  state: State
  reason: string | null
  verdict: Verdict | null
  policies: string[]
  findings: Judgement['findings']
  otherOwners: Pick<Identity, 'controller' | 'owner'>[]
}

export function listReleases(
  options: InventoryOptions,
  policies: readonly string[] = [],
): Promise<Inventory<ReleaseRow>> {
  const files = readPolicyFiles(policies).parsed
  return inSession(options, async (session) => {
    const judge = await Judge.load(session, files)
    const found = await survey(session, judge.adapters, (object, { owner }) => judge.judge(object, owner?.part))
    const seesOwners = !RELEASE_RESOURCES.some((resource) => session.reader.wasRefused(resource))
    return inParallel(found, async (release) => {
      const deployed = await judge.judgeDeployed(release, seesOwners)
      return rowOf({ ...release, details: [...release.details, deployed] }, session)
    })
  })
}

async function rowOf(release: Found<Judgement | undefined>, session: Session): Promise<ReleaseRow> {
  const { revision: last, values } = (await newestOf(release, session)) ?? {}
  const { state, reason, safe } = await statusOf(release, last, session)
  const judgements = release.details.filter((judgement) => judgement !== undefined)
  const findings = new Map(judgements.flatMap((one) => one.findings).map((one) => [JSON.stringify(one), one]))
  return {
    ...identityOf(release),
    chart: last?.chart ?? release.chart ?? judgements[0]?.chart ?? null,
    version: last?.version ?? null,
    wantedVersion: release.wanted ?? judgements[0]?.wanted ?? null,
    appVersion: last?.appVersion ?? null,
    revision: last?.revision ?? null,
    updated: last?.time ?? null,
    state,
    reason: reason === undefined ? null : safe ? reason : maskMessage(reason, values),
    verdict: VERDICTS.find((verdict) => judgements.some((one) => one.verdict === verdict)) ?? null,
    policies: [...new Set(judgements.flatMap(({ policies }) => policies))],
    findings: [...findings.values()],
    otherOwners: release.rivals.map(({ controller, owner }) => ({ controller, owner: owner ?? null })),
  }
}

/** A Secret stays shut when the owner's status already tells all that it would. */
async function newestOf({ stored, latest, status }: Found<unknown>, session: Session): Promise<Opened | undefined> {
  const newest = stored.at(-1)
  const isTold = latest?.revision === newest?.revision && latest?.status === newest?.status
  if (!newest || (isTold && status?.state === 'deployed' && newest.status === 'deployed')) {
    return latest && { revision: latest }
  }
  const opened = await open(newest, session)
  return isTold && latest && !opened.values ? { revision: latest } : opened
}

async function statusOf(release: Found<unknown>, last: Revision | undefined, session: Session): Promise<Status> {
  const own = release.status
  if (own?.state === 'suspended') return own
  const helms = last?.source === 'helm' ? helmStatus(last) : undefined
  const job = await jobStatus(release, last, session.reader)
  // Whoever runs Helm speaks first: while it tries again, Helm's last failure is old news.
  const runner = release.job ? job : own
  if (runner?.state === 'pending' && own?.state !== 'failed') return runner
  const said = [runner, helms, own].filter((status) => status !== undefined)
  const silence = release.storageNamespace !== undefined && !release.storageRead ? 'unknown' : 'pending'
  return (
    said.find(({ state }) => state === 'failed') ??
    said.find(({ state }) => state !== 'deployed') ??
    said[0] ?? { state: silence }
  )
}

function helmStatus({ status, description }: Revision): Status {
  if (status === 'deployed' || status === 'uninstalled') return { state: status }
  if (status === 'failed') return { state: status, reason: description, safe: true }
  const busy = status.startsWith('pending-') || status === 'uninstalling'
  return { state: busy ? 'pending' : 'unknown', reason: `Helm's status is ${status}.`, safe: true }
}
