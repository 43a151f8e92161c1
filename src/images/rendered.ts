// Finds images in what `helm template` prints: in containers, custom resources, arguments, variables and files.
import { textAt } from '../values/fields.ts'
import { readValues } from '../values/read.ts'
import type { Step } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import { hasHost, isFileName, parseImage, splitVersion } from './reference.ts'

/** A run of the characters that references are made of. */
export interface Word {
  text: string
  /**
   * `container`: a container's image. `named`: a key, flag or variable calls it an image.
   * `hinted`: one has to do with images, as IMAGE_CDN does.
   */
  context: 'container' | 'named' | 'hinted' | 'text'
  /** In an object that only `helm test` creates. */
  test: boolean
  /** In a file, a script or a CRD's schema, which may never be used. */
  inFile: boolean
}

/** Keyed by a place that is the same in two renders of a chart. Objects' names are no part of it: some are random. */
export type Words = Map<string, Word>

const WORD = /[\w./:@-]+/g
const NAMES_IMAGE = /(?:related_)?image[\w.-]*\\?["']?\s*[=:]?\s*\\?["']?$/i
const CALLS_IT_IMAGE = /(?:images?(?:[_.-]?(?:name|ref|reference|repo|repository|base|path))?\W*$|related_image_)/i
const SCHEMA_DEFAULT = /^ *(?:default|-? *image): +["']?([\w./:@-]+)["']? *$/gm
const REGISTRY_VARIABLE = /_(?:REPO|REPOSITORY|REGISTRY)(?:_URL)?$/
const CONTAINER_LIST = /^(?:init|ephemeral)?containers$/i
const VERSION_LIKE = /^(?::(?:v?\d|latest$)|.*@sha)/
const LOOK_BACK = 80

/** The words of documents that were read before, by their text. */
export type WordCache = Map<string, DocumentWords>

interface DocumentWords {
  kind: string
  /** By their place in the document. */
  words: Words
}

/** Gives each place a number, which tells it from earlier ones of that name. */
function numbering(): (place: string) => string {
  const counts = new Map<string, number>()
  return (place) => {
    counts.set(place, (counts.get(place) ?? 0) + 1)
    return `${place}#${counts.get(place) ?? 0}`
  }
}

export function wordsOf(manifests: string, cache?: WordCache): Words {
  const words: Words = new Map()
  const numbered = numbering()
  let source = ''
  for (const document of manifests.split(/^---.*\n/m)) {
    source = /^# Source: (.*)/m.exec(document)?.[1] ?? source
    const isCrd = /^kind: ["']?CustomResourceDefinition/m.test(document)
    const read = cache?.get(document) ?? (isCrd ? schemaDefaultsOf(document) : wordsOfObject(document))
    cache?.set(document, read)
    const object = numbered(`${source} ${read.kind}`)
    for (const [place, word] of read.words) words.set(object + place, word)
  }
  return words
}

/** The API server fills these into custom resources. A CRD can be megabytes long, so it is searched and not parsed. */
function schemaDefaultsOf(document: string): DocumentWords {
  const numbered = numbering()
  const words: Words = new Map()
  for (const { 0: line, 1: text = '', index } of document.matchAll(SCHEMA_DEFAULT)) {
    const property = /[\w-]+(?=:\s*$)/.exec(document.slice(Math.max(0, index - LOOK_BACK), index))?.[0] ?? ''
    const isNamed = /image$/i.test(property) || !line.trimStart().startsWith('default')
    const word: Word = { text, context: isNamed ? 'named' : 'text', test: false, inFile: true }
    if (isImage(word)) words.set(numbered('|default'), word)
  }
  return { kind: 'CustomResourceDefinition', words }
}

function wordsOfObject(document: string): DocumentWords {
  const words: Words = new Map()
  const numbered = numbering()
  const object = readValues(document, { cache: false }).values
  visitWords(object, (word, path, lead) => {
    words.set(numbered(`${path.join('|')}|${/[\w.-]*\W*$/.exec(lead)?.[0] ?? ''}`), word)
  })
  return { kind: textAt(object, 'kind') ?? '', words }
}

/** `lead` is the text before the word. */
export function visitWords(object: ValueMap, found: (word: Word, path: readonly Step[], lead: string) => void): void {
  const test = /\btest\b/.test(textAt(object, 'metadata', 'annotations', 'helm.sh/hook') ?? '')
  const path: Step[] = ['']
  const add = (text: string, context: Word['context'], lead = '', inFile = false): void => {
    found({ text, context, test, inFile }, path, lead)
  }
  const readText = (text: string, label: string): void => {
    const inFile = text.trim().includes('\n')
    const mentionsImage = /image/i.test(text)
    for (const { 0: word, index } of text.matchAll(WORD)) {
      const lead = text.slice(Math.max(0, index - LOOK_BACK), index)
      const naming =
        index === 0 ? /.*image.*/i.exec(label)?.[0] : mentionsImage ? NAMES_IMAGE.exec(lead)?.[0] : undefined
      const context = naming === undefined ? 'text' : CALLS_IT_IMAGE.test(naming) ? 'named' : 'hinted'
      const trimmed = word.replace(/[.:]$/, '')
      if (context !== 'text' || /[./:]/.test(trimmed)) add(trimmed, context, lead, inFile)
    }
  }
  const visit = (node: Value, label: string, holder: string): void => {
    if (typeof node === 'string') readText(object.kind === 'Secret' && path[1] === 'data' ? decoded(node) : node, label)
    else if (Array.isArray(node)) {
      for (const [name, text] of imagesOverVariables(node)) add(text, 'named', name)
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

function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString()
}

/** Some custom resources take an image in parts, for their operator to join. */
function partsOfSplitImage(map: ValueMap, label: string): string[] {
  const parts = ['registry', 'repository', 'image'].filter((key) => textAt(map, key) !== undefined)
  const isSplit = parts.includes('image') ? parts.length > 1 : parts.includes('repository') && /image$/i.test(label)
  return isSplit ? parts : []
}

/** Some operators join X_REPO_URL and a bare X_IMAGE. Gives each such image, by the name of its second variable. */
function imagesOverVariables(list: readonly Value[]): [name: string, image: string][] {
  const values = new Map(list.map((item) => [textAt(item, 'name') ?? '', textAt(item, 'value')]))
  return [...values].flatMap(([name, front]): [string, string][] => {
    if (front === undefined || !REGISTRY_VARIABLE.test(name)) return []
    const other = name.replace(REGISTRY_VARIABLE, '_IMAGE')
    const bare = values.get(other)
    return bare === undefined || bare.includes('/') ? [] : [[other, `${front}/${bare}`]]
  })
}

/** Outside a container, a bare name is no proof of an image. */
export function isImage({ text, context }: Word): boolean {
  if (!parseImage(text)) return false
  if (context === 'container') return true
  const [name, version] = splitVersion(text)
  if (isFileName(name)) return false
  if (context === 'text') return hasHost(name) && VERSION_LIKE.test(version)
  if (context === 'hinted' && version === '') return false
  return (
    hasHost(name) || (version !== '' && (name.includes('/') || (VERSION_LIKE.test(version) && !name.includes('.'))))
  )
}
