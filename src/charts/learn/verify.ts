// Applies a draft profile as the webhook would, renders again, and keeps only what proves right.
import { placeImage } from '../../images/mirror.ts'
import { pathKey } from '../../images/named-image.ts'
import { planImages } from '../../images/plan.ts'
import type { ImageSpec } from '../../images/profile.ts'
import type { ChartProfileSpec } from '../../policy/kinds.ts'
import type { Mirror } from '../../policy/model.ts'
import type { ValueMap } from '../../values/value.ts'
import { keysOf } from './analogy.ts'
import type { Formula } from './formula.ts'
import { renderMost, withSettings, type Render } from './probe.ts'
import type { Trace } from './trace.ts'

export const TRIAL_MIRROR: Mirror = {
  name: 'trial',
  priority: 0,
  action: 'Warn',
  mirrors: [{ from: '*', to: 'mirror.invalid/{registry}' }],
  keep: [],
  imagePullSecrets: [],
  charts: false,
  whenUnreadable: 'Wait',
}

export interface Verified {
  images: readonly ImageSpec[]
  /** The images that stay where they were. */
  missed: Formula[]
}

/** The values as the webhook would store them under this profile. */
export function mirrored(values: ValueMap, spec: ChartProfileSpec, mirror = TRIAL_MIRROR): ValueMap {
  const policies = { profilesFor: () => [{ ...spec, name: spec.chart }] }
  const { edits } = planImages({ values, charts: [spec.chart], mirrors: [mirror], policies })
  return withSettings(
    values,
    edits.map(({ path, value }) => [path, value]),
  )
}

export async function verify(draft: ChartProfileSpec, traces: readonly Trace[], render: Render): Promise<Verified> {
  const images = draft.images ?? []
  const missed: Formula[] = []
  for (const { values, rendering, formulas, optional } of traces) {
    const trial = await renderMost(images, (chosen) =>
      render(mirrored(values, { ...draft, images: [...chosen] }), { schema: !optional }),
    )
    const words = (trial.rendering ?? rendering).words
    const texts = new Set([...words.values()].map(({ text }) => text))
    const spoilt = new Set<string>()
    for (const [place, formula] of formulas) {
      const placed = placeImage(formula.image, [TRIAL_MIRROR])
      const text = words.get(place)?.text
      if (placed.state === 'moved' && (text === undefined ? texts.has(placed.reference) : text === placed.reference))
        continue
      missed.push(formula.use === 'default' && words.get(place)?.inFile ? { ...formula, use: 'optional' } : formula)
      if (text === undefined || text === formula.image) continue
      for (const path of [...formula.prefixedBy, ...formula.spans.map((span) => span.path ?? [])])
        spoilt.add(pathKey(path))
    }
    const sound = trial.accepted.filter(
      (entry) =>
        !keysOf(entry)
          .slice(0, 1)
          .some((path) => spoilt.has(pathKey(path))),
    )
    if (sound.length < images.length) return verify({ ...draft, images: sound }, traces, render)
  }
  return { images, missed }
}
