// Previews every release among the inputs, once each.
import { adapterOf, membersOfNamed, releaseResourceOf } from '../adapters/registry.ts'
import {
  describeRelease,
  exemptionOf,
  inspect,
  preview,
  previewReadmission,
  previewUnseen,
  type Context,
  type Location,
  type ObjectView,
  type Preview,
  type ReleaseReport,
} from '../engine/index.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { formatPosition, type Position } from '../io/input-error.ts'
import { withObjects, type ObjectSource } from '../io/object-source.ts'
import { withProgress } from '../io/progress.ts'
import { FORBIDDEN, foundObject, namespaceOf, refOf, type KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { certainFindings, type ClusterView } from '../live/cluster-view.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { FileSource, type FileSourceOptions } from '../repo/file-source.ts'
import { closeness } from '../repo/manifest-index.ts'
import { unknownsAmong, type Manifest } from '../repo/manifests.ts'
import { isEqual } from '../values/value.ts'
import type { BaseTree } from './base-tree.ts'
import { literalViolations } from './literal-violations.ts'
import { LabelSelectors, type Doubt } from './unknown-namespaces.ts'
import { noteUnreadFiles } from './unread-files.ts'

export interface ReviewOptions extends FileSourceOptions {
  policies: PolicySet
  /** With it, a release gets those of `policies` that are in force in its namespace. */
  cluster?: Pick<ClusterView, 'coverage' | 'loadOverlays'> | undefined
  /** For inputs that a cluster holds: whether to judge them as they stand, or as the policies would leave them. */
  live?: 'stored' | 'readmitted' | undefined
  now: number
  /** With it, releases are judged as updates. */
  base?: BaseTree | undefined
  /** What is known of the charts of the releases that a manifest leads to. */
  charts?: (from: Manifest) => Pick<Context, 'learnt' | 'rendered'>
}

export interface ReviewedRelease {
  report: ReleaseReport
  /** True when what could not be read decides its verdict. It then counts as neither admitted nor denied. */
  unknown?: boolean
  /** The input that led to it: the first of its objects, or an overlay on a release in the cluster. */
  manifest: Manifest
  /** Its objects as they would be stored. */
  objects: readonly KubeObject[]
  /** The manifests of the base that hold it. */
  deployed: readonly Manifest[]
  /** Where a person makes a change, if that is in a file. */
  find(location: Location): Position | undefined
}

export interface Review {
  releases: ReviewedRelease[]
  /** The inputs that admission would change, as they would be stored. */
  stored: Map<Manifest, KubeObject>
  /** The inputs that had a say in a verdict. */
  used: ReadonlySet<Manifest>
}

interface Outcome {
  previewed: Preview
  exemption: string | undefined
  doubts: Doubt[]
  /** The objects that the verdict depends on, and the user may not read. */
  refused: ObjectRef[]
}

interface Judged {
  objects: Preview['objects']
  releases: Pick<ReviewedRelease, 'report' | 'unknown'>[]
}

export function isRelease({ object }: Pick<Manifest, 'object'>): boolean {
  return releaseResourceOf(refOf(object)) !== undefined
}

export async function reviewManifests(manifests: readonly Manifest[], options: ReviewOptions): Promise<Review> {
  const { diagnostics, policies, cluster, now, base, charts } = options
  const source = new FileSource(manifests, options)
  const unknowns = unknownsAmong(manifests)
  const selectors = new LabelSelectors(policies)
  const outcomeOf = (object: KubeObject, from: Manifest, objects: ObjectView, stored?: ObjectView): Outcome => {
    const namespace = namespaceOf(object)
    const asked: ObjectRef[] = []
    const get: ObjectView['get'] = (ref) => {
      const lookup = objects.get(ref)
      if (lookup === FORBIDDEN) asked.push(ref)
      return lookup
    }
    const inForce = cluster?.coverage.inForceIn(namespace).policies ?? policies
    const context = { policies: inForce, objects: { ...objects, get }, now, unknowns, ...charts?.(from) }
    const exemption =
      cluster?.coverage.exemptionOf(namespace) ??
      cluster?.coverage.switchedOff(refOf(object)) ??
      exemptionOf(namespace, objects)
    const review = (assumed: Context): Preview =>
      options.live ? previewLive(object, assumed, options.live) : preview(object, assumed, stored)
    const previewed = exemption ? previewUnseen(object, context) : review(context)
    const refused = exemption ? [] : [...asked]
    // The layers of a release that nothing governs are read only on demand, which must not come too late.
    for (const report of previewed.releases) report.values()
    for (const report of charts ? previewed.releases : []) report.renderRequest()
    const doubts = exemption ? [] : selectors.doubtsAbout(previewed.releases, context, review)
    return { previewed, exemption, doubts, refused }
  }
  const previewOf = async (object: KubeObject, from: Manifest): Promise<Judged | undefined> => {
    try {
      const sawOverlays = !cluster || !isRelease({ object }) || (await cluster.loadOverlays(namespaceOf(object)))
      const { previewed, exemption, doubts, refused } = await withBoth(
        source.around(from),
        base?.around(from, source),
        (objects, stored) => outcomeOf(object, from, objects, stored),
      )
      if (from.partial)
        return { objects: [], releases: literalViolations(previewed.releases).map((report) => ({ report })) }
      const switchedOff = previewed.releases.length > 0 && cluster?.coverage.switchedOff(refOf(object))
      if (switchedOff)
        diagnostics.skip('otherKind', `not judged, since the cluster would not. ${switchedOff}`, from.locate())
      for (const report of exemption && !switchedOff ? previewed.releases : []) {
        diagnostics.warn(`${describeRelease(report)} is admitted as it is. ${exemption ?? ''}`, from.locate())
      }
      for (const { message } of doubts) diagnostics.skip('namespace', message, from.locate())
      const inForce = cluster?.coverage.inForceIn(namespaceOf(object))
      const sawPolicies = exemption !== undefined || (inForce?.complete ?? true)
      const mayPass =
        !options.live && sawOverlays && (inForce?.noKnownGap ?? false) && !doubts.some(({ refuses }) => refuses)
      const releases = previewed.releases.map((report) =>
        asFarAsKnown(report, { sawPolicies, sawOverlays, refused, mayPass }),
      )
      return { objects: previewed.objects, releases }
    } catch (error) {
      diagnostics.keep(error)
      return undefined
    }
  }

  // Chart sources come first, since a release sees its source as stored.
  for (const manifest of policies.mirrors.length > 0 ? manifests : []) {
    if (isRelease(manifest) || !adapterOf(manifest.object)?.pulls?.(manifest.object).length) continue
    const after = (await previewOf(manifest.object, manifest))?.objects[0]?.after
    if (after && after !== manifest.object) source.stored.set(manifest, after)
  }

  const review: Review = { releases: [], stored: new Map(source.stored), used: source.read }
  const done = new Set<Manifest>()
  const add = async (object: KubeObject, manifest: Manifest): Promise<void> => {
    const { objects = [], releases = [] } = (await previewOf(object, manifest)) ?? {}
    if (releases.length > 0) source.read.add(manifest)
    for (const { before, after } of objects) {
      const member = source.index.nearest(refOf(before), manifest)
      if (!member || done.has(member)) continue
      done.add(member)
      if (after !== before) review.stored.set(member, after)
    }
    const find = (location: Location): Position | undefined => source.locate(location, manifest)
    const deployed = (charts && base?.membersOf(manifest, source)) ?? []
    for (const judged of releases)
      review.releases.push({ ...judged, manifest, objects: objects.map(({ after }) => after), deployed, find })
  }
  const releaseObjects = manifests.filter(isRelease)
  await withProgress('Judging releases', async (report) => {
    for (const [i, manifest] of releaseObjects.entries()) {
      report({ count: { done: i, total: releaseObjects.length } })
      if (!manifest.partial) noteSecondDefinition(manifest, source, diagnostics)
      if (!manifest.partial) await noteUnreadFiles(manifest, source, diagnostics)
      if (!done.has(manifest)) await add(manifest.object, manifest)
    }
  })

  const fetched = new Set<string>()
  for (const { overlay, manifest } of source.overlays) {
    const { kind, name } = overlay.release
    const members = membersOfNamed(overlay.release, overlay.namespace)
    const key = `${kind} ${overlay.namespace}/${name}`
    if (fetched.has(key) || members.some((ref) => source.index.all(ref).length > 0)) continue
    const lookups = await Promise.all(members.map(async (ref) => source.around(manifest).get(ref)))
    const live = lookups.map(foundObject).find(Boolean)
    if (live) {
      fetched.add(key)
      await add(live, manifest)
    } else {
      const message = `ValuesOverlay/${overlay.name} is not judged: ${key} is not among the inputs`
      diagnostics.skip('leftOut', message, manifest.locate())
    }
  }
  return review
}

function previewLive(object: KubeObject, context: Context, live: 'stored' | 'readmitted'): Preview {
  const previewed = previewReadmission(object, context)
  return live === 'stored' ? { ...previewed, releases: inspect(object, context) } : previewed
}

interface Sight {
  sawPolicies: boolean
  sawOverlays: boolean
  refused: readonly ObjectRef[]
  /** Whether meeting the policies that were read is enough not to fail. A role that lists only our kinds relies on it. */
  mayPass: boolean
}

/** A release is never admitted on less than admission sees, and denied only for what holds all the same. */
function asFarAsKnown(
  report: ReleaseReport,
  { sawPolicies, sawOverlays, refused, mayPass }: Sight,
): Judged['releases'][number] {
  const sawObjects = refused.length === 0 && (sawOverlays || report.matched.policies.length === 0)
  if (sawObjects && sawPolicies) return { report }
  if (mayPass && report.allowed) return { report, unknown: true }
  const findings = sawObjects ? report.findings : certainFindings(report, refused)
  return {
    report: { ...report, findings, allowed: false },
    unknown: !findings.some(({ severity }) => severity === 'deny'),
  }
}

/** `withObjects` over two sources. The stored one has a key of its own for each object, so one loader serves both. */
async function withBoth<T>(
  proposed: ObjectSource,
  stored: ObjectSource | undefined,
  review: (objects: ObjectView, stored?: ObjectView) => T,
): Promise<T> {
  const mark = 'stored:'
  const both: ObjectSource = {
    get: (ref) =>
      stored && ref.group.startsWith(mark)
        ? stored.get({ ...ref, group: ref.group.slice(mark.length) })
        : proposed.get(ref),
    overlays: proposed.overlays,
  }
  const { result } = await withObjects(both, (view) =>
    review(view, stored && { get: (ref) => view.get({ ...ref, group: mark + ref.group }), overlays: stored.overlays }),
  )
  return result
}

function noteSecondDefinition(manifest: Manifest, { index }: FileSource, diagnostics: Diagnostics): void {
  const { object, scope } = manifest
  const name = `${object.kind}/${object.metadata.name}`
  const first = index.all(refOf(object)).find((copy) => closeness(manifest, copy) >= scope.length - 1)
  if (first && !isEqual(first.object, object)) {
    diagnostics.warn(`${name} is also defined at ${formatPosition(first.locate())}; both are judged`, manifest.locate())
  }
}
