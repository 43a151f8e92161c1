// Finds the pod in an object, and names its fields.
import { groupOf } from '../../kube/object.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Value, ValueMap } from '../../values/value.ts'

/** A place in an object. Null reads as absent, as it does to the API server. */
export class Field {
  readonly value: Exclude<Value, null> | undefined
  /** An item that has a name goes by it, so that the path stays the same when another is put before it. */
  readonly path: string

  constructor(value: Value | undefined, path = '') {
    this.value = value ?? undefined
    this.path = path
  }

  get isSet(): boolean {
    return this.value !== undefined
  }

  at(...keys: readonly string[]): Field {
    return new Field(getAt(this.value, keys), [...(this.path ? [this.path] : []), ...keys].join('.'))
  }

  items(): Field[] {
    return listAt(this.value).map((item, i) => new Field(item, `${this.path}[${textAt(item, 'name') ?? i}]`))
  }
}

export interface Pod {
  metadata: Field
  spec: Field
  /** Init and ephemeral containers too. */
  containers: Field[]
}

const IN_SPEC = ['spec', 'template']
const IN_JOB = ['spec', 'jobTemplate', ...IN_SPEC]

const TEMPLATES = new Map<string, readonly string[]>([
  ['/Pod', []],
  ['/PodTemplate', ['template']],
  ['/ReplicationController', IN_SPEC],
  ['apps/DaemonSet', IN_SPEC],
  ['apps/Deployment', IN_SPEC],
  ['apps/ReplicaSet', IN_SPEC],
  ['apps/StatefulSet', IN_SPEC],
  ['batch/Job', IN_SPEC],
  ['batch/CronJob', IN_JOB],
])

/** Nothing for an object that is no workload. A custom kind is one if it has containers where a built-in one would. */
export function podOf(object: ValueMap): Pod | undefined {
  const root = new Field(object)
  const path =
    TEMPLATES.get(`${groupOf(textAt(object, 'apiVersion') ?? '')}/${textAt(object, 'kind') ?? ''}`) ??
    [IN_SPEC, IN_JOB].find((one) => Array.isArray(getAt(object, [...one, 'spec', 'containers'])))
  if (!path) return undefined
  const spec = root.at(...path, 'spec')
  const containers = ['initContainers', 'containers', 'ephemeralContainers'].flatMap((list) => spec.at(list).items())
  return { metadata: root.at(...path, 'metadata'), spec, containers }
}
