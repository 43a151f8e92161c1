// Finds images in what `helm template` prints: in containers, custom resources, arguments, variables and files.
import { textAt } from '../values/fields.ts'
import { readValues } from '../values/read.ts'
import type { Step } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import { hasHost, isFileName, parseImage, splitVersion } from './reference.ts'

/** A run of the characters that references are made of. */
export interface Word {
  text: string
  /** `container`: a container's image. `named`: a key, flag or variable calls it an image. */
  context: 'container' | 'named' | 'text'
  /** In an object that only `helm test` creates. */
  test: boolean
  /** In a file or a script, which may never be used. */
  inFile: boolean
}

/** Keyed by a place that is the same in two renders of a chart. Objects' names are no part of it: some are random. */
export type Words = Map<string, Word>

const WORD = /[\w./:@-]+/g
const NAMES_IMAGE = /image[\w.-]*\\?["']?\s*[=:]?\s*\\?["']?$/i
const CONTAINER_LIST = /^(?:init|ephemeral)?containers$/i
const VERSION_LIKE = /^(?::(?:v?\d|latest$)|.*@sha)/
const LOOK_BACK = 80

export function wordsOf(manifests: string): Words {
  const words: Words = new Map()
  const counts = new Map<string, number>()
  const numbered = (place: string): string => {
    counts.set(place, (counts.get(place) ?? 0) + 1)
    return `${place}#${counts.get(place) ?? 0}`
  }
  let source = ''
  for (const document of manifests.split(/^---.*\n/m)) {
    source = /^# Source: (.*)/m.exec(document)?.[1] ?? source
    if (/^kind: ["']?CustomResourceDefinition/m.test(document)) continue
    const object = readValues(document, { cache: false }).values
    const test = /\btest\b/.test(textAt(object, 'metadata', 'annotations', 'helm.sh/hook') ?? '')
    const path: Step[] = [numbered(`${source} ${textAt(object, 'kind') ?? ''}`)]
    const add = (text: string, context: Word['context'], lead = '', inFile = false): void => {
      words.set(numbered(`${path.join('|')}|${lead}`), { text, context, test, inFile })
    }
    const readText = (text: string, label: string): void => {
      const inFile = text.trim().includes('\n')
      for (const { 0: word, index } of text.matchAll(WORD)) {
        const lead = text.slice(Math.max(0, index - LOOK_BACK), index)
        const isNamed = index === 0 ? /image/i.test(label) : NAMES_IMAGE.test(lead)
        const trimmed = word.replace(/[.:]$/, '')
        if (isNamed || /[./:]/.test(trimmed))
          add(trimmed, isNamed ? 'named' : 'text', /[\w.-]*\W*$/.exec(lead)?.[0], inFile)
      }
    }
    const visit = (node: Value, label: string, holder: string): void => {
      if (typeof node === 'string')
        readText(object.kind === 'Secret' && path[1] === 'data' ? decoded(node) : node, label)
      else if (Array.isArray(node)) {
        for (const [i, item] of node.entries()) {
          const flag = node[i - 1]
          path.push(textAt(item, 'name') ?? i)
          visit(item, typeof flag === 'string' && /^-[\w.-]+$/.test(flag) ? flag : label, label)
          path.pop()
        }
      } else if (isMap(node)) {
        const isContainer = CONTAINER_LIST.test(holder) && typeof node.image === 'string'
        const parts = isContainer ? ['image'] : partsOfSplitImage(node, label)
        const name = parts.map((key) => textAt(node, key)).join('/')
        const tag = isContainer ? undefined : (textAt(node, 'tag') ?? textAt(node, 'version'))
        if (name !== '')
          add(
            tag ? `${name}${tag.includes(':') && !tag.includes('@') ? '@' : ':'}${tag}` : name,
            isContainer ? 'container' : 'named',
          )
        for (const [key, item] of Object.entries(node)) {
          if (parts.includes(key)) continue
          path.push(key)
          visit(item, key === 'value' ? (textAt(node, 'name') ?? key) : key, '')
          path.pop()
        }
      }
    }
    visit(object, '', '')
  }
  return words
}

function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString()
}

/** Some custom resources take an image in parts, for their operator to join. */
function partsOfSplitImage(map: ValueMap, label: string): string[] {
  const parts = ['registry', 'repository', 'image'].filter((key) => textAt(map, key) !== undefined)
  const isSplit = parts.includes('image') ? parts.length > 1 : parts.includes('repository') && /image$/i.test(label)
  return isSplit ? parts : []
}

/** Outside a container, a bare name is no proof of an image. */
export function isImage({ text, context }: Word): boolean {
  if (!parseImage(text)) return false
  if (context === 'container') return true
  const [name, version] = splitVersion(text)
  if (isFileName(name)) return false
  if (context === 'text') return hasHost(name) && VERSION_LIKE.test(version)
  return (
    hasHost(name) || (version !== '' && (name.includes('/') || (VERSION_LIKE.test(version) && !name.includes('.'))))
  )
}
