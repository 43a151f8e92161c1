// Which rendered object names which image.
import { groupBy } from '../base/group-by.ts'
import { textAt } from '../values/fields.ts'
import type { Value, ValueMap } from '../values/value.ts'
import { pulledByRender, unreadableImages, type Pulled } from './copy-list.ts'
import { visitWords, wordsOf, type Word } from './rendered.ts'

export interface Use extends Pulled {
  /** `Kind/name` of the first object that needs it. */
  object: string
}

/** Each image once, with any container's that is no reference. `named` is as for `pulledByRender`. */
export function imagesIn(objects: readonly ValueMap[], named: readonly Pulled[] = []): Use[] {
  const uses = objects.flatMap((one) => {
    const object = `${textAt(one, 'kind') ?? ''}/${textAt(one, 'metadata', 'name') ?? ''}`
    const words = wordsIn(one)
    const unreadable = unreadableImages(words).map((image) => ({ image, incidental: false }))
    return [...pulledByRender(words, named), ...unreadable].map((pulled) => ({ ...pulled, object }))
  })
  return [...groupBy(uses, ({ image }) => image).values()].map((same) => same.find((use) => !use.incidental) ?? same[0])
}

function wordsIn(object: ValueMap): Word[] {
  if (object.kind === 'CustomResourceDefinition') return [...wordsOf(defaultsOf(object)).values()]
  const words: Word[] = []
  visitWords(object, (word) => words.push(word))
  return words
}

/** Of a CRD, which can be megabytes long, only defaults count. This gives them as text. */
function defaultsOf(object: ValueMap): string {
  const line = (key: string, value: Value): string =>
    `${/^[\w-]+$/.test(key) ? key : JSON.stringify(key)}: ${JSON.stringify(value)}\n`
  const defaultsIn = (node: Value, property: string): string[] =>
    Object.entries(typeof node === 'object' ? (node ?? {}) : {}).flatMap(([key, value]) => {
      if (typeof value !== 'string') return defaultsIn(value, key)
      return key === 'default' || key === 'image' ? `${property}:\n  ${line(key, value)}` : []
    })
  return line('kind', 'CustomResourceDefinition') + defaultsIn(object, '').join('')
}
