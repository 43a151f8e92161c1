// Reads off a template's text which values it asks for. This only picks what to probe: a render proves each key.
import type { Path } from '../../values/tree.ts'

const VALUE = /(\bindex\s+\$?\w*)?\.Values((?:\.\w+)*)((?:\s+"[^"\n]+")*)/g
const WITH = /\bwith\s+\$?\w*\.Values((?:\.\w+)+)/g
const RELATIVE = /[\s({]((?:\.[a-z]\w*)+)/g
const DEFINE = /\{\{-?\s*define\s+"([^"\n]+)"/
const CALL = /\b(?:include|template)\s+"([^"\n]+)"/g
const END = /\{\{-?\s*end\b/
/** What a passage reads through these cannot be told from its text. */
const INDIRECT = /\b(?:tpl|range|dig|get|pluck|lookup)\s|\.Release\.|\.Capabilities\.|\.Values[^.]/
const LONGEST_BLOCK = 2000

function stepsOf(dotted: string): string[] {
  return dotted.split('.').slice(1)
}

function untilEnd(text: string, from: number): string {
  return text.slice(from, from + LONGEST_BLOCK).split(END, 1)[0] ?? ''
}

/** Knows `.Values.a.b`, `(.Values.a).b`, `index .Values "a" "b"`, and `.b` after `with .Values.a`. */
export function keysReadBy(template: string): Path[] {
  const text = template.replaceAll(').', '.')
  const direct = [...text.matchAll(VALUE)].map(([, index, dotted = '', quoted = '']) => [
    ...stepsOf(dotted),
    ...(index === undefined ? [] : quoted.split('"').filter((_, i) => i % 2 === 1)),
  ])
  const relative = [...text.matchAll(WITH)].flatMap(({ 1: holder = '', index }) =>
    [...untilEnd(text, index).matchAll(RELATIVE)].map(([, dotted = '']) => stepsOf(holder + dotted)),
  )
  return [...direct, ...relative].filter((path) => path.length > 0)
}

/**
 * The other values that are read where `key` is: in its line or block, or its named template, and in the templates
 * that those call. Undefined where that cannot be told.
 */
export function keysReadWith(key: Path, templates: readonly string[]): Path[] | undefined {
  const name = `.Values.${key.join('.')}`
  const named = new Map<string, string>()
  const passages = new Set<string>()
  for (const template of templates) {
    const [body = '', ...defined] = template.split(DEFINE)
    for (let i = 0; i < defined.length; i += 2) {
      const [title = '', text = ''] = defined.slice(i, i + 2)
      named.set(title, text)
      if (text.includes(name)) passages.add(text)
    }
    for (const { 0: line, index } of body.matchAll(/.+/g)) {
      if (!line.includes(name)) continue
      const passage = /\b(?:if|with)\s/.test(line) ? untilEnd(body, index) : line
      // A variable's value comes from outside the passage.
      if (/\$\w/.test(passage)) return undefined
      passages.add(passage)
    }
  }
  for (const passage of passages) {
    if (INDIRECT.test(passage)) return undefined
    for (const [, title = ''] of passage.matchAll(CALL)) passages.add(named.get(title) ?? '')
  }
  if (passages.size === 0) return undefined
  return [...passages].flatMap(keysReadBy).filter((path) => !path.every((step, i) => step === key[i]))
}
