// Which handler reviews which kind.
import { CHART_SOURCES, RELEASE_RESOURCES } from '../adapters/registry.ts'
import { isOf } from '../kube/reference.ts'
import { CONFIG_MAP, POD, SECRET, type Resource } from '../kube/resources.ts'
import { OVERLAY, POLICY_KINDS } from '../policy/kinds.ts'
import { gateRecord } from './gate.ts'
import { guardSource } from './guard.ts'
import type { Handler } from './handler.ts'
import { validateOverlayWrite, validatePolicy } from './our-kinds.ts'
import { mutatePod } from './pods.ts'
import type { Heading, Phase, Request } from './protocol.ts'
import { mutateRelease, validateRelease } from './releases.ts'
import type { ClusterState } from './state.ts'

type Route = [resources: readonly Resource[], handler: Handler]

/** By group, then by kind. */
type Routes = Map<string, Map<string, Handler>>

function byKind(...routes: Route[]): Routes {
  const groups: Routes = new Map()
  for (const [resources, handler] of routes) {
    for (const { group, kind } of resources)
      groups.set(group, (groups.get(group) ?? new Map<string, Handler>()).set(kind, handler))
  }
  return groups
}

const HANDLERS: Record<Phase, Routes> = {
  mutate: byKind([[...RELEASE_RESOURCES, ...CHART_SOURCES], mutateRelease], [[POD], mutatePod]),
  validate: byKind(
    [RELEASE_RESOURCES, validateRelease],
    [[CONFIG_MAP, SECRET, ...CHART_SOURCES], guardSource],
    [[OVERLAY], validateOverlayWrite],
    [POLICY_KINDS, validatePolicy],
  ),
}

export function handlerOf(phase: Phase, { ref, ownedByHelm }: Heading, cluster?: ClusterState): Handler | undefined {
  const mayBeRecord = ownedByHelm && (isOf(SECRET, ref) || isOf(CONFIG_MAP, ref))
  if (mayBeRecord && phase === 'validate' && cluster?.gate) return gateRecord
  return HANDLERS[phase].get(ref.group)?.get(ref.kind)
}

export function needsReview(handler: Handler | undefined, request: Request, cluster: ClusterState): handler is Handler {
  const { namespace } = request.ref
  if (cluster.isOffLimits?.(request.ref)) return false
  return (
    handler !== undefined && (namespace === '' || cluster.looksAfter(namespace)) && handler.concerns(request, cluster)
  )
}
