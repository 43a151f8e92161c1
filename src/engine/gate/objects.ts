// Judges the objects in a record. An image may be a Secret's value, so a finding names its field in its place.
import { groupBy } from '../../base/group-by.ts'
import { once } from '../../base/once.ts'
import { shorten } from '../../base/text.ts'
import { itemsOf, labelOf } from '../../kube/manifest.ts'
import { textAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import { withValue, type Path } from '../../values/tree.ts'
import type { Value, ValueMap } from '../../values/value.ts'
import type { Note } from '../findings.ts'
import type { Governance } from '../governance.ts'
import type { Context } from '../model.ts'
import { profileOf } from '../profiles.ts'
import { judgeRendered } from '../rendered.ts'
import type { RecordContent } from './model.ts'
import type { RecordSubject } from './subject.ts'

export function judgeObjects(
  content: RecordContent,
  deployed: () => RecordContent | undefined,
  subject: RecordSubject,
  context: Context,
): Note[] {
  const { release, governance } = subject
  if (governance.mirrors.length === 0 && !governance.bindings.some(({ rules }) => rules.rendered)) return []
  const objectsOf = (one: RecordContent): ValueMap[] => {
    const items = one.objects(readsSchemas(governance)).flatMap(itemsOf)
    return one.namespace === release.identity.targetNamespace ? items : items.map((item) => placed(item, one.namespace))
  }
  const objects = objectsOf(content)
  const byLabel = once(() => groupBy(objects, labelOf))
  const remedy = once(() => remedyFor(subject, context))
  const describeImage = (label: string, repository: string): string => {
    const field = byLabel()
      .get(label)
      ?.map((object) => fieldHolding(repository, object))
      .find(Boolean)
    const where = field ? ` in ${shorten(formatPath(field))}` : ''
    return `${shorten(label)} has an image${where} that would not come from the mirror. ${remedy()}`
  }
  const before = (): ValueMap[] => [deployed()].flatMap((old) => (old ? objectsOf(old) : []))
  return judgeRendered({ objects, deployed: before, describeImage }, subject, context)
}

function readsSchemas({ bindings }: Governance): boolean {
  return bindings
    .flatMap(({ rules }) => rules.rendered?.validate ?? [])
    .some(
      ({ kinds, expression: { variables } }) =>
        kinds?.('apiextensions.k8s.io', 'CustomResourceDefinition') !== false &&
        !variables.has('podSpec') &&
        !variables.has('containers'),
    )
}

function placed(object: ValueMap, namespace: string): ValueMap {
  return textAt(object, 'metadata', 'namespace') ? object : withValue(object, ['metadata', 'namespace'], namespace)
}

function fieldHolding(text: string, node: Value, path: Path = []): Path | undefined {
  if (typeof node === 'string') return node.includes(text) && path[0] !== 'metadata' ? path : undefined
  if (typeof node !== 'object' || node === null) return undefined
  const children = Array.isArray(node) ? [...node.entries()] : Object.entries(node)
  const found = children.map(([step, child]) => fieldHolding(text, child, [...path, step])).filter(Boolean)
  // A container's name is often a part of its image's.
  return found.find((one) => one?.at(-1) === 'image') ?? found[0]
}

function remedyFor({ release, governance, owner }: RecordSubject, context: Context): string {
  if (!owner) return 'Give Helm the file that "valuesguard values" prints.'
  if (profileOf(release, governance.mirrors, context).learning === 'wanted')
    return 'The chart is still being learnt. Then its images are moved, and the next attempt passes.'
  return '"valuesguard images --charts" names it. Set it in the values, or ask for learn, pods or keep in the mirror.'
}
