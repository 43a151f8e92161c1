// Tells a Go or Jinja template from a broken manifest whose values merely hold template code.
import { API_VERSION } from '../policy/kinds.ts'

const ACTION = /^[ \t]*\{\{-?\s*(?:if|range|with|define|include|template|end|\/\*)/m
const JINJA_TAG = /^[ \t]*\{[%#]/m
const UNQUOTED_BRACES = /^[ \t]*(?:- +)*(?:[^\s"'#-][^"'#:]*: +)?\{[{%#]/
const BLOCK_HEADER = /[:-] [|>][-+\d]{0,2}(?: +#.*)?$/

const IN_TEMPLATES = /(?:^|[\\/])templates[\\/]/

/** A file that is a template by its name, such as `release.yaml.j2`. */
export const TEMPLATE_NAME = /\.ya?ml\.(?:j2|jinja2?|gotmpl|tmpl|tpl|tftpl|template)$/i

export function isTemplate(text: string, file: string): boolean {
  // A policy that is passed over would let everything through, so it takes more than a hint.
  const hinted = (JINJA_TAG.test(text) || IN_TEMPLATES.test(file)) && !text.includes(API_VERSION)
  if (!ACTION.test(text) && !hinted) return false
  let blockIndent = Infinity
  for (const row of text.split('\n')) {
    const indent = row.search(/\S/)
    if (indent < 0 || indent > blockIndent) continue
    if (UNQUOTED_BRACES.test(row)) return true
    blockIndent = BLOCK_HEADER.test(row.trimEnd()) ? indent : Infinity
  }
  return false
}
