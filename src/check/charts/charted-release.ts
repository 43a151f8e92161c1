// One release with its chart, across the reviews that learning and rendering take.
import { HelmError, RenderError } from '../../charts/helm.ts'
import type { Cause, ReleaseReport, RenderRequest, SkipReason } from '../../engine/index.ts'
import { unknownImageParts } from '../../images/unknown-images.ts'
import { InputError } from '../../io/input-error.ts'
import { labelOf } from '../../kube/manifest.ts'
import { Unknowns } from '../../values/unknowns.ts'
import { isEqual, type ValueMap } from '../../values/value.ts'
import { nameOf } from '../results.ts'
import type { ReviewedRelease } from '../review-manifests.ts'
import type { FoundChart } from './chart-shelf.ts'
import { ReleaseChart } from './release-chart.ts'
import { traceCauses } from './trace-causes.ts'

/** Why a release's chart was not rendered, or not with all its values. */
export interface Gap {
  /** `fault`: Helm is missing, or the chart cannot be read. */
  reason: SkipReason | 'fault'
  message: string
}

type Stage = 'find' | 'learn' | 'render' | 'values'

const ADVICE = 'It may need --kube-version or --api-versions. A value from a Secret is passed as "<secret>".'

export class ChartedRelease {
  /** As it would be stored if there were no mirror. */
  readonly unmirrored: ReviewedRelease
  /** What the latest `render` gave. */
  objects: ValueMap[] | undefined
  /** What `trace` found. */
  causes: ReadonlyMap<string, Cause> | undefined
  readonly #gaps = new Map<Stage, Gap>()
  readonly #unknowns: Unknowns | undefined
  readonly #found: FoundChart | undefined

  constructor(unmirrored: ReviewedRelease, find: () => FoundChart, unknowns: Unknowns | undefined) {
    this.unmirrored = unmirrored
    this.#unknowns = unknowns
    const { chart = '', chartVersion = '' } = unmirrored.report
    const values = unmirrored.report.values()
    const decisive = [chart, chartVersion, ...(unknowns ? unknownImageParts(values, unknowns) : []).map(({ value }) => value)]
    try {
      // Helm would take an unknown value for text. It can be left out, unless the chart would then name another image.
      if (unknowns?.holds(decisive)) this.#note('find', 'variable', unknowns.explain(decisive))
      else this.#found = find()
    } catch (error) {
      this.#keep('find', error)
    }
  }

  get chart(): ReleaseChart | undefined {
    return this.#found?.chart
  }

  get gaps(): Gap[] {
    return [...this.#gaps.values()]
  }

  /** Has the chart learnt with the values of these releases of it. */
  async learnWith(releases: readonly ChartedRelease[]): Promise<void> {
    try {
      const seeds = releases.map((one) => one.#known(one.#inputOf(one.unmirrored).withoutSecrets))
      await this.chart?.learn(this.#inputOf(this.unmirrored).request, seeds)
    } catch (error) {
      this.#keep('learn', error)
    }
  }

  /** Renders one version of the release. Nothing where that fails; `gaps` then says why. */
  async render(release: ReviewedRelease): Promise<ValueMap[] | undefined> {
    if (!this.chart) return undefined
    this.#gaps.delete('render')
    try {
      const { request, masked, withoutSecrets, unread } = this.#inputOf(release)
      if (this.#unknowns?.holds(masked)) this.#note('values', 'variable', this.#unknowns.explain(masked))
      else if (unread.length > 0) this.#note('values', 'unreadable', `${unread.join(', ')} cannot be read`)
      else if (release.report.rendered && !isEqual(masked, withoutSecrets))
        this.#note('values', 'secret', 'those from a Secret are masked')
      return await this.chart.render(request, this.#known(masked))
    } catch (error) {
      this.#keep('render', error)
      return undefined
    }
  }

  /** Finds out why the latest render breaks `rendered` rules. */
  async trace(release: ReviewedRelease): Promise<void> {
    const { chart, objects } = this
    const { rendered } = release.report
    const breaches = objects && rendered?.breachesIn(objects)
    if (!chart || !rendered || !breaches?.length) return
    const { request, masked } = this.#inputOf(release)
    const gap = this.#gaps.get('values')?.reason
    this.causes = await traceCauses({
      breaches,
      values: this.#known(masked),
      origins: release.report.explain().values,
      hasPostRenderer: (request.postRenderer?.kustomizations.length ?? 0) > 0,
      gap: gap === 'fault' ? undefined : gap,
      async render(values, plain) {
        try {
          const others = await chart.render(plain ? { ...request, postRenderer: undefined } : request, values)
          return { breaches: rendered.breachesIn(others), objects: new Set(others.map(labelOf)) }
        } catch (error) {
          if (error instanceof RenderError || error instanceof HelmError) return undefined
          throw error
        }
      },
    })
  }

  #inputOf({ report }: ReviewedRelease): ReturnType<RenderRequest['values']> & { request: RenderRequest } {
    const request = report.renderRequest()
    const named = (name: string): string => (this.#unknowns?.holds(name) ? 'unknown' : name)
    return {
      ...request.values((files) => this.#found?.read(files)),
      request: { ...request, releaseName: named(request.releaseName), namespace: named(request.namespace) },
    }
  }

  #known(values: ValueMap): ValueMap {
    return this.#unknowns?.without(values) ?? values
  }

  #keep(step: Stage, error: unknown): void {
    if (!(error instanceof RenderError || error instanceof HelmError || error instanceof InputError)) throw error
    const cause = error.message.replace(/\s*\n\s*/g, ' ')
    if (!(error instanceof RenderError)) this.#note(step, 'fault', cause)
    else if (step === 'render' && this.#gaps.get('values')?.reason === 'variable') this.#note(step, 'variable', cause)
    else this.#note(step, 'chart', step === 'render' ? `${cause.replace(/\.$/, '')}. ${ADVICE}` : cause)
  }

  #note(step: Stage, reason: Gap['reason'], cause: string): void {
    const { report } = this.unmirrored
    const unrendered = `the chart is not rendered, so ${unjudgedRules(report) ?? 'its own images are not known'}`
    const outcome = {
      find: unrendered,
      render: unrendered,
      learn: 'the chart is not learnt',
      values: `the chart is rendered without some values${report.rendered ? `, so ${unjudgedRules(report) ?? ''} in full` : ''}`,
    }[step]
    this.#gaps.set(step, { reason, message: `${nameOf(report)}: ${outcome}: ${cause}` })
  }
}

export function unjudgedRules({ rendered }: ReleaseReport): string | undefined {
  return rendered && `the rendered rules of ${rendered.policies.join(', ')} are not judged`
}
