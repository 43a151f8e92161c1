// What the policies say of a stored release, as far as the user's rights let us know.
import { LRUCache } from 'lru-cache'
import { RELEASE_RESOURCES, storageOf } from '../adapters/registry.ts'
import { openRecord } from '../charts/release-record.ts'
import { NOT_IN_A_CLUSTER, readableResourceOf, readLive } from '../cluster/read-live.ts'
import {
  inspect,
  inspectDeployed,
  previewReadmission,
  type Context,
  type Finding,
  type ReleaseReport,
} from '../engine/index.ts'
import { withObjects, type ObjectSource } from '../io/object-source.ts'
import { foundObject, namespaceOf, NO_OBJECTS, refOf, type KubeObject, type Lookup } from '../kube/object.ts'
import { isOf, refKey, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, resourceName, SECRET } from '../kube/resources.ts'
import { trimmed } from '../kube/trim.ts'
import type { Parsed } from '../policy/parse.ts'
import { PolicyStore } from '../policy/policy-store.ts'
import { bundledProfiles } from '../repo/policies.ts'
import { Exemptions } from './exemptions.ts'
import { placeOf } from '../cluster/reader.ts'
import type { Session } from './session.ts'
import { warnUnreadable } from './storage.ts'
import type { Found } from './survey.ts'

const CACHE_BYTES = 16 * 2 ** 20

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
  readonly #store: PolicyStore
  /** False when admission may know a policy that we do not. */
  readonly #knowsAll: boolean
  readonly #review: Review
  readonly #exemptions: Exemptions
  readonly #now = Date.now()
  /** By namespace: whether its overlays could be read. */
  readonly #overlaysRead = new Map<string, Promise<boolean>>()
  readonly #judged = new WeakMap<KubeObject, Judgements>()
  readonly #lookups = new LRUCache<string, Lookup>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (lookup, key) => key.length + JSON.stringify(lookup).length,
  })

  static async load(session: Session, files: readonly Parsed[]): Promise<Judge> {
    const store = new PolicyStore({ files, bundledProfiles })
    const readable = await store.load('Cluster', session.reader.listerIn())
    const { broken } = store.policies
    for (const { kind, name } of broken) {
      session.diagnostics.warn(`${kind}/${name} does not compile, so no release is shown as admitted`)
    }
    // Policies from files have written nothing yet, and what their stored versions wrote is not the team's doing.
    return new Judge(session, store, readable && broken.length === 0, files.length > 0 ? onceReadmitted : inspect)
  }

  private constructor(session: Session, store: PolicyStore, knowsAll: boolean, review: Review) {
    this.#review = review
    this.#exemptions = new Exemptions(session.reader)
    this.#session = session
    this.#store = store
    this.#knowsAll = knowsAll
  }

  /** Undefined for a release that admission does not see. */
  async judge(object: KubeObject, part: string | undefined): Promise<Judgement | undefined> {
    const judgements = this.#judged.get(object) ?? (await this.#judgeParts(object))
    this.#judged.set(object, judgements)
    return judgements.get(part)
  }

  async #judgeParts(object: KubeObject): Promise<Judgements> {
    const sawOverlays = await this.#loadOverlays(namespaceOf(object))
    const { result, refused } = await this.#run((context) => this.#review(object, context))
    const hasRecords = storageOf(object, NO_OBJECTS) !== undefined
    return new Map(
      result.map((report) => {
        const judgement = this.#judgementOf(report, refused, sawOverlays)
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
    const owner = recordOwner && foundObject(await this.#read(recordOwner))
    if (!secret || (recordOwner && !owner)) return unknown

    const record = openRecord(secret)
    if ('problem' in record.content) {
      warnUnreadable(stored, record.content.problem, this.#session)
      return unknown
    }
    const { result, refused } = await this.#run((context) => inspectDeployed(record, owner, context))
    // A Namespace or a source that was refused may decide which policies apply, and which values are the owner's.
    if (refused.length > 0) return unknown
    const { policies, findings } = result
    if (findings.length === 0) return undefined
    // Drift is no policy's finding.
    const ofPolicies = findings.filter(({ rule }) => rule !== 'drift')
    return { verdict: verdictOf(ofPolicies, this.#knowsAll), policies, findings: findings.map(shown) }
  }

  get #hasRules(): boolean {
    const { policies, mirrors } = this.#store.policies
    return policies.length + mirrors.length > 0
  }

  async #run<T>(review: (context: Context) => T): Promise<{ result: T; refused: ObjectRef[] }> {
    const refused: ObjectRef[] = []
    const source: ObjectSource = {
      get: async (ref) => {
        const lookup = await this.#read(ref)
        if (lookup.state === 'unreadable' && lookup !== NOT_IN_A_CLUSTER) refused.push(ref)
        return lookup
      },
      overlays: this.#store.overlays,
    }
    const { result } = await withObjects(source, (objects) =>
      review({ objects, policies: this.#store.policies, now: this.#now }),
    )
    return { result, refused }
  }

  #judgementOf(report: ReleaseReport, refused: readonly ObjectRef[], sawOverlays: boolean): Judgement {
    const { policies, mirrors } = report.matched
    const sawAll = !this.#hasRules || (refused.length === 0 && (sawOverlays || policies.length === 0))
    const findings = sawAll ? report.findings : certainFindings(report, refused)
    return {
      verdict: verdictOf(findings, sawAll && this.#knowsAll),
      policies: [...policies, ...mirrors],
      findings: findings.map(shown),
      chart: report.chart,
      wanted: report.chartVersion,
    }
  }

  async #read(ref: ObjectRef): Promise<Lookup> {
    const { reader } = this.#session
    const lookup = this.#lookups.get(refKey(ref)) ?? (await readLive(reader.client, ref))
    if (lookup.state === 'found') trimmed(lookup.object)
    this.#lookups.set(refKey(ref), lookup)
    const resource = readableResourceOf(ref)
    if (resource && lookup.state === 'unreadable') reader.refused(resourceName(resource), placeOf(ref.namespace))
    return lookup
  }

  #loadOverlays(namespace: string): Promise<boolean> {
    const { reader } = this.#session
    const read = this.#overlaysRead.get(namespace) ?? this.#store.load('Namespaced', reader.listerIn(namespace))
    this.#overlaysRead.set(namespace, read)
    return read
  }
}

/**
 * What holds whatever the refused objects say. Every layer is judged by itself against these rules, but
 * a Namespace or a chart source decides which policies apply at all.
 */
function certainFindings({ findings }: ReleaseReport, refused: readonly ObjectRef[]): Finding[] {
  const onlyValues = refused.every((ref) => [CONFIG_MAP, SECRET, ...RELEASE_RESOURCES].some((kind) => isOf(kind, ref)))
  return onlyValues ? findings.filter(({ rule }) => ['lock', 'allowOnly', 'secretOnly'].includes(rule)) : []
}

function shown({ rule, severity, policy, path, source, message }: Finding): Judgement['findings'][number] {
  return { rule, severity, policy, path, source, message }
}

function verdictOf(findings: readonly Finding[], sure: boolean): Verdict {
  if (findings.some(({ severity }) => severity === 'deny')) return 'denied'
  if (!sure) return 'unknown'
  return findings.some(({ severity }) => severity === 'warn') ? 'warned' : 'admitted'
}
