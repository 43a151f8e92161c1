// What `releases` and `history` share: the connection, the namespace and the warnings.
import type { InventoryOptions } from '../cli/inventory-options.ts'
import { printDiagnostics } from '../cli/output/terminal.ts'
import { ApiError, KubeconfigError } from '../cluster/api-error.ts'
import { ClusterClient } from '../cluster/client.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { Reader } from './reader.ts'

export interface Session {
  reader: Reader
  diagnostics: Diagnostics
  /** Absent: all namespaces. */
  namespace: string | undefined
  /** The namespace to fall back on where the whole cluster may not be read. */
  home: string
}

/** Runs `read` against the cluster, and prints its warnings. */
export async function inSession<T>(
  options: InventoryOptions,
  read: (session: Session) => Promise<T>,
): Promise<{ result: T; namespace: string | undefined; warnings: string[] }> {
  let client: ClusterClient | undefined
  try {
    client = await ClusterClient.connect(options)
    const home = options.namespace ?? (client.namespace || 'default')
    const namespace = options.allNamespaces ? undefined : home
    const [reader, diagnostics] = [new Reader(client), new Diagnostics()]
    const result = await read({ reader, diagnostics, namespace, home })
    const { refusals } = reader
    if (refusals) diagnostics.warn(`releases, owners or details may be missing: you may not read ${refusals}`)
    const warnings = diagnostics.all.map(({ reason }) => reason).sort()
    printDiagnostics(warnings.map((reason) => ({ level: 'warning', reason })))
    return { result, namespace, warnings }
  } catch (error) {
    const known = error instanceof ApiError || error instanceof KubeconfigError
    throw known ? new InputError(`cannot read the cluster: ${error.message}`) : error
  } finally {
    client?.close()
  }
}

export function describeScope(namespace: string | undefined): string {
  return namespace === undefined ? 'any namespace' : `namespace ${namespace}`
}
