// Node compiles a function when it is first called. Made-up reviews pay for that, and not the first real one.
import { sampleObjects } from '../adapters/registry.ts'
import { adaptersOn, type SwitchedOn } from '../adapters/switches.ts'
import { mutate, validate, type Verdict } from '../engine/index.ts'
import type { KubeObject } from '../kube/object.ts'
import { parseResource } from '../policy/parse.ts'
import { PolicySet } from '../policy/policy-set.ts'

const POLICY = {
  apiVersion: 'valuesguard.dev/v1alpha1',
  kind: 'ValuesPolicy',
  metadata: { name: 'warm-up' },
  spec: { defaults: { replicas: 2 }, enforce: { tls: { enabled: true } }, lock: ['host'] },
}

/** Updates one release of each controller whose adapter is on. Nothing is read, logged or counted. */
export function warmUp(on: SwitchedOn): Verdict[] {
  const context = {
    policies: new PolicySet([parseResource(POLICY)]),
    objects: { get: () => ({ state: 'missing' }) as const, overlays: () => [] },
    now: Date.now(),
  }
  return adaptersOn(on).flatMap(({ resources: [{ kind }], sampleNamespace: namespace = 'default' }) =>
    sampleObjects('web', { kind, namespace, chart: 'web', values: { host: 'a' }, spec: {} }).map((sample) => {
      const oldObject = mutate({ object: sample as KubeObject }, context).object
      return validate({ object: mutate({ object: oldObject, oldObject }, context).object, oldObject }, context)
    }),
  )
}
