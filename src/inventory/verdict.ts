// What the policies say of a stored release, as far as the user's rights let us know.
import { storageOf } from '../adapters/registry.ts'
import type { SwitchedOn } from '../adapters/switches.ts'
import { openRecord } from '../charts/release-record.ts'
import {
  inspect,
  inspectDeployed,
  previewReadmission,
  type Context,
  type Finding,
  type ReleaseReport,
} from '../engine/index.ts'
import { withObjects, type ObjectSource } from '../io/object-source.ts'
import { FORBIDDEN, foundObject, namespaceOf, NO_OBJECTS, refOf, type KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { SECRET } from '../kube/resources.ts'
import { certainFindings } from '../live/cluster-view.ts'
import type { Coverage } from '../live/coverage.ts'
import { LiveCluster } from '../live/live-cluster.ts'
import type { Parsed } from '../policy/parse.ts'
import { Exemptions } from './exemptions.ts'
import type { Session } from './session.ts'
import { warnUnreadable } from './storage.ts'
import type { Found } from './survey.ts'

/** Worst first. */
export const VERDICTS = ['denied', 'unknown', 'warned', 'admitted'] as const
export type Verdict = (typeof VERDICTS)[number]

export interface Judgement {
  verdict: Verdict
  policies: string[]
  findings: Pick<Finding, 'rule' | 'severity' | 'policy' | 'path' | 'source' | 'message'>[]
  /** The chart as the object's sources name it. */
  chart?: string
  wanted?: string
  /** The object that has Helm keep records, where a policy or a mirror applies to it. */
  recordOwner?: ObjectRef
  /** True when some of its rules can be judged only by its record. */
  needsRecord?: boolean
}

/** The releases of one object, by part. */
type Judgements = Map<string | undefined, Judgement>

type Review = (object: KubeObject, context: Context) => readonly ReleaseReport[]

const onceReadmitted: Review = (object, context) => previewReadmission(object, context).releases

export class Judge {
  readonly #session: Session
  readonly #cluster: LiveCluster
  readonly #coverage: Coverage
  readonly #review: Review
  readonly #exemptions: Exemptions
  readonly #now = Date.now()
  readonly #judged = new WeakMap<KubeObject, Judgements>()

  static async load(session: Session, files: readonly Parsed[]): Promise<Judge> {
    const judge = new Judge(session, await LiveCluster.read(session.reader, session.diagnostics), files)
    for (const { kind, name } of judge.#coverage.policies.broken) {
      session.diagnostics.warn(`${kind}/${name} does not compile, so no release is shown as admitted`)
    }
    return judge
  }

  private constructor(session: Session, cluster: LiveCluster, files: readonly Parsed[]) {
    // Policies from files have written nothing yet, and what their stored versions wrote is not the team's doing.
    this.#review = files.length > 0 ? onceReadmitted : inspect
    this.#exemptions = new Exemptions(cluster)
    this.#session = session
    this.#cluster = cluster
    this.#coverage = cluster.coverage.with(files)
  }

  get adapters(): SwitchedOn {
    return this.#cluster.adapters
  }

  /** Undefined for a release that admission does not see. */
  async judge(object: KubeObject, part: string | undefined): Promise<Judgement | undefined> {
    const judgements = this.#judged.get(object) ?? (await this.#judgeParts(object))
    this.#judged.set(object, judgements)
    return judgements.get(part)
  }

  async #judgeParts(object: KubeObject): Promise<Judgements> {
    const sawOverlays = await this.#cluster.loadOverlays(namespaceOf(object))
    const { result, refused } = await this.#run(namespaceOf(object), (context) => this.#review(object, context))
    const hasRecords = storageOf(object, NO_OBJECTS) !== undefined
    return new Map(
      result.map((report) => {
        const judgement = this.#judgementOf(report, namespaceOf(object), refused, sawOverlays)
        const isJudged = hasRecords && judgement.policies.length > 0
        const byRecord = isJudged && { recordOwner: refOf(object), needsRecord: report.rendered !== undefined }
        return [report.part, { ...judgement, ...byRecord }]
      }),
    )
  }

  /** Undefined when its deployed record adds nothing to what its owner's judgement says. */
  async judgeDeployed(release: Found<Judgement | undefined>, seesOwners: boolean): Promise<Judgement | undefined> {
    const { recordOwner, needsRecord } = release.details.find((one) => one?.recordOwner) ?? {}
    if (release.owner ? !recordOwner : !seesOwners || !this.#hasRules) return undefined
    const unknown: Judgement | undefined = needsRecord ? { verdict: 'unknown', policies: [], findings: [] } : undefined
    const stored = release.stored.findLast(({ status }) => status === 'deployed')
    if (!stored) return release.storageRead ? undefined : unknown
    const exemption = await this.#exemptions.of(stored)
    if (exemption) {
      this.#session.diagnostics.warn(
        `what ${stored.namespace}/${stored.release} has deployed is not judged. ${exemption}`,
      )
      return undefined
    }
    const secret = await this.#session.reader.find(SECRET, stored.namespace, stored.secret)
    const owner = recordOwner && foundObject(await this.#cluster.get(recordOwner))
    if (!secret || (recordOwner && !owner)) return unknown

    const record = openRecord(secret)
    if ('problem' in record.content) {
      warnUnreadable(stored, record.content.problem, this.#session)
      return unknown
    }
    const { result, refused } = await this.#run(stored.namespace, (context) => inspectDeployed(record, owner, context))
    // A Namespace or a source that was refused may decide which policies apply, and which values are the owner's.
    if (refused.length > 0) return unknown
    const { policies, findings } = result
    if (findings.length === 0) return undefined
    // Drift is no policy's finding.
    const ofPolicies = findings.filter(({ rule }) => rule !== 'drift')
    return { verdict: verdictOf(ofPolicies, this.#knowsAll(stored.namespace)), policies, findings: findings.map(shown) }
  }

  get #hasRules(): boolean {
    const { policies, mirrors } = this.#coverage.policies
    return policies.length + mirrors.length > 0
  }

  /** False when admission may know a policy that we do not. */
  #knowsAll(namespace: string): boolean {
    const { complete, policies } = this.#coverage.inForceIn(namespace)
    return complete && policies.broken.length === 0
  }

  async #run<T>(namespace: string, review: (context: Context) => T): Promise<{ result: T; refused: ObjectRef[] }> {
    const refused: ObjectRef[] = []
    const source: ObjectSource = {
      get: async (ref) => {
        const lookup = await this.#cluster.get(ref)
        if (lookup === FORBIDDEN) refused.push(ref)
        return lookup
      },
      overlays: this.#cluster.overlays,
    }
    const { result } = await withObjects(source, (objects) =>
      review({ objects, policies: this.#coverage.inForceIn(namespace).policies, now: this.#now }),
    )
    return { result, refused }
  }

  #judgementOf(
    report: ReleaseReport,
    namespace: string,
    refused: readonly ObjectRef[],
    sawOverlays: boolean,
  ): Judgement {
    const { policies, mirrors } = report.matched
    const sawAll = !this.#hasRules || (refused.length === 0 && (sawOverlays || policies.length === 0))
    const findings = sawAll ? report.findings : certainFindings(report, refused)
    return {
      verdict: verdictOf(findings, sawAll && this.#knowsAll(namespace)),
      policies: [...policies, ...mirrors],
      findings: findings.map(shown),
      chart: report.chart,
      wanted: report.chartVersion,
    }
  }
}

function shown({ rule, severity, policy, path, source, message }: Finding): Judgement['findings'][number] {
  return { rule, severity, policy, path, source, message }
}

function verdictOf(findings: readonly Finding[], sure: boolean): Verdict {
  if (findings.some(({ severity }) => severity === 'deny')) return 'denied'
  if (!sure) return 'unknown'
  return findings.some(({ severity }) => severity === 'warn') ? 'warned' : 'admitted'
}
