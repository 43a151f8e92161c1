// Whole releases, for the command line and the controller: as they are stored, and as they would be.
import type { Release } from '../adapters/model.ts'
import { releasesOf } from '../adapters/registry.ts'
import { once } from '../base/once.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { formatPath } from '../values/pattern.ts'
import { getAt } from '../values/tree.ts'
import { isEqual } from '../values/value.ts'
import { explain, redactedValues } from './explain.ts'
import { authorOf, isRefusal } from './findings.ts'
import { judge, type Judgement } from './judge.ts'
import type { Context, ObjectView, OverlayOutcome, Preview, ReleaseReport } from './model.ts'
import { readmit, type Readmission } from './mutate.ts'
import { overlaysOf, shadowedKeys } from './overlays.ts'
import { permissionsOf } from './permissions.ts'
import { profileOf } from './profiles.ts'
import { missingPullSecrets } from './pull-secrets.ts'
import { readRecord } from './record.ts'
import { judgeRendered, renderedRulesOf, renderRequestOf } from './rendered.ts'
import { nameOf, publishAll } from './report.ts'
import { settingsOf } from './settings.ts'
import { valuesOf } from './subjects.ts'
import { judgeUpdate } from './update.ts'
import { judgeAsNew } from './validate.ts'
import { replacing } from './views.ts'

/** Judges a release as new or, given the `stored` objects, as an update of them. */
export function preview(object: KubeObject, outer: Context, stored?: ObjectView): Preview {
  const context = stored ? { ...outer, stored } : outer
  const readmission = readmit(object, context, stored)
  const { steps } = readmission
  // The highest object answers for the whole release.
  const highest = steps[0]?.outcome.object ?? object
  const judgements = stored
    ? judgeUpdate(highest, context.objects, readmission.context, { ...context, objects: stored })
    : judgeAsNew(highest, readmission.context)
  const overlays = stored ? [] : (steps[0]?.outcome.overlays ?? [])
  const releases = judgements.map((judgement) => {
    const { part } = judgement.release
    const changes = steps.flatMap(({ outcome }) => outcome.notes.get(part) ?? [])
    const fromOverlays = overlays.flatMap((one) => (one.part === part ? one.notes.filter(isRefusal) : []))
    const rendered = context.rendered?.(judgement.release)
    const fromRender = rendered ? judgeRendered(rendered, judgement, context) : []
    const notes = [...judgement.notes, ...changes, ...fromOverlays, ...fromRender]
    return reportOn({ ...judgement, notes }, readmission.context, () => readmission, rendered !== undefined)
  })
  const objects = steps.map(({ before, outcome }) => ({ before, after: outcome.object }))
  const audited = judgements.flatMap(({ notes }) => notes.filter((note) => note.pending && note.severity === 'audit'))
  const changedBy = [
    ...objects.flatMap(({ before, after }) => authorsOfChange(before, after)),
    ...audited.flatMap((note) => authorOf(note) ?? []),
  ]
  return { objects, releases, changedBy: [...new Set(changedBy)] }
}

/** What an empty patch would make of a stored release, with no ratchet. */
export function previewReadmission(object: KubeObject, context: Context): Preview {
  return preview(object, replacing(context, { object, oldObject: object }))
}

/** For a release that the webhook does not see: nothing is written, and nothing judged. */
export function previewUnseen(object: KubeObject, context: Context): Preview {
  const objects: ObjectView = { get: (ref) => context.objects.get(ref), overlays: () => [] }
  const members = releasesOf(object, objects)[0]?.members ?? [object]
  return {
    objects: members.map((member) => ({ before: member, after: member })),
    releases: inspect(object, { ...context, objects, policies: new PolicySet([]) }),
    changedBy: [],
  }
}

export function inspect(object: KubeObject, context: Context): ReleaseReport[] {
  const readmission = once(() => readmit(object, replacing(context, { object, oldObject: object })))
  return judge(object, context).map((judgement) => reportOn(judgement, context, readmission))
}

function authorsOfChange(before: KubeObject, after: KubeObject): string[] {
  if (before === after) return []
  const [old = [], fresh = []] = [before, after].map((object) => readRecord(object)?.edits ?? [])
  const sides = [old, fresh].map((edits) => new Set(edits.map((edit) => JSON.stringify(edit))))
  const differing = [...old, ...fresh].filter((edit) => !sides.every((side) => side.has(JSON.stringify(edit))))
  // With the same record, it is the object that lost our values.
  return (differing.length > 0 ? differing : fresh).map(({ by }) => by)
}

function reportOn(
  judgement: Judgement,
  context: Context,
  readmission: () => Readmission,
  isRendered = false,
): ReleaseReport {
  const { release, governance, notes, required } = judgement
  const { profile, learning } =
    required && governance.mirrors.length > 0 ? profileOf(release, governance.mirrors, context) : {}
  return {
    ...nameOf(release),
    allowed: !notes.some(isRefusal),
    findings: publishAll(notes),
    chartVersion: release.chart.version,
    targetNamespace: release.identity.targetNamespace,
    releaseName: release.releaseName,
    suspended: release.suspended ?? false,
    members: release.members.map(refOf),
    matched: {
      policies: governance.bindings.map(({ policy }) => policy.name),
      mirrors: governance.mirrors.map(({ name }) => name),
      exceptions: [...governance.exceptions],
      profiles: profile ? [profile.source.name] : [],
    },
    ...(learning && { learning: { state: learning, digest: profile?.source.digest } }),
    ties: (required?.ties ?? []).map((tie) => ({ ...tie, path: formatPath(tie.path) })),
    overlays: overlaysOf(release, context).length > 0 ? overlayOutcomes(release, context, readmission()) : [],
    values: () => redactedValues(valuesOf(release, context).stack),
    missingPullSecrets: () => missingPullSecrets(judgement, context),
    explain: () => explain(judgement, context),
    permissions: () => permissionsOf(governance),
    settings: () => settingsOf(judgement, context),
    renderRequest: once(() => renderRequestOf(release, context)),
    rendered: renderedRulesOf(judgement, context, isRendered),
  }
}

function overlayOutcomes(release: Release, context: Context, readmission: Readmission): OverlayOutcome[] {
  // The first object written ranks highest, so its slot decides.
  const { overlays = [], work } = readmission.steps[0]?.outcome ?? {}
  const due = releasesOf(readmission.object, readmission.context.objects).find(({ part }) => part === release.part)
  if (!work || !due) return []
  const [now, then] = [valuesOf(release, context), valuesOf(due, readmission.context)].map(({ stack }) => stack.values)
  return overlays
    .filter(({ part }) => part === release.part)
    .map((decision) => ({
      name: decision.name,
      findings: publishAll(decision.notes.filter(isRefusal)),
      shadowed: shadowedKeys(decision, work.composition, work.context),
      inForce:
        (decision.leaves.length > 0 || !decision.notes.some(isRefusal)) &&
        decision.leaves.every(({ path }) => isEqual(getAt(now, path), getAt(then, path))),
    }))
}
