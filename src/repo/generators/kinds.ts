// The kinds that generate other objects from a template.
import { refOf } from '../../kube/object.ts'
import { isOf } from '../../kube/reference.ts'
import { isSet } from '../../values/fields.ts'
import type { Manifest } from '../manifests.ts'

const GENERATORS = [
  { group: 'argoproj.io', kind: 'ApplicationSet' },
  { group: 'fluxcd.controlplane.io', kind: 'ResourceSet' },
]

export function isGenerator({ object }: Manifest): boolean {
  return isSet(object.spec) && GENERATORS.some((kind) => isOf(kind, refOf(object)))
}
