import type { ReviewedRelease } from '../check/review-manifests.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { API_VERSION } from '../policy/kinds.ts'
import type { Parsed } from '../policy/parse.ts'
import type { ValueMap } from '../values/value.ts'

/** Reviews the same releases under other policies. What there is to say about the inputs goes into `diagnostics`, if given. */
export type Review = (policies: readonly Parsed[], diagnostics?: Diagnostics) => Promise<ReviewedRelease[]>

export function resourceOf(kind: string, name: string, spec: ValueMap): ValueMap {
  return { apiVersion: API_VERSION, kind, metadata: { name }, spec }
}
