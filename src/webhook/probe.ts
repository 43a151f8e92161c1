// Answers `valuesguard doctor`. Only a refusal comes back through an entry that fails open, so the answer is one.
import { textAt } from '../values/fields.ts'
import { denial, type Answer, type Phase, type Request } from './protocol.ts'
import type { ClusterState } from './state.ts'

const ANNOTATION = 'valuesguard.dev/probe'

/** `unready` is followed by the reason. */
export const PROBE_ANSWERS = { ready: 'valuesguard is ready.', unready: 'valuesguard is not ready: ' }

export function probeAnnotations(phase: Phase, installation: string): Record<string, string> {
  return { [ANNOTATION]: `${phase}/${installation}` }
}

/** Undefined for anything but a dry-run create that asks this phase of this installation. It never admits. */
export function answerProbe(
  phase: Phase,
  { dryRun, operation, object, ref }: Request,
  cluster: ClusterState,
  installation = 'valuesguard',
): Answer | undefined {
  // A stored object may carry the annotation, and GitOps tools try every update as a dry run first.
  if (!dryRun || operation !== 'CREATE') return undefined
  if (textAt(object, 'metadata', 'annotations', ANNOTATION) !== `${phase}/${installation}`) return undefined
  const unready = (reason: string): Answer => ({ refusal: denial(PROBE_ANSWERS.unready + reason) })
  if (!cluster.ready) return unready('its policies are not loaded, or may be out of date.')
  if (ref.namespace && !cluster.looksAfter(ref.namespace))
    return unready(`it does not watch namespace ${ref.namespace}.`)
  return { refusal: denial(PROBE_ANSWERS.ready) }
}
