// What a command knows of a cluster, from its API server or from an export.
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import type { Finding, ReleaseReport } from '../engine/index.ts'
import type { ObjectSource } from '../io/object-source.ts'
import { isOf, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../kube/resources.ts'
import type { Coverage } from './coverage.ts'

/** `get` answers `FORBIDDEN` for what the user may not read. */
export interface ClusterView extends ObjectSource {
  coverage: Coverage
  /** Call it before `overlays`. Resolves with false when those of the namespace cannot be known. */
  loadOverlays(namespace: string): Promise<boolean>
}

/**
 * What holds whatever the refused objects say. Every layer is judged by itself against these rules, but
 * a Namespace or a chart source decides which policies apply at all.
 */
export function certainFindings({ findings }: ReleaseReport, refused: readonly ObjectRef[]): Finding[] {
  const onlyValues = refused.every((ref) => [CONFIG_MAP, SECRET, ...RELEASE_RESOURCES].some((kind) => isOf(kind, ref)))
  return onlyValues ? findings.filter(({ rule }) => ['lock', 'allowOnly', 'secretOnly'].includes(rule)) : []
}
