// Reads the JSON Schemas under a policy's `validate`.
import { nearest, quote } from '../base/nearest.ts'
import { once } from '../base/once.ts'
import { parsePattern } from '../values/pattern.ts'
import { getAt, pathOfPointer, type Path } from '../values/tree.ts'
import { isMap, ValuesError, type Value, type ValueMap } from '../values/value.ts'
import { Quantity } from './cel/quantity.ts'
import type { ValuesPolicySpec } from './kinds.ts'
import type { SchemaRule } from './model.ts'
import type { Problems } from './problems.ts'
import { checkRegex, expandRegex } from './regex.ts'
import { BOUNDS, KEYWORDS, mapSubschemas, SAME_VALUE_KEYWORDS, subschemasOf, TYPES } from './schema-keywords.ts'
import { checkShape } from './shape.ts'
import { compileValidator } from './validator.ts'
import { readable, type Expansion, type Template } from './variables.ts'

type RuleSpec = NonNullable<ValuesPolicySpec['validate']>[number]

const MAX_SUBSCHEMAS = 1000

/** `declared` has the policy's variables, with no values. */
export function readSchemaRule(
  spec: RuleSpec,
  field: Path,
  declared: Expansion,
  problems: Problems,
): Template<SchemaRule> | undefined {
  const path = problems.read([...field, 'path'], spec.path, parsePattern) ?? []
  const schema = spec.schema as ValueMap
  const check = problems.read([...field, 'schema'], schema, (_, at) => readSchema(schema, at, declared, problems))
  if (!check) return undefined
  const isFixed = declared.uses(schema) === 0
  const conditional = JSON.stringify(schema).includes('"if":')
  return (expansion) => {
    const expanded = isFixed ? () => check : once(() => compileExpanded(schema, expansion))
    return {
      path: expansion.path(path),
      message: spec.message && readable(expansion.text(spec.message)),
      conditional,
      check: (value) => expanded()(value),
    }
  }
}

/** The schema compiled without values, but a very long one can still take a pattern past RE2's limits. */
function compileExpanded(schema: ValueMap, expansion: Expansion): SchemaRule['check'] {
  try {
    return compileValidator(expandSchema(schema, expansion) as ValueMap)
  } catch {
    return () => [{ path: [], reason: "cannot be checked: a variable's value is too long for the schema" }]
  }
}

function readSchema(
  root: ValueMap,
  field: Path,
  declared: Expansion,
  problems: Problems,
): SchemaRule['check'] | undefined {
  const known = problems.errors.length
  const nodes = new Map<Value, Path>()
  const visit = (node: Value, at: Path): void => {
    if (typeof node === 'boolean') return
    if (!isMap(node)) {
      problems.add(at, 'must be a schema: a map of keywords such as {type: string}, or true or false')
      return
    }
    if (nodes.set(node, at).size > MAX_SUBSCHEMAS)
      throw new ValuesError(`has more than the limit of ${MAX_SUBSCHEMAS} parts`)
    checkKeywords(node, at, declared, problems)
    for (const { path, value } of subschemasOf(node)) visit(value, [...at, ...path])
  }
  visit(root, field)
  if (problems.errors.length === known) checkReferences(root, nodes, problems)
  if (problems.errors.length > known) return undefined
  try {
    return compileValidator(expandSchema(root, declared) as ValueMap)
  } catch (error) {
    throw new ValuesError(`is not a valid JSON Schema: ${(error as Error).message}`)
  }
}

function hasUnit(value: Value | undefined): boolean {
  return typeof value === 'string' && Number.isNaN(Number(value)) && Quantity.parse(value) !== undefined
}

