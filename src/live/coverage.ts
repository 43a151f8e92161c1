// Which policies are in force in each namespace of a cluster, and how sure we are of that.
import { isSwitchedOn, switchedOffMessage } from '../adapters/switches.ts'
import type { Installed } from '../cluster/installed.ts'
import { exemptionOf } from '../engine/index.ts'
import { NO_OBJECTS } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { parseResource, type Parsed } from '../policy/parse.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { sealOf } from '../policy/seal.ts'
import { bundledProfiles } from '../repo/policies.ts'
import { textAt } from '../values/fields.ts'
import { withValue } from '../values/tree.ts'
import { isEqual } from '../values/value.ts'

/** The namespaces of one installation, with its policies. A cluster with none is one territory without a name. */
export interface Territory extends Partial<Pick<Installed, 'name' | 'namespace' | 'watchNamespaces' | 'adapters'>> {
  /** Stored and baked. */
  policies: readonly Parsed[]
  /** False when admission may know a policy that we do not. */
  complete: boolean
  /** True when the stored policies were read from the cluster itself, and nothing points to a baked one that was not. */
  noKnownGap?: boolean | undefined
}

interface InForce {
  policies: PolicySet
  complete: boolean
  noKnownGap: boolean
}

export function policyKey({ kind, name }: Pick<Parsed, 'kind' | 'name'>): string {
  return `${kind}/${name}`
}

export class Coverage {
  readonly territories: readonly Territory[]
  /** By the indices of the territories. */
  readonly #inForce = new Map<string, InForce>()

  constructor(territories: readonly Territory[]) {
    this.territories = territories
  }

  /** The policies of every installation. */
  get policies(): PolicySet {
    return this.#unite(this.territories).policies
  }

  /** With files applied: each replaces the object of its name where that counts, and a new one counts everywhere. */
  with(files: readonly Parsed[]): Coverage {
    const known = new Set(this.territories.flatMap(({ policies }) => policies.map(policyKey)))
    const byKey = new Map(files.map((file) => [policyKey(file), file]))
    const added = files.filter((file) => !known.has(policyKey(file)))
    const replace = (old: Parsed): Parsed => {
      const file = byKey.get(policyKey(old))
      return file ? rankedAs(old, file) : old
    }
    return new Coverage(this.territories.map((one) => ({ ...one, policies: [...one.policies.map(replace), ...added] })))
  }

  without(isLeftOut: (policy: Parsed) => boolean): Coverage {
    return new Coverage(
      this.territories.map((one) => ({ ...one, policies: one.policies.filter((policy) => !isLeftOut(policy)) })),
    )
  }

  /** A release must meet the policies of every installation that looks after its namespace. */
  inForceIn(namespace: string): InForce {
    return this.#unite(this.territoriesOf(namespace))
  }

  territoriesOf(namespace: string): Territory[] {
    return this.territories.filter((one) => reasonToLeave(one, namespace) === undefined)
  }

  /** Why no installation looks after a namespace, if none does. */
  exemptionOf(namespace: string): string | undefined {
    const reasons = this.territories.map((one) => reasonToLeave(one, namespace))
    return reasons.includes(undefined) ? undefined : [...new Set(reasons)].join(' ')
  }

  /** Why the installations that look after a release object's namespace leave its kind alone, if they do. */
  switchedOff(ref: ObjectRef): string | undefined {
    const isOff = ({ name, adapters }: Territory): boolean => name !== undefined && !isSwitchedOn(ref, adapters)
    const territories = this.territoriesOf(ref.namespace)
    return territories.length > 0 && territories.every(isOff) ? switchedOffMessage(ref) : undefined
  }

  #unite(territories: readonly Territory[]): InForce {
    const key = territories.map((one) => this.territories.indexOf(one)).join()
    const all = (): Parsed[] => territories.flatMap(({ policies }) => policies)
    const united = this.#inForce.get(key) ?? {
      policies: new PolicySet(all(), bundledProfiles),
      complete: territories.every(({ complete }) => complete) && !clashAmong(all()),
      noKnownGap: territories.every(({ noKnownGap }) => noKnownGap) && !clashAmong(all()),
    }
    this.#inForce.set(key, united)
    return united
  }
}

/** A name that two installations give to different specs. One policy set holds only one of them. */
export function clashAmong(policies: readonly Parsed[]): string | undefined {
  const specs = new Map(policies.map((one) => [policyKey(one), one.object.spec]))
  const clash = policies.find((one) => !isEqual(specs.get(policyKey(one)), one.object.spec))
  return clash && policyKey(clash)
}

function reasonToLeave({ namespace: own, watchNamespaces }: Territory, namespace: string): string | undefined {
  if (watchNamespaces?.includes(namespace) === false) return 'The namespace is not among the watchNamespaces.'
  return exemptionOf(namespace, { ...NO_OBJECTS, overlays: () => [] }, own)
}

/** Applying a sealed file over a stored policy does not give it the rank of a baked one. */
function rankedAs(old: Parsed, file: Parsed): Parsed {
  if (!file.ok || !sealOf(file.object)) return file
  return parseResource(withValue(file.object, ['metadata', 'uid'], textAt(old.object, 'metadata', 'uid')))
}
