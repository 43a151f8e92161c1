// Which adapters count in a cluster: an optional one only where it is switched on. Offline commands know them all.
import { isOf, type ObjectRef } from '../kube/reference.ts'
import type { Resource } from '../kube/resources.ts'
import type { Adapter } from './adapter.ts'
import { ADAPTERS } from './list.ts'

/** The names of the optional adapters that are on. Absent: none. */
export type SwitchedOn = readonly string[] | undefined

type Kind = Pick<ObjectRef, 'group' | 'kind'>

export const OPTIONAL_ADAPTERS: readonly string[] = [
  ...new Set(ADAPTERS.flatMap(({ name, optional }) => (optional ? name : []))),
]

export function adaptersOn(on: SwitchedOn): Adapter[] {
  return ADAPTERS.filter(({ name, optional }) => !optional || on?.includes(name))
}

/** The optional adapter without which a kind is none of our business. Nothing for a kind that always is, or never. */
export function switchOf(kind: Kind): string | undefined {
  const readers = ADAPTERS.filter(({ resources, sources = [] }) =>
    [...resources, ...sources].some((resource) => isOf(resource, kind)),
  )
  return readers.every(({ optional }) => optional) ? readers[0]?.name : undefined
}

export function isSwitchedOn(kind: Kind, on: SwitchedOn): boolean {
  const name = switchOf(kind)
  return name === undefined || (on?.includes(name) ?? false)
}

export function switchedOn<Some extends Resource>(resources: readonly Some[], on: SwitchedOn): Some[] {
  return resources.filter((resource) => isSwitchedOn(resource, on))
}

export function switchedOffMessage(kind: Kind): string {
  return `The kind ${kind.kind} is governed only with the chart value adapters.${switchOf(kind) ?? ''}.`
}
