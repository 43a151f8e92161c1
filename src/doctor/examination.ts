// One check as it runs: what it has found, its deadline, and what it could not read.
import { once } from 'node:events'
import { ApiError } from '../cluster/api-error.ts'
import type { ClusterClient, ListOptions } from '../cluster/client.ts'
import { placeOf } from '../cluster/reader.ts'
import type { KubeObject } from '../kube/object.ts'
import type { Resource } from '../kube/resources.ts'

/** Worst first. Only the last two are healthy. */
const STATUSES = ['fault', 'unchecked', 'warning', 'ok'] as const

export type Status = (typeof STATUSES)[number]

export interface Problem {
  status: Exclude<Status, 'ok'>
  message: string
  remedy: string
}

export interface CheckResult {
  check: string
  /** `namespace/name`. Absent for a check of the whole cluster. */
  installation?: string
  status: Status
  /** What was found to hold. Absent unless the check is healthy. */
  summary?: string
  problems: Problem[]
}

export function isHealthy(status: Status): boolean {
  return status === 'ok' || status === 'warning'
}

/** The right that the API server's refusal names, such as `list namespaces at cluster scope`. */
function missingRight({ status, message }: ApiError): string | undefined {
  const [, verb, plural, group, namespace] =
    /cannot (\w+) resource "(.*?)" in API group "(.*?)"(?: in the namespace "(.*?)")?/.exec(message) ?? []
  if (status !== 403 || verb === undefined) return undefined
  return `${verb} ${[plural, group].filter(Boolean).join('.')} ${placeOf(namespace)}`
}

export class Examination {
  readonly client: ClusterClient
  /** Aborts at the deadline. */
  readonly signal: AbortSignal
  readonly #seconds: number
  readonly #problems = new Map<string, Problem>()

  constructor(client: ClusterClient, seconds: number) {
    this.client = client
    this.#seconds = seconds
    this.signal = AbortSignal.timeout(seconds * 1000)
  }

  /** `check` resolves with its summary. What it found before its deadline is kept. */
  async run(name: string, check: () => Promise<string>): Promise<CheckResult> {
    const summary = await Promise.race([this.attempt(check), once(this.signal, 'abort').then(() => undefined)])
    if (this.signal.aborted) {
      this.unchecked(`It did not finish within ${this.#seconds} s.`, 'Check the API server, or raise --timeout.')
    }
    const problems = [...this.#problems.values()].sort(
      (a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status) || a.message.localeCompare(b.message),
    )
    const status = problems[0]?.status ?? 'ok'
    return { check: name, status, ...(isHealthy(status) && { summary }), problems }
  }

  /** A step whose failure must not end the check. Undefined when the API server refused it or did not answer. */
  async attempt<T>(step: () => Promise<T>): Promise<T | undefined> {
    try {
      return await step()
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      const right = missingRight(error)
      if (right) this.unchecked(`You may not ${right}.`, 'Run doctor as a user who has this right.')
      else if (!this.signal.aborted) this.unchecked(error.message, 'Mend this, and run doctor again.')
      return undefined
    }
  }

  /** Attempts a step for each item, all at once. */
  async each<T>(items: readonly T[], step: (item: T) => Promise<unknown>): Promise<void> {
    await Promise.all(items.map((item) => this.attempt(() => step(item))))
  }

  fault(message: string, remedy: string): void {
    this.#problems.set(message, { status: 'fault', message, remedy })
  }

  warn(message: string, remedy: string): void {
    this.#problems.set(message, { status: 'warning', message, remedy })
  }

  unchecked(message: string, remedy: string): void {
    this.#problems.set(message, { status: 'unchecked', message, remedy })
  }

  find(resource: Resource, namespace: string, name: string): Promise<KubeObject | undefined> {
    return this.client.find(resource, namespace, name, { signal: this.signal })
  }

  /** Empty for a kind that the cluster does not serve. */
  async list(resource: Resource, options: ListOptions = {}): Promise<KubeObject[]> {
    const objects: KubeObject[] = []
    if ((await this.served([resource])).length === 0) return objects
    for await (const object of this.client.list(resource, { ...options, signal: this.signal })) objects.push(object)
    return objects
  }

  /** Those that the cluster serves, each with the one version in which to call it. */
  async served(resources: readonly Resource[]): Promise<Resource[]> {
    const found = resources.map(async (resource) => {
      const version = await this.client.servedVersion(resource, { signal: this.signal })
      return version === undefined ? [] : [{ ...resource, versions: [version] }]
    })
    return (await Promise.all(found)).flat()
  }
}
