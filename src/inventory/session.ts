// What `releases` and `history` share: the connection, the namespace and the warnings.
import { asInputError } from '../cluster/api-error.ts'
import { ClusterClient } from '../cluster/client.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { Reader } from '../cluster/reader.ts'

export interface InventoryOptions {
  namespace?: string
  allNamespaces?: boolean
  kubeconfig?: string
  context?: string
}

export interface Inventory<Row> {
  releases: Row[]
  /** Absent: all namespaces. */
  namespace: string | undefined
  warnings: string[]
}

export interface Session {
  reader: Reader
  diagnostics: Diagnostics
  /** Absent: all namespaces. */
  namespace: string | undefined
  /** The namespace to fall back on where the whole cluster may not be read. */
  home: string
}

export async function inSession<Row>(
  options: InventoryOptions,
  read: (session: Session) => Promise<Row[]>,
): Promise<Inventory<Row>> {
  let client: ClusterClient | undefined
  try {
    client = await ClusterClient.connect(options)
    const [reader, diagnostics] = [new Reader(client), new Diagnostics()]
    const home = options.namespace ?? reader.defaultNamespace
    const namespace = options.allNamespaces ? undefined : home
    const releases = await read({ reader, diagnostics, namespace, home })
    const { missingRights } = reader
    if (missingRights) diagnostics.warn(`releases, owners or details may be missing: you may not ${missingRights}`)
    return { releases, namespace, warnings: diagnostics.all.map(({ reason }) => reason).sort() }
  } catch (error) {
    return asInputError(error)
  } finally {
    client?.close()
  }
}
