import type { Logger } from 'pino'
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
}
