// Judges releases as they stand. It never reads our record: anyone who can write the object can forge that.
import type { Channel, Layer, Release } from '../adapters/model.ts'
import { releasesOf } from '../adapters/registry.ts'
import { groupBy } from '../base/group-by.ts'
import { once } from '../base/once.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { sameRef } from '../kube/reference.ts'
import { noteBrokenPolicies } from './broken-policies.ts'
import { noteOf, type Note, type Report } from './findings.ts'
import { governanceOf, inForce, isGoverned, unite, type Binding, type Governance } from './governance.ts'
import type { Context } from './model.ts'
import { exempt } from './ownership.ts'
import type { Demand } from './priority.ts'
import { requirementsOf, type Requirements } from './requirements.ts'
import { advise } from './rules/advice.ts'
import { checkChart } from './rules/allow-charts.ts'
import { checkAllowOnly } from './rules/allow-only.ts'
import { checkChannels } from './rules/channels.ts'
import type { Check } from './rules/check.ts'
import { previewDefaults } from './rules/defaults.ts'
import { checkEnforced } from './rules/enforce.ts'
import { checkEnsured } from './rules/ensure.ts'
import { checkExpressions } from './rules/expression.ts'
import { checkImmutable } from './rules/immutable.ts'
import { checkInputs, checkVariables, noteAbsentSources } from './rules/inputs.ts'
import { checkLocks } from './rules/lock.ts'
import { checkImages } from './rules/mirror.ts'
import { checkSchemas } from './rules/schema.ts'
import { checkSecretOnly } from './rules/secret-only.ts'
import { checkHiddenPaths, unlessUnknown } from './rules/unknown.ts'
import { topKeysOf } from './stack.ts'
import { storedSpecOf, storedValuesOf } from './stored.ts'
import { governsSpec, specOf, valuesOf, type Subject } from './subjects.ts'
import { withDoubtfulScopes } from './unknown-scope.ts'

/** The rules that apply to values and to an object's `spec` alike. */
const CHECKS = [
  checkEnforced,
  checkEnsured,
  checkLocks,
  checkAllowOnly,
  checkSchemas,
  checkImmutable,
  checkSecretOnly,
  checkHiddenPaths,
  previewDefaults,
]

export const MAX_FINDINGS_PER_POLICY = 2000

export interface Judgement {
  release: Release
  governance: Governance
  notes: Note[]
  /** Absent when nothing governs the release. */
  required?: Requirements
}

export interface JudgeOptions {
  /** True when the object is being written. */
  written?: boolean
  /** Further team layers, judged but not merged. */
  extraLayers?: (release: Release) => readonly Layer[]
}

/** What is required, and what would be if no policy or mirror were in Audit. */
interface LiveAndAudited {
  live: Requirements
  preview: Requirements
}

export function judge(object: KubeObject, context: Context, options: JudgeOptions = {}): Judgement[] {
  const judgements = judgeAsSelected(object, context, options)
  for (const { release, notes } of judgements)
    notes.push(...noteBrokenPolicies(release, context), ...noteUnwrittenOverlays(release, context))
  return context.unknowns
    ? judgements.map((one) => ({ ...one, notes: withDoubtfulScopes(one.release.identity, one.notes, context) }))
    : judgements
}

function noteUnwrittenOverlays({ readOnly, identity, base }: Release, { objects }: Context): Note[] {
  const overlays = readOnly ? objects.overlays(identity.kind, base.namespace, base.name) : []
  const aimed = overlays.filter(({ release: { chart } }) => chart === undefined || identity.charts.includes(chart))
  return aimed.map(({ name }) => {
    const message = `ValuesOverlay/${name} has no effect, since nothing can write into this release.`
    return noteOf({ rule: 'overlay', message, advisory: true }, [])
  })
}

function judgeAsSelected(object: KubeObject, context: Context, options: JudgeOptions): Judgement[] {
  const all = releasesOf(object, context.objects).map((release): Judgement => ({
    release,
    governance: governanceOf(release, context),
    notes: [],
  }))
  const judgements = all.filter(({ release, governance }) => !release.presumed || isGoverned(governance))
  const governed = withoutRepeats(judgements.filter(({ governance }) => isGoverned(governance)))
  const [first] = governed
  if (!first) return judgements
  const written = options.written ? refOf(object) : undefined

  // The releases of one object share its `spec`, so that is judged once.
  const shared = unite(governed.map(({ governance }) => governance))
  const specs = first.release.members
    .filter((member) => governsSpec(member, shared))
    .map((member) => {
      const both = withAudit(specOf(member, first.release, context.unknowns), shared)
      runChecks(both, first, shared, { stored: once(() => storedSpecOf(member, first.release, context)) })
      return both.preview
    })
  const isPlatforms = ({ place }: Channel): boolean =>
    specs.some(
      ({ stack, baseline }) =>
        sameRef(stack.base, place.object) && baseline.wouldWrite(stack.values, place.field.slice(1)),
    )

  for (const judgement of governed) {
    const { release, governance, notes } = judgement
    const subject = valuesOf(release, context)
    const extra = options.extraLayers?.(release)
    if (extra) subject.stack = { ...subject.stack, layers: [...subject.stack.layers, ...extra] }
    const both = withAudit(subject, governance)
    judgement.required = both.live
    const stored = once(() => storedValuesOf(release, context))
    runChecks(both, judgement, governance, { written, stored }, (check) => {
      checkVariables(check.binding, release, check.report)
      checkInputs(subject.stack, check.report)
      checkChart(check, release)
      checkExpressions(check, release)
      checkChannels(check, release, isPlatforms)
    })
    const warn = reportTo(both.live, (seen) => notes.push(noteOf({ ...seen, advisory: true }, [])))
    noteAbsentSources(release, subject.stack, warn)
    if (governance.bindings.length > 0) advise(release, both.live, warn)
    for (const mirror of governance.bindings.length === 0 ? governance.mirrors.slice(0, 1) : []) {
      checkInputs(
        subject.stack,
        reportTo(both.live, (seen) => notes.push(noteOf(seen, [], mirror))),
      )
    }
  }
  return judgements
}

