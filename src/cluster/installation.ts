import type { Logger } from 'pino'
import type { SwitchedOn } from '../adapters/switches.ts'
import type { ClusterClient } from './client.ts'

export interface Installation {
  client: ClusterClient
  log: Logger
  /** The installation's. */
  name: string
  /** Our own. */
  namespace: string
  /** Absent: all. */
  namespaces?: readonly string[]
  /** The only ones in which Secrets are read. Absent: wherever RBAC allows. */
  secretNamespaces?: readonly string[]
  adapters?: SwitchedOn
}

/** The namespaces in which to watch Secrets. Undefined: all. */
export function secretScopeOf({
  namespaces,
  secretNamespaces,
}: Pick<Installation, 'namespaces' | 'secretNamespaces'>): readonly string[] | undefined {
  return secretNamespaces?.filter((name) => namespaces?.includes(name) ?? true) ?? namespaces
}
