// Which rendered object names which image.
import { groupBy } from '../base/group-by.ts'
import { textAt } from '../values/fields.ts'
import type { Value, ValueMap } from '../values/value.ts'
import { pulledByRender, unreadableImages, type Pulled } from './copy-list.ts'

export interface Use extends Pulled {
  /** `Kind/name` of the first object that needs it. */
  object: string
}

/** Each image once, with any container's that is no reference. `named` is as for `pulledByRender`. */
export function imagesIn(objects: readonly ValueMap[], named: readonly Pulled[] = []): Use[] {
  const uses = objects.flatMap((one) => {
    const object = `${textAt(one, 'kind') ?? ''}/${textAt(one, 'metadata', 'name') ?? ''}`
    const text = manifestOf(one)
    const unreadable = unreadableImages(text).map((image) => ({ image, incidental: false }))
    return [...pulledByRender(text, named), ...unreadable].map((pulled) => ({ ...pulled, object }))
  })
  return [...groupBy(uses, ({ image }) => image).values()].map((same) => same.find((use) => !use.incidental) ?? same[0])
}

/** The object as the text that images are looked for in. Of a CRD, which can be megabytes long, only defaults count. */
function manifestOf(object: ValueMap): string {
  const line = (key: string, value: Value): string =>
    `${/^[\w-]+$/.test(key) ? key : JSON.stringify(key)}: ${JSON.stringify(value)}\n`
  if (object.kind !== 'CustomResourceDefinition')
    return Object.entries(object)
      .map(([key, value]) => line(key, value))
      .join('')
  const defaultsIn = (node: Value, property: string): string[] =>
    Object.entries(typeof node === 'object' ? (node ?? {}) : {}).flatMap(([key, value]) => {
      if (typeof value !== 'string') return defaultsIn(value, key)
      return key === 'default' || key === 'image' ? `${property}:\n  ${line(key, value)}` : []
    })
  return line('kind', object.kind) + defaultsIn(object, '').join('')
}