/** For a release that is no object's: its values and its chart, with no `spec` and no channels. */
export function judgeValues(
  release: Release,
  governance: Governance,
  context: Context,
  stored: Check['stored'],
): Judgement {
  const judgement: Judgement = { release, governance, notes: [] }
  runChecks(withAudit(valuesOf(release, context), governance), judgement, governance, { stored }, (check) => {
    checkVariables(check.binding, release, check.report)
    checkChart(check, release)
  })
  return judgement
}

/** Of the releases past a limit, one for each set of policies is enough to refuse the object. */
function withoutRepeats(judgements: Judgement[]): Judgement[] {
  if (judgements.length < 2) return judgements
  const seen = new Set<string>()
  return judgements.filter(({ release, governance: { bindings, mirrors } }) => {
    if (!release.surplus) return true
    const names = [...bindings.map(({ policy }) => policy.name), '', ...mirrors.map(({ name }) => name)].join()
    return !seen.has(names) && Boolean(seen.add(names))
  })
}

function withAudit(subject: Subject, governance: Governance): LiveAndAudited {
  const active = inForce(governance)
  const live = requirementsOf(subject, active)
  if (active === governance) return { live, preview: live }
  // What is in force was written by us, whatever an audited policy would put in its place.
  const preview = requirementsOf(subject, governance)
  const wouldWrite: Requirements['baseline']['wouldWrite'] = (values, path) =>
    live.baseline.wouldWrite(values, path) || preview.baseline.wouldWrite(values, path)
  return { live, preview: { ...preview, baseline: { ...preview.baseline, wouldWrite } } }
}

function reportTo(required: Requirements, add: Report, binding?: Binding): Report {
  return (seen) => {
    const kept = exempt(seen, required, binding)
    if (kept) add(unlessUnknown(kept, required.stack, binding))
  }
}

class TooManyFindings extends Error {}

function runChecks(
  { live, preview }: LiveAndAudited,
  { release, notes }: Judgement,
  { bindings }: Governance,
  { written, stored }: Pick<Check, 'written' | 'stored'>,
  more?: (check: Check) => void,
): void {
  const { stack } = live
  const liveDemands = once(() => demandsByBinding(live))
  const topKeys = once(() => topKeysOf(stack))
  const previewDemands = once(() => demandsByBinding(preview))
  for (const binding of bindings) {
    const rules = stack.rulesOf(binding)
    if (!rules) continue
    const { policy } = binding
    const audited = policy.action === 'Audit'
    const limit = notes.length + MAX_FINDINGS_PER_POLICY
    const add: Report = (seen) => notes.push(noteOf(seen, stack.prefix, policy, binding.rules.message))
    const required = audited ? preview : live
    const limited: Report = (seen) => {
      if (notes.length >= limit) throw new TooManyFindings()
      add(seen)
    }
    const report = reportTo(required, limited, binding)
    const demands = (audited ? previewDemands : liveDemands)().get(binding) ?? []
    const check: Check = { binding, rules, required, demands, written, stored, topKeys, report }
    try {
      more?.(check)
      for (const run of CHECKS) run(check)
    } catch (error) {
      if (!(error instanceof TooManyFindings)) throw error
      // The rest went unseen, so the ratchet must take any change for a new finding.
      const value = stack.layers.map((layer) => layer.values)
      add({
        rule: 'input',
        value,
        message: `There are more than ${MAX_FINDINGS_PER_POLICY} findings; the rest are not listed.`,
      })
    }
  }
  for (const required of new Set([live, preview])) {
    checkImages(required, release, (mirror, seen) => {
      const kept = required === live || mirror.action === 'Audit' ? exempt(seen, required) : undefined
      if (kept) notes.push(noteOf(unlessUnknown(kept, stack), stack.prefix, mirror))
    })
  }
}

function demandsByBinding({ winners, seconded }: Requirements): Map<Binding, Demand[]> {
  return groupBy([...winners, ...seconded], ({ binding }) => binding)
}
