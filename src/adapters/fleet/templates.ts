// Fleet replaces references to a cluster's labels, prints the values as one YAML text, runs that as a Go template with
// the delimiters ${ and }, and parses the result.
import type { Path } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'

const LABEL_REFERENCE = 'global.fleet.clusterLabels.'

/** The actions that `escaped` writes. */
const LITERAL = /\$\{`(\$\{|global)`\}/g

/** The actions that print a name or a label's value, which hold nothing that YAML gives a meaning. */
const PRINTS_NAME =
  /\$\{ *(?:\.ClusterName|\.ClusterNamespace|\.ClusterLabels\.\w+|(?:get|index) +\.ClusterLabels +"[\w./-]+") *\}/g

/** A place in the values that Fleet fills in for each cluster. */
export interface Template {
  path: Path
  text: string
  /** False when it can print YAML of its own, and so set or remove any key. */
  confined: boolean
}

export function templatesIn(value: Value, preprocessed: boolean, path: Path = []): Template[] {
  if (Array.isArray(value)) return value.flatMap((item, i) => templatesIn(item, preprocessed, [...path, i]))
  if (isMap(value)) {
    return Object.entries(value).flatMap(([key, child]) => [
      ...(preprocessed && hasAction(key) ? [{ path: [...path, key], text: key, confined: false }] : []),
      ...templatesIn(child, preprocessed, [...path, key]),
    ])
  }
  if (typeof value !== 'string') return []
  if (typeof path.at(-1) === 'string' && value.startsWith(LABEL_REFERENCE))
    return [{ path, text: value, confined: true }]
  return preprocessed && hasAction(value) ? [{ path, text: value, confined: staysScalar(value) }] : []
}

function hasAction(text: string): boolean {
  return text.includes('${') && text.replace(LITERAL, '_').includes('${')
}

/** A label may be empty, and what follows it then starts the scalar: a brace or a quote there would open more. */
function staysScalar(text: string): boolean {
  const around = text.replace(LITERAL, '_').replace(PRINTS_NAME, '\0')
  return !around.includes('${') && (/^\w[^\n]*$/.test(around) || /^[\w./:@-]*$/.test(around.replaceAll('\0', '')))
}

/** The spelling of a value that Fleet's templating turns back into that value. */
export function escaped(value: Value): Value {
  return respelt(value, (text) => {
    const safe = text.replaceAll('${', () => '${`${`}')
    return safe.startsWith(LABEL_REFERENCE) ? safe.replace('global', () => '${`global`}') : safe
  })
}

export function hasEscapes(value: Value): boolean {
  return JSON.stringify(value).search(LITERAL) >= 0
}

export function unescaped(values: ValueMap): ValueMap {
  if (!hasEscapes(values)) return values
  return respelt(values, (text) => text.replace(LITERAL, '$1')) as ValueMap
}

function respelt(value: Value, change: (text: string) => string): Value {
  if (typeof value === 'string') return change(value)
  if (Array.isArray(value)) return value.map((item) => respelt(item, change))
  if (!isMap(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [change(key), respelt(child, change)]))
}
