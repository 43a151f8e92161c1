// A Bundle that the command line made from a fleet.yaml, with what only a checkout shows.
import type { KubeObject } from '../../kube/object.ts'
import { formatPath } from '../../values/pattern.ts'
import { startsWith, type Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import type { Unjudged } from '../adapter.ts'
import type { Layer, Release } from '../model.ts'

/** A symbol, so that no manifest and no request can pass for such a Bundle. */
export const ORIGINS = Symbol('origins')

/** What is left of one file's values once Fleet has merged them into a `helm.values`. */
export interface ValuesOrigin {
  /** That field of the Bundle. */
  field: Path
  source: string
  values: ValueMap
}

/** For each field, the values in the fleet.yaml come first, then those of each values file. No two set the same value. */
type FromCheckout = KubeObject & { [ORIGINS]: readonly ValuesOrigin[] }

export function isFromCheckout(object: KubeObject): object is FromCheckout {
  return ORIGINS in object
}

/** A `helm.values` as one layer for each file that went into it. */
export function byOrigin(object: KubeObject, layer: Layer): Layer[] {
  if (!isFromCheckout(object) || layer.unread) return [layer]
  const origins = object[ORIGINS].filter(({ field }) => startsWith(field, layer.place.field))
  return origins.map(({ source, values }, i) => ({ ...layer, source, values, slot: layer.slot && i === 0 }))
}

/** The values that exist only in a cluster. */
export function unseenIn(releases: readonly Release[]): Unjudged[] {
  return releases
    .flatMap((release) => release.layers())
    .flatMap(({ unread, place: { field } }) =>
      unread?.state === 'opaque' ? { field, message: `${formatPath(field)} cannot be read (${unread.reason})` } : [],
    )
}
