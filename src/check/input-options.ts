import type { ChartOptions } from './charts/chart-shelf.ts'

/** Where a review takes its policies from, and the objects that its inputs lack. */
export interface InputOptions extends ChartOptions {
  policies?: string[]
  namespace?: string
  repo?: string[]
  /** The tree as it is deployed, and its `repo`. */
  base?: string[]
  baseRepo?: string[]
  kubeconfig?: string
  context?: string
}
