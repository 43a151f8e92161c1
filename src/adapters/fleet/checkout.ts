// A Bundle that the command line made from a fleet.yaml, with what only a checkout shows.
import type { KubeObject } from '../../kube/object.ts'
import type { Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'

/** A symbol, so that no manifest and no request can pass for such a Bundle. */
export const CHECKOUT = Symbol('checkout')

/** What is left of one file's values once Fleet has merged them into a `helm.values`. */
export interface ValuesOrigin {
  /** That field of the Bundle. */
  field: Path
  source: string
  values: ValueMap
}

export interface Checkout {
  /** For each field, the values in the fleet.yaml and then those of each values file. No two set the same value. */
  origins: readonly ValuesOrigin[]
  /** What each chart folder's Chart.yaml says, by the `helm.chart` that names it. */
  charts: ReadonlyMap<string, { name: string; version: string }>
}

export function checkoutOf(object: KubeObject): Checkout | undefined {
  return (object as { [CHECKOUT]?: Checkout })[CHECKOUT]
}
