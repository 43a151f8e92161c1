// Tells a Go template from a broken manifest whose values merely hold template code.
const ACTION = /^[ \t]*\{\{-?\s*(?:if|range|with|define|include|template|end|\/\*)/m
const UNQUOTED_BRACES = /^[ \t]*(?:- +)*(?:[^\s"'#-][^"'#:]*: +)?\{\{/
const BLOCK_HEADER = /[:-] [|>][-+\d]{0,2}(?: +#.*)?$/

export function isTemplate(text: string): boolean {
  if (!ACTION.test(text)) return false
  let blockIndent = Infinity
  for (const row of text.split('\n')) {
    const indent = row.search(/\S/)
    if (indent < 0 || indent > blockIndent) continue
    if (UNQUOTED_BRACES.test(row)) return true
    blockIndent = BLOCK_HEADER.test(row.trimEnd()) ? indent : Infinity
  }
  return false
}
