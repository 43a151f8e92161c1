// What the policies say of a stored release, as far as the user's rights let us know.
import { LRUCache } from 'lru-cache'
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { NOT_IN_A_CLUSTER, readableResourceOf, readLive } from '../cluster/read-live.ts'
import { inspect, previewReadmission, type Context, type Finding, type ReleaseReport } from '../engine/index.ts'
import { withObjects, type ObjectSource } from '../io/object-source.ts'
import { namespaceOf, type KubeObject, type Lookup } from '../kube/object.ts'
import { isOf, refKey, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, resourceName, SECRET } from '../kube/resources.ts'
import { trimmed } from '../kube/trim.ts'
import type { Parsed } from '../policy/parse.ts'
import { PolicyStore } from '../policy/policy-store.ts'
import { bundledProfiles } from '../repo/policies.ts'
import { placeOf } from './reader.ts'
import type { Session } from './session.ts'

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
      this.#review(object, { objects, policies: this.#store.policies, now: this.#now }),
    )
    return new Map(result.map((report) => [report.part, this.#judgementOf(report, refused, sawOverlays)]))
  }

  #judgementOf(report: ReleaseReport, refused: readonly ObjectRef[], sawOverlays: boolean): Judgement {
    const { policies, mirrors } = report.matched
    const hasRules = this.#store.policies.policies.length + this.#store.policies.mirrors.length > 0
    const sawAll = !hasRules || (refused.length === 0 && (sawOverlays || policies.length === 0))
    const findings = sawAll ? report.findings : certainFindings(report, refused)
    return {
      verdict: verdictOf(findings, sawAll && this.#knowsAll),
      policies: [...policies, ...mirrors],
      findings: findings.map(({ rule, severity, policy, path, source, message }) => {
        return { rule, severity, policy, path, source, message }
      }),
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

function verdictOf(findings: readonly Finding[], sure: boolean): Verdict {
  if (findings.some(({ severity }) => severity === 'deny')) return 'denied'
  if (!sure) return 'unknown'
  return findings.some(({ severity }) => severity === 'warn') ? 'warned' : 'admitted'
}
