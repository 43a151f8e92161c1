// Prints objects as YAML, keeping as much of their text as the change allows.
import { yaml } from '../base/libraries.ts'
import { lines } from '../base/text.ts'
import { InputError } from '../io/input-error.ts'
import type { KubeObject } from '../kube/object.ts'
import { rewriteText } from '../values/edit-text.ts'
import { readValues } from '../values/read.ts'
import { getAt, withValue } from '../values/tree.ts'
import { isEqual, ValuesError, type ValueMap } from '../values/value.ts'
import { parseJsonMap, type Document } from './documents.ts'
import type { Manifest } from './manifests.ts'

/** One document of a YAML stream: the manifest as written, or edited into `stored`. */
export function printManifest(manifest: Manifest, stored?: KubeObject): string {
  const { document, madeBy } = manifest
  try {
    const text = blockText(document)
    if (madeBy) return `# ${madeBy} makes this object itself, so it is shown as a comment:\n${asComment(text)}`
    return `---\n${stored ? rewriteText(text, asWritten(stored, document.value)).text : text}`
  } catch (error) {
    if (!(error instanceof ValuesError)) throw error
    throw new InputError(`the stored object cannot be printed: ${error.message}`, manifest.locate())
  }
}

/** To some readers, YAML 1.1's other line breaks end a comment too. */
function asComment(text: string): string {
  return lines(
    text
      .trimEnd()
      .split(/[\n\r\u0085\u2028\u2029]/)
      .map((row) => `# ${row}`.trimEnd()),
  )
}

/** Takes out the name and namespace that reading filled in. */
function asWritten(stored: ValueMap, written: ValueMap): ValueMap {
  return [
    ['metadata', 'name'],
    ['metadata', 'namespace'],
  ].reduce((object, path) => withValue(object, path, getAt(written, path)), stored)
}

function blockText(document: Document): string {
  const { text } = document.slice()
  if (!parseJsonMap(text)) return text
  const { parse, stringify } = yaml()
  const exact: unknown = parse(text, { schema: 'json', intAsBigInt: true, uniqueKeys: false })
  const block = stringify(exact, { compat: 'yaml-1.1', lineWidth: 0, blockQuote: 'literal' })
  const { values, problem } = readValues(block, { cache: false })
  return !problem && isEqual(values, document.value) ? block : rewriteText('', document.value).text
}
