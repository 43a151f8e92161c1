import type { Mirror } from '../policy/model.ts'
import type { ValueMap } from '../values/value.ts'
import { placeImage, strictestOf } from './mirror.ts'
import type { ImagePlan } from './model.ts'
import { moveImages } from './move.ts'
import { findByShape } from './shapes.ts'

export interface PlanRequest {
  /** The effective values, without the chart's own. */
  values: ValueMap
  charts: readonly string[]
  chartVersion?: string
  /** Strongest first. */
  mirrors: readonly Mirror[]
  policies: { profilesFor(chart: string): readonly unknown[] }
}

export function planImages({ values, mirrors }: PlanRequest): ImagePlan {
  const mirror = strictestOf(mirrors)
  if (!mirror) return { edits: [], pullSecrets: [], problems: [] }
  const { images, doubts } = findByShape(values, new Set())
  const { edits, concerns } = moveImages(images, mirrors)
  const open = doubts.filter(({ text }) => !['inside', 'kept'].includes(placeImage(text, mirrors).state))
  return { edits, pullSecrets: [], problems: [...concerns, ...open].map((concern) => ({ ...concern, mirror })) }
}
