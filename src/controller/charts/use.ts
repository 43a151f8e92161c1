// What a governed release needs of its chart's archive. Pure.
import { noArchive } from '../../adapters/archive-source.ts'
import type { ArchiveSource, Release } from '../../adapters/model.ts'
import { releasesOf } from '../../adapters/registry.ts'
import { once } from '../../base/once.ts'
import { governanceOf, preview, type Context, type ReleaseReport, type RenderRequest } from '../../engine/index.ts'
import type { KubeObject } from '../../kube/object.ts'
import { isRemains } from '../../policy/broken.ts'
import type { Profile, ValuesPolicySpec } from '../../policy/kinds.ts'
import type { Mirror } from '../../policy/model.ts'
import { parseResource } from '../../policy/parse.ts'
import { PolicySet } from '../../policy/policy-set.ts'
import { textAt } from '../../values/fields.ts'
import type { Value, ValueMap } from '../../values/value.ts'
import { digestOf } from '../subject.ts'

export type SafeValues = ReturnType<RenderRequest['values']>

export interface ChartUse {
  /** Empty for an object with one release. */
  part: string
  source: ArchiveSource
  /** Equal for the releases that get their archive from one place. */
  sourceKey: string
  /** What another controller has yet to do, such as fetch its own copy. Until then, a failure of ours may pass. */
  awaiting: string | undefined
  origin: string | undefined
  /** Changes with anything that an examination depends on, the archive's content aside. */
  fingerprint: string
  /** Empty unless one of them has `learn`. */
  mirrors: readonly Mirror[]
  /** False too where a user's own profile would beat a learnt one. */
  learns: boolean
  /** False while a re-admission is to come. */
  upToDate: boolean
  policies: { name: string; spec: ValuesPolicySpec }[]
  /** The engine's, for the release as it is stored. */
  findings: ReleaseReport['findings']
  request: () => RenderRequest
  /** Its values as they would be with no mirror, so that the learner never takes our rewrites for the chart's. */
  seed: () => SafeValues
  /** The bundled profiles that a learnt one would replace. */
  bundled: () => Profile[]
}

export function chartUsesOf(
  principal: KubeObject,
  reports: readonly ReleaseReport[],
  context: Context,
  upToDate: boolean,
): ChartUse[] {
  const releases = releasesOf(principal, context.objects)
  return reports.flatMap((report): ChartUse[] => {
    const { matched, findings, releaseName, targetNamespace, part = '' } = report
    const release = releases.find((one) => one.part === report.part)
    if (!release || release.presumed || release.surplus || release.transient) return []
    const { bindings, mirrors: covering } = governanceOf(release, context)
    const mirrors = covering.some(({ learn }) => learn) ? covering : []
    if (mirrors.length + matched.policies.length === 0) return []

    const policies = bindings.map(({ policy }) => ({ name: policy.name, spec: context.policies.specOf(policy) ?? {} }))
    const profiles = matched.profiles.flatMap((name) => profileSpecIn(context.policies, name) ?? [])
    const learns = mirrors.length > 0 && profiles.every((spec) => textAt(spec, 'digest') !== undefined)
    const { source, awaiting } = sourceOf(release)
    const [sourceKey, origin] = [digestOf(source), release.chart.origin()]
    const request = (): RenderRequest => report.renderRequest()
    const mirrored = mirrors.map((mirror) => context.policies.specOf(mirror))
    const rendering = mirrors.length > 0 ? [origin, releaseName, targetNamespace, report.values(), upToDate, matched.profiles, ...mirrored] : []
    const seed = once((): SafeValues => {
      const unmirrored = preview(principal, { ...context, policies: withoutMirrors(context.policies) })
      return (unmirrored.releases.find((one) => one.part === report.part) ?? report).renderRequest().values(() => undefined)
    })
    return [
      {
        ...{ part, source, sourceKey, awaiting, origin, mirrors, learns, upToDate, findings, request, seed },
        bundled: () => release.identity.charts.flatMap((name) => context.policies.sources.bundledProfiles(name)),
        policies: policies as ChartUse['policies'],
        fingerprint: digestOf(sourceKey, awaiting, policies, ...rendering),
      },
    ]
  })
}

function sourceOf({ chart }: Release): Pick<ChartUse, 'source' | 'awaiting'> {
  const artifact = chart.artifact?.()
  if (artifact && artifact.type !== 'none') return { source: artifact, awaiting: undefined }
  const source = chart.archive()
  const [awaiting] = [source, artifact].flatMap((one) => (one?.type === 'none' && one.pending ? one.reason : []))
  return { source: awaiting !== undefined && source.type === 'none' ? noArchive(awaiting) : source, awaiting }
}

function profileSpecIn({ sources }: PolicySet, name: string): Value | undefined {
  const isNamed = (object: ValueMap): boolean => object.kind === 'ChartProfile' && textAt(object, 'metadata', 'name') === name
  return sources.objects.findLast((object) => isNamed(object) && !isRemains(object))?.spec
}

function withoutMirrors({ sources }: PolicySet): PolicySet {
  const rules = sources.objects.filter(({ kind }) => kind !== 'RegistryMirror' && kind !== 'ChartProfile')
  return new PolicySet(rules.map((object) => parseResource(object)))
}
