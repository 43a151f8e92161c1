// How a controller runs Helm for a release, beyond its chart and its values. Admission never asks.
import type { ValueMap } from '../values/value.ts'
import type { Place } from './model.ts'

/** Values files that come with the chart, so that the layer which names them is opaque in a cluster. */
export interface ChartFiles {
  layer: Place
  /** Lowest first, from the chart's folder. One that starts with `/` is from the root of the chart's source. */
  paths: readonly string[]
  optional: boolean
}

export interface PostRenderer {
  /** Built one after the other. Each is a kustomization without `resources`, and names no file. */
  kustomizations: readonly ValueMap[]
  /** Hooks go through them with the other objects, in a run of their own, or not at all. */
  hooks: 'together' | 'apart' | 'never'
  /** The `labels` and `annotations` that every object gets afterwards. */
  metadata: ValueMap
}

export interface Installation {
  /** For a chart that is a folder of its source. `repository` is that source's URL, if it is Git. */
  folder?: { path: string; repository?: string | undefined } | undefined
  /** Merged, they take the place of the chart's values.yaml. */
  defaults?: ChartFiles | undefined
  /** Each is the content of its layer. */
  valueFiles?: readonly ChartFiles[]
  /** What Helm is told, where that differs from the release's own. */
  releaseName?: string | undefined
  namespace?: string | undefined
  kubeVersion?: string | undefined
  apiVersions?: readonly string[] | undefined
  /** True when the chart's crds/ are not applied. */
  skipsCrds?: boolean
  postRenderer?: PostRenderer
}
