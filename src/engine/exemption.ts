// The namespaces that the shipped webhook configurations leave out.
import { labelsOf } from './governance.ts'
import type { ObjectView } from './model.ts'

export const BYPASS_LABEL = 'valuesguard.dev/bypass'

/** Why the webhook is not called for a namespace, if it is not. `ownNamespace` is where valuesguard runs. */
export function exemptionOf(namespace: string, objects: ObjectView, ownNamespace?: string): string | undefined {
  if (namespace === ownNamespace && namespace !== 'kube-system') {
    return "The webhook does not see valuesguard's own namespace."
  }
  if (BYPASS_LABEL in labelsOf(namespace, objects)) {
    return `The webhook does not see a namespace labelled ${BYPASS_LABEL}.`
  }
  return undefined
}

/** The gate never holds it. The chart names an installation after its release. */
export function isOwnRelease(
  { ref, release }: { ref: { namespace: string }; release: string },
  installation: { name: string; namespace: string },
): boolean {
  return ref.namespace === installation.namespace && [release, `${release}-valuesguard`].includes(installation.name)
}
