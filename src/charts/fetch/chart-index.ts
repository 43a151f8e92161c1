// Finds a chart's versions in a repository's index.yaml: https://helm.sh/docs/topics/chart_repository/
import { yaml } from '../../base/libraries.ts'
import { occursMoreThan } from '../../base/text.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { hasTooManyItems, MAX_JSON_ITEMS } from '../../values/json-size.ts'
import { getAt } from '../../values/tree.ts'
import { isMap, parseJson, type Value } from '../../values/value.ts'
import { FetchError } from './fetch-error.ts'

export interface IndexEntry {
  version: string
  url: string
  digest: string | undefined
}

/** Parsing takes many times the text's size in memory, and holds up the process. */
const MAX_PARSED_MIB = { json: 16, yaml: 1 }
/** Words and brackets. The YAML library keeps about a kilobyte for each. */
const MAX_YAML_TOKENS = 100_000
const WANTED_FIELD = /^(?:version|urls|digest):/

/** `where` names the index in errors. */
export function entriesIn(index: Buffer, name: string, where: string): IndexEntry[] {
  const text = new TextDecoder().decode(index)
  const format = /^\s*\{/.test(text) ? 'json' : 'yaml'
  const wanted = format === 'json' ? text : (excerpt(text, name) ?? text)
  if (wanted.length > MAX_PARSED_MIB[format] * 2 ** 20) {
    throw new FetchError(`${where} needs more than the limit of ${MAX_PARSED_MIB[format]} MiB parsed to find ${name}`)
  }
  if (format === 'json' ? hasTooManyItems(wanted) : occursMoreThan(MAX_YAML_TOKENS, /[,[\]{}]|[^\s,[\]{}]+/g, wanted))
    throw new FetchError(`${where} has more items than the limit of ${format === 'json' ? MAX_JSON_ITEMS : MAX_YAML_TOKENS}`)
  const entries = getAt(format === 'json' ? (parseJson(wanted)) : parseYaml(wanted), ['entries'])
  if (!isMap(entries)) throw new FetchError(`${where} is not the index of a chart repository`)
  return listAt(entries, name).flatMap((entry) => {
    const [version, url] = [textAt(entry, 'version'), textAt(entry, 'urls', 0)]
    return version === undefined || url === undefined ? [] : { version, url, digest: textAt(entry, 'digest') }
  })
}

function parseYaml(text: string): Value | undefined {
  try {
    // As text, so that version 1.10 keeps its zero.
    return yaml().parse(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'error' }) as Value
  } catch {
    return undefined
  }
}

/**
 * Public indexes have tens of megabytes. This keeps, by their indentation, only the lines that give one chart's
 * versions, URLs and digests. Undefined for an index that is not written in block style.
 */
function excerpt(text: string, name: string): string | undefined {
  const start = /^entries:[ \t]*\r?\n/m.exec(text)
  if (!start) return undefined
  const lines = /^( *)(- +)?([^\s#].*)$/gm
  lines.lastIndex = start.index + start[0].length
  const keys = [`${name}:`, `"${name}":`, `'${name}':`]
  const kept: string[] = []
  let chartColumn: number | undefined
  let fieldColumn: number | undefined
  let keeping = false
  for (const [line, { length: column } = '', dash = '', content = ''] of text.matchAll(lines)) {
    // What is kept is by now past the limit on parsing.
    if (kept.length > MAX_PARSED_MIB.yaml * 2 ** 19) break
    chartColumn ??= column
    if (column === 0 || (column <= chartColumn && dash === '')) {
      if (column === 0 || kept.length > 0) break
      if (keys.some((key) => content.startsWith(key))) kept.push(line)
    } else if (kept.length > 0) {
      fieldColumn ??= column + dash.length
      const opensEntry = column < fieldColumn
      if (opensEntry && content.startsWith('{')) return undefined
      if (opensEntry) kept.push(`${' '.repeat(column)}-`)
      if (opensEntry || (column === fieldColumn && dash === '')) keeping = WANTED_FIELD.test(content)
      if (keeping) kept.push(opensEntry ? ' '.repeat(fieldColumn) + content : line)
    }
  }
  return kept.length === 0 ? 'entries: {}' : ['entries:', ...kept].join('\n')
}
