// A CRD's schemas can be most of a release, and few rules read them.

const CRD_KIND = /^kind: ["']?CustomResourceDefinition["']?$/m
/** YAML has more line breaks than the one that lines are split at here. */
const OTHER_BREAK = /[\r\x85\u2028\u2029]/
const AT_THE_MARGIN = /^(?:#.*|[^ \n][^:\n]*:?)/gm
const TOP_KEYS = /^(?:apiVersion:kind:|kind:apiVersion:)metadata:spec:(?:status:)?$/
const SCHEMA_START = /^( +)openAPIV3Schema: *$/gm

/**
 * The document without its schemas, if it is plainly a CRD. Each key of its root then starts a line, and its kind and
 * name come before any cut, so no text that is cut can make it something else.
 */
export function withoutSchemas(document: string): string {
  if (!document.includes('openAPIV3Schema:') || !CRD_KIND.test(document) || OTHER_BREAK.test(document)) return document
  const keys = (document.match(AT_THE_MARGIN) ?? []).filter((line) => !line.startsWith('#'))
  const firstLine = /^ *[^ \n#]/m.exec(document)?.[0]
  if (firstLine?.length !== 1 || !TOP_KEYS.test(keys.join(''))) return document

  let [outline, from] = ['', 0]
  const spec = document.indexOf('\nspec:')
  for (const { index, 0: line, 1: indent = '' } of document.matchAll(SCHEMA_START)) {
    if (index < Math.max(from, spec)) continue
    const end = new RegExp(`\\n {0,${indent.length}}[^ \\n#]`, 'g')
    end.lastIndex = index + line.length
    outline += document.slice(from, end.lastIndex)
    from = end.exec(document)?.index ?? document.length
  }
  return outline + document.slice(from)
}
