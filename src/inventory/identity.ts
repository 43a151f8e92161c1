// How a release is named, in JSON and for people.
import { ADAPTERS } from '../adapters/list.ts'
import type { Claim, ControllerName, Owner } from '../adapters/status.ts'

export interface Identity {
  name: string
  namespace: string
  cluster: string | null
  controller: ControllerName
  owner: Owner | null
}

export function controllerTitle(controller: ControllerName): string {
  return ADAPTERS.find(({ name }) => name === controller)?.title ?? 'Helm'
}

export function identityOf({ name, namespace, cluster, controller, owner }: Claim): Identity {
  return { name, namespace, cluster: cluster ?? null, controller, owner: owner ?? null }
}

export function titleOf({ name, namespace, cluster }: Identity): string {
  return `${namespace}/${name}${cluster === null ? '' : ` on ${cluster}`}`
}

export function describeOwner(owner: Owner | null): string {
  if (!owner) return 'Helm'
  return `${owner.kind}/${owner.namespace}/${owner.name}${owner.part?.replace(/^spec\.sources|.*/, '') ?? ''}`
}

/** A commit or a digest is shortened as Git shortens it. */
export function describeVersion(version: string): string {
  return /^(sha256:)?([\da-f]{40}|[\da-f]{64})$/.test(version) ? version.replace('sha256:', '').slice(0, 7) : version
}

export function describeTime(time: string | null): string {
  return time?.slice(0, 19).replace('T', ' ') ?? '-'
}
