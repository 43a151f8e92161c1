import type { Resource } from '../../../src/kube/resources.ts'
import type { ValueMap } from '../../../src/values/value.ts'

/** One kind of an optional adapter, for optional.test.ts. */
export interface Row {
  adapter: string
  resource: Resource
  /** Defaults to `default`. */
  namespace?: string
  /** The spec of an object with one release, of the chart `web`. */
  spec(values: ValueMap): ValueMap
  /** The values in a stored spec. */
  valuesIn(spec: ValueMap): unknown
}