function checkKeywords(node: ValueMap, field: Path, declared: Expansion, problems: Problems): void {
  const quantities = BOUNDS.filter((keyword) => hasUnit(node[keyword]))
  for (const keyword of quantities) {
    const example = `quantity(self).compareTo(quantity('${node[keyword] as string}')) ${/max/i.test(keyword) ? '<' : '>'}${keyword.startsWith('m') ? '=' : ''} 0`
    problems.add(
      [...field, keyword],
      `must be a number; to compare quantities, use "rule" in place of "schema": ${example}`,
    )
  }
  const others = Object.entries(node).filter(([keyword]) => !quantities.includes(keyword))
  checkShape(KEYWORDS, Object.fromEntries(others), field, problems)
  for (const keyword of Object.keys(node)) {
    if (Object.hasOwn(KEYWORDS.properties, keyword)) continue
    const near = nearest(keyword, Object.keys(KEYWORDS.properties))
    const advice =
      keyword === 'format'
        ? 'use "pattern"'
        : near
          ? `did you mean "${near}"?`
          : 'a value\'s keys go under "properties"'
    problems.add([...field, keyword], `unknown keyword ${quote(keyword)}; ${advice}`)
  }
  if (node.type === null || (Array.isArray(node.type) && node.type.includes(null))) {
    problems.add([...field, 'type'], 'write the type "null" in quotes')
  } else if (node.type !== undefined) {
    checkShape(Array.isArray(node.type) ? TYPES : TYPES.items, node.type, [...field, 'type'], problems)
  }
  const patterns: [Path, Value | undefined][] = [[['pattern'], node.pattern]]
  if (isMap(node.patternProperties)) {
    for (const source of Object.keys(node.patternProperties)) patterns.push([['patternProperties', source], source])
  }
  for (const [path, source] of patterns) {
    if (typeof source !== 'string') continue
    problems.read([...field, ...path], source, () => {
      checkRegex(source, declared)
    })
  }
}

/** A reference must lead to a part of this schema, and not back to itself before it has gone deeper into the value. */
function checkReferences(root: ValueMap, nodes: ReadonlyMap<Value, Path>, problems: Problems): void {
  const targets = new Map<Value, Value>()
  for (const [node, field] of nodes) {
    const reference = getAt(node, ['$ref'])
    if (typeof reference !== 'string') continue
    const isLocal = reference === '#' || reference.startsWith('#/')
    const target = isLocal ? getAt(root, pathOfPointer(root, reference)) : undefined
    if (target !== undefined && (nodes.has(target) || typeof target === 'boolean')) targets.set(node, target)
    else problems.add([...field, '$ref'], 'must point at a part of this schema, such as #/definitions/port')
  }
  const done = new Map<Value, boolean>()
  const loops = (node: Value | undefined): boolean => {
    if (!isMap(node)) return false
    if (done.has(node)) return !done.get(node)
    done.set(node, false)
    const inPlace = subschemasOf(node).filter(({ path }) => SAME_VALUE_KEYWORDS.includes(path[0] as string))
    if (loops(targets.get(node)) || inPlace.some(({ value }) => loops(value))) return true
    done.set(node, true)
    return false
  }
  const looping = [...targets.keys()].find(loops)
  if (looping) problems.add([...(nodes.get(looping) ?? []), '$ref'], 'leads into a loop that never ends')
}

/** Variables expand in what a value is compared with, never in keywords or references. */
function expandSchema(schema: Value, expansion: Expansion): Value {
  if (!isMap(schema)) return schema
  const node = mapSubschemas(schema, (subschema) => expandSchema(subschema, expansion))
  for (const keyword of ['const', 'enum', 'required']) {
    if (node[keyword] !== undefined) node[keyword] = expansion.value(node[keyword])
  }
  if (typeof node.pattern === 'string') node.pattern = expandRegex(node.pattern, expansion)
  if (isMap(node.properties)) node.properties = renamed(node.properties, (key) => expansion.text(key))
  if (isMap(node.patternProperties)) {
    node.patternProperties = renamed(node.patternProperties, (key) => expandRegex(key, expansion))
  }
  if (isMap(node.dependencies)) {
    const entries = Object.entries(node.dependencies)
    const expanded = entries.map(
      ([key, needs]) => [key, Array.isArray(needs) ? expansion.value(needs) : needs] as const,
    )
    node.dependencies = renamed(Object.fromEntries(expanded), (key) => expansion.text(key))
  }
  delete node.$id
  delete node.$schema
  return node
}

/** When two keys become one, both their schemas hold. */
function renamed(schemas: ValueMap, rename: (key: string) => string): ValueMap {
  const asSchema = (value: Value): Value => (Array.isArray(value) ? { required: value } : value)
  const result = new Map<string, Value>()
  for (const [key, schema] of Object.entries(schemas)) {
    const name = rename(key)
    const other = result.get(name)
    result.set(name, other === undefined ? schema : { allOf: [asSchema(other), asSchema(schema)] })
  }
  return Object.fromEntries(result)
}
