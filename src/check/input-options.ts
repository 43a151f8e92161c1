/** Where a review takes its policies from, and the objects that its inputs lack. */
export interface InputOptions {
  policies?: string[]
  namespace?: string
  repo?: string[]
  kubeconfig?: string
  context?: string
}
