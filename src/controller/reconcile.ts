// Reviews one stored subject: remembers the outcome, asks for its re-admission, and tells its team.
import { releaseKeyOf, releaseResourceOf } from '../adapters/registry.ts'
import { clip } from '../base/text.ts'
import { ApiError } from '../cluster/api-error.ts'
import { ClusterCache } from '../cluster/cache.ts'
import type { Installation } from '../cluster/installation.ts'
import { refKey, refOfKey, refTo, type ObjectRef } from '../kube/reference.ts'
import { NAMESPACE } from '../kube/resources.ts'
import { countAt } from '../values/fields.ts'
import type { Announcer } from './announcer.ts'
import { assess, type Assessment } from './assess.ts'
import type { ChartTracker } from './charts/tracker.ts'
import { violationsIn } from './compliance.ts'
import type { DeployedRecords } from './deployed-records.ts'
import { confirmedBy } from './passes.ts'
import type { Readmitter } from './readmitter.ts'
import type { ReportStore } from './report-store.ts'
import { accountOf, digestOfNotice, type Account } from './report.ts'
import type { CachedReview, ReviewCache } from './review-cache.ts'
import { principalOf, reviewAfresh } from './subject.ts'

export interface ReconcileContext extends Installation {
  cache: ClusterCache
  reviewed: ReviewCache
  readmitter: Readmitter
  reports: ReportStore
  announcer: Announcer
  tracker: ChartTracker
  records?: DeployedRecords | undefined
  /** Reports also name the policies that a release meets. */
  reportPasses?: boolean
}

/** How often an object is read again when no watch covers it. */
const POLL_MS = 60_000

/** Resolves with the time until the next review, if one is needed although no watch will ask for it. */
export async function reconcile(key: string, parts: ReconcileContext): Promise<number | undefined> {
  const { namespace, cache, reviewed, readmitter, reports } = parts
  const { policies } = cache
  const expiry = policies.nextExpiry(Date.now()) ?? Infinity
  const { result: assessment, reads } = await reviewAfresh(
    key,
    parts,
    (context) => {
      const principal = principalOf(key, context.objects)
      const generation = countAt(principal, 'metadata', 'generation') ?? 0
      return principal && { ...assess(principal, context, namespace, parts.records), generation }
    },
    (ref) => {
      // Noted before the read, so that a change during the review is not missed.
      reviewed.readers.add(key, refKey(ref))
    },
  )
  // The change came too early to find this review's outcome among the others.
  if (cache.policies !== policies || expiry <= Date.now()) return 0
  if (!assessment) {
    reviewed.entries.delete(key)
    reviewed.readers.set(key, [])
    readmitter.cancel(key)
    parts.tracker.track(key, [])
    await reports.put(key, undefined)
    return undefined
  }
  const others = reads.filter((ref) => releaseKeyOf(ref) !== key)
  reviewed.readers.set(key, [...others, ...namespacesOf(key, assessment)].map(refKey))
  await actOn(key, assessment, parts)
  return reads.every((ref) => cache.follows(ref)) ? undefined : POLL_MS
}

/** Tomorrow's policy may select by their labels, although none does today. */
function namespacesOf(key: string, { summary }: Assessment): ObjectRef[] {
  const names = summary.identities.flat().flatMap(({ namespace, targetNamespace }) => [namespace, targetNamespace])
  return [refOfKey(key).namespace, ...names].map((name) => refTo(NAMESPACE, '', name))
}

async function actOn(
  key: string,
  assessment: Assessment & { generation: number },
  parts: ReconcileContext,
): Promise<void> {
  const { reviewed, readmitter, reports, announcer, tracker } = parts
  const { owner, summary, goal, findings, lasting } = assessment
  const charts = tracker.track(key, assessment.charts)
  const due = goal !== undefined && !assessment.obstacle
  if (due) readmitter.schedule(key, goal)
  else readmitter.cancel(key)
  const found = assessment.obstacle ?? readmitter.obstacleOf(key)
  const obstacle = found && { ...found, message: clip(found.message) }
  const coming = due && !obstacle
  // What the coming re-admission mends, or may mend, is not worth a team's attention.
  const rendered = coming ? [] : charts.findings
  const passes = parts.reportPasses ? confirmedBy(charts, assessment.passes()) : []
  const account = accountOf(owner, coming ? lasting : [...findings, ...rendered], obstacle, charts.faults, passes)

  const stored = reports.get(key)
  const announced = reviewed.entries.get(key)?.announced
  const entry: CachedReview = {
    ...summary,
    violations: violationsIn(rendered, summary.violations),
    generation: assessment.generation,
    outOfDate: goal !== undefined,
    learning: charts.unrendered,
    obstacle,
    announced,
    reported: account.report !== undefined,
    unknownPaths: charts.unread ? undefined : charts.unknownPaths,
  }
  reviewed.entries.set(key, entry)
  // An earlier leader found it stalled. That stands until we have tried for ourselves.
  if (coming && !announced && stored?.stalled) return
  // So does what it found in a chart.
  if (charts.unrendered && !announced && stored) return

  const earlier = announced || stored || account.notices.length === 0 ? undefined : await announcer.earlier()
  const known = (digest: string): boolean =>
    (announced ?? stored?.announced)?.includes(digest) ?? earlier?.has(digest) ?? false
  const complete = await announce(entry, assessment, account, known, announcer)
  await reports.put(key, releaseResourceOf(refOfKey(key)) ? account.report : undefined)
  if (!complete) throw new ApiError(0, 'an Event could not be written')
}

async function announce(
  entry: CachedReview,
  { owner }: Assessment,
  { notices }: Account,
  isKnown: (digest: string) => boolean,
  announcer: Announcer,
): Promise<boolean> {
  const announced: string[] = []
  for (const notice of notices) {
    const digest = digestOfNotice(owner.metadata.uid, notice)
    if (isKnown(digest) || (await announcer.announce(owner, notice))) announced.push(digest)
  }
  entry.announced = announced
  return announced.length === notices.length
}
