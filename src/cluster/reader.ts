// Reads a cluster with whatever rights the user has, and remembers what was refused.
import { hasStatus, KindNotServedError } from './api-error.ts'
import type { ClusterClient, ListOptions } from './client.ts'
import { FORBIDDEN, foundObject, type KubeObject, type Lookup } from '../kube/object.ts'
import { resourceName, type Resource } from '../kube/resources.ts'
import type { Lister } from '../policy/policy-store.ts'

const PARALLEL_READS = 8

/** `absent`: the cluster does not serve the kind. */
export type ListResult = 'read' | 'absent' | 'forbidden'

export class Reader {
  readonly client: ClusterClient
  readonly #refused = new Map<string, { verb: string; where: string; kinds: Set<string> }>()

  constructor(client: ClusterClient) {
    this.client = client
  }

  /** Where kubectl would look when it is given no namespace. */
  get defaultNamespace(): string {
    return this.client.namespace || 'default'
  }

  /** Holds one page at a time. A refusal is the caller's to note. */
  async tryEach(resource: Resource, options: ListOptions, visit: (object: KubeObject) => unknown): Promise<ListResult> {
    try {
      for await (const { items } of this.client.pages(resource, options)) await inParallel(items, visit)
      return 'read'
    } catch (error) {
      if (error instanceof KindNotServedError) return 'absent'
      if (!hasStatus(error, 403)) throw error
      // Rights are checked first, so a kind that is not installed is refused too.
      return (await this.client.servedVersion(resource)) === undefined ? 'absent' : 'forbidden'
    }
  }

  async each(resource: Resource, options: ListOptions, visit: (object: KubeObject) => unknown): Promise<ListResult> {
    const outcome = await this.tryEach(resource, options, visit)
    if (outcome === 'forbidden') this.refused(resourceName(resource), placeOf(options.namespace))
    return outcome
  }

  listerIn(namespace?: string, labelSelector?: string): Lister {
    return async (resource, visit) => (await this.each(resource, { namespace, labelSelector }, visit)) !== 'forbidden'
  }

  /** Undefined when the object is missing or refused. */
  async find(resource: Resource, namespace: string, name: string): Promise<KubeObject | undefined> {
    return foundObject(await this.lookUp(resource, namespace, name))
  }

  async lookUp(resource: Resource, namespace: string, name: string): Promise<Lookup> {
    try {
      const object = await this.client.find(resource, namespace, name)
      return object ? { state: 'found', object } : { state: 'missing' }
    } catch (error) {
      if (!hasStatus(error, 403)) throw error
      this.refused(resourceName(resource), placeOf(namespace), 'get')
      return FORBIDDEN
    }
  }

  refused(what: string, where: string, verb: 'get' | 'list' = 'list'): void {
    const group = this.#refused.get(`${where} ${verb}`) ?? { verb, where, kinds: new Set() }
    this.#refused.set(`${where} ${verb}`, group)
    group.kinds.add(what)
  }

  wasRefused(resource: Resource): boolean {
    return [...this.#refused.values()].some(({ kinds }) => kinds.has(resourceName(resource)))
  }

  /** Everything that was refused, as one phrase: `list namespaces at cluster scope; get secrets in namespace a`. */
  get missingRights(): string | undefined {
    const groups = [...this.#refused].sort(([a], [b]) => (a < b ? -1 : 1))
    const rights = groups.map(([, { verb, kinds, where }]) => `${verb} ${[...kinds].sort().join(', ')} ${where}`)
    return rights.join('; ') || undefined
  }
}

export function placeOf(namespace: string | undefined): string {
  return namespace ? `in namespace ${namespace}` : 'at cluster scope'
}

/** A few at a time, with the results in order. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => R | Promise<R>): Promise<R[]> {
  const results: R[] = []
  const queue = items.entries()
  const drain = async (): Promise<void> => {
    for (const [i, item] of queue) results[i] = await work(item)
  }
  await Promise.all(Array.from({ length: PARALLEL_READS }, drain))
  return results
}
