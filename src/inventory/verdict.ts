// What the policies say of a stored release, as far as the user's rights let us know.
import { LRUCache } from 'lru-cache'
import { RELEASE_RESOURCES, SOURCE_RESOURCES } from '../adapters/registry.ts'
import { NOT_IN_A_CLUSTER, readLive } from '../cluster/cluster-source.ts'
import { withObjects, type ObjectSource } from '../cluster/object-source.ts'
import { trimmed } from '../cluster/trim.ts'
import { inspect, type Finding, type ReleaseReport } from '../engine/index.ts'
import { namespaceOf, type KubeObject, type Lookup } from '../kube/object.ts'
import { isOf, refKey, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, NAMESPACE, resourceName, SECRET } from '../kube/resources.ts'
import { OUR_RESOURCES } from '../policy/kinds.ts'
import type { Overlay } from '../policy/model.ts'
import { parseResource, type Parsed } from '../policy/parse.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { bundledProfiles } from '../repo/policies.ts'
import { placeOf } from './reader.ts'
import type { Session } from './session.ts'

const CACHE_BYTES = 16 * 2 ** 20
const READ_KINDS = [NAMESPACE, ...SOURCE_RESOURCES, ...RELEASE_RESOURCES]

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

export class Judge {
  readonly #session: Session
  readonly #policies: PolicySet
  /** False when admission may know a policy that we do not. */
  readonly #knowsAll: boolean
  readonly #now = Date.now()
  /** By namespace; undefined where they may not be read. */
  readonly #overlays = new Map<string, Promise<Overlay[] | undefined>>()
  readonly #judged = new WeakMap<KubeObject, Judgements>()
  readonly #lookups = new LRUCache<string, Lookup>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (lookup, key) => key.length + JSON.stringify(lookup).length,
  })

  static async load(session: Session, files: readonly Parsed[]): Promise<Judge> {
    const stored: Parsed[] = []
    let readable = true
    for (const resource of OUR_RESOURCES.filter(({ namespaced }) => !namespaced)) {
      const outcome = await session.reader.each(resource, {}, (object) => stored.push(parseResource(object)))
      if (outcome === 'forbidden') readable = false
    }
    // A policy without its exceptions would deny what admission lets in.
    const kept = readable ? stored.filter((one) => !files.some((f) => f.kind === one.kind && f.name === one.name)) : []
    const broken = kept.filter(({ ok }) => !ok)
    for (const { kind, name } of broken) {
      session.diagnostics.warn(`${kind}/${name} does not compile, so no release is shown as admitted`)
    }
    return new Judge(session, new PolicySet([...kept, ...files], bundledProfiles), readable && broken.length === 0)
  }

  private constructor(session: Session, policies: PolicySet, knowsAll: boolean) {
    this.#session = session
    this.#policies = policies
    this.#knowsAll = knowsAll
  }

  /** Undefined for a release that admission does not see. */
  async judge(object: KubeObject, part: string | undefined): Promise<Judgement | undefined> {
    const judgements = this.#judged.get(object) ?? (await this.#judgeParts(object))
    this.#judged.set(object, judgements)
    return judgements.get(part)
  }

  async #judgeParts(object: KubeObject): Promise<Judgements> {
    const overlays = await this.#overlaysIn(namespaceOf(object))
    const refused: ObjectRef[] = []
    const source: ObjectSource = {
      get: async (ref) => {
        const lookup = await this.#read(ref)
        if (lookup.state === 'unreadable' && lookup !== NOT_IN_A_CLUSTER) refused.push(ref)
        return lookup
      },
      overlays: (kind, _, name) => overlays?.filter(({ release: to }) => to.kind === kind && to.name === name) ?? [],
    }
    const { result } = await withObjects(source, (objects) =>
      inspect(object, { objects, policies: this.#policies, now: this.#now }),
    )
    return new Map(result.map((report) => [report.part, this.#judgementOf(report, refused, overlays !== undefined)]))
  }

  #judgementOf(report: ReleaseReport, refused: readonly ObjectRef[], sawOverlays: boolean): Judgement {
    const { policies, mirrors } = report.matched
    const hasRules = this.#policies.policies.length + this.#policies.mirrors.length > 0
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
    const resource = READ_KINDS.find((kind) => isOf(kind, ref))
    if (resource && lookup.state === 'unreadable') reader.refused(resourceName(resource), placeOf(ref.namespace))
    return lookup
  }

  #overlaysIn(namespace: string): Promise<Overlay[] | undefined> {
    const read = async (): Promise<Overlay[] | undefined> => {
      const overlays: Overlay[] = []
      for (const resource of OUR_RESOURCES.filter(({ namespaced }) => namespaced)) {
        const outcome = await this.#session.reader.each(resource, { namespace }, (object) => {
          const parsed = parseResource(object)
          if (parsed.ok && parsed.kind === 'ValuesOverlay') overlays.push(parsed.resource)
        })
        if (outcome === 'forbidden') return undefined
      }
      return overlays
    }
    const overlays = this.#overlays.get(namespace) ?? read()
    this.#overlays.set(namespace, overlays)
    return overlays
  }
}

/**
 * What holds whatever the refused objects say. Every layer is judged by itself against `lock` and `allowOnly`, but
 * a Namespace or a chart source decides which policies apply at all.
 */
function certainFindings({ findings }: ReleaseReport, refused: readonly ObjectRef[]): Finding[] {
  const onlyValues = refused.every((ref) => [CONFIG_MAP, SECRET, ...RELEASE_RESOURCES].some((kind) => isOf(kind, ref)))
  return onlyValues ? findings.filter(({ rule }) => rule === 'lock' || rule === 'allowOnly') : []
}

function verdictOf(findings: readonly Finding[], sure: boolean): Verdict {
  if (findings.some(({ severity }) => severity === 'deny')) return 'denied'
  if (!sure) return 'unknown'
  return findings.some(({ severity }) => severity === 'warn') ? 'warned' : 'admitted'
}
