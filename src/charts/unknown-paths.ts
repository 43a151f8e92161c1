// Holds a policy's paths against a chart, since a misspelt lock protects nothing. It does no I/O.
import { levenshtein } from '../base/libraries.ts'
import { nearest } from '../base/nearest.ts'
import { patternsOf, readValidationRule } from '../policy/expression-rule.ts'
import type { ValuesPolicySpec } from '../policy/kinds.ts'
import { Problems } from '../policy/problems.ts'
import { Expansion } from '../policy/variables.ts'
import { listAt } from '../values/fields.ts'
import { ANY_DEPTH, ANY_ITEM, ANY_KEY, formatPath, isConcrete, parsePattern, type Pattern } from '../values/pattern.ts'
import { getAt, leavesOf, startsWith, type Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import { keysUnder, schemasAt, schemasBelow, schemasOfOtherKeys, type SchemaNode } from './schema-keys.ts'
import type { ChartShape } from './shape.ts'

interface NamedPath {
  pattern: Pattern
  /** Where the policy's `spec` names it. */
  field: Path
}

export interface UnknownPath extends NamedPath {
  message: string
}

/** Each wrong key is named once for each kind of rule. `chart` is what messages call the chart. */
export function unknownPaths(spec: ValuesPolicySpec, shape: ChartShape, chart: string): UnknownPath[] {
  const found = new Map<string, UnknownPath>()
  for (const { pattern, field } of pathsIn(spec)) {
    const fault = faultOf(pattern, shape, chart)
    if (fault === undefined) continue
    const verb = String(field[0])
    const message = `${verb} names ${formatPath(pattern)}, but ${fault}`
    if (!found.has(verb + fault)) found.set(verb + fault, { pattern, field, message })
  }
  return [...found.values()]
}

function pathsIn(spec: ValuesPolicySpec): NamedPath[] {
  const trees = (rules: Pick<ValuesPolicySpec, 'defaults' | 'enforce'>, above: Pattern, at: Path): NamedPath[] =>
    (['defaults', 'enforce'] as const).flatMap((verb) =>
      leavesOf((rules[verb] ?? {}) as ValueMap).map(({ path }) => ({
        pattern: [...above, ...path],
        field: [...at, verb, ...path],
      })),
    )
  const listed = (verb: string, paths: readonly (string | undefined)[] | undefined): NamedPath[] =>
    (paths ?? []).flatMap((path, i) => (path === undefined ? [] : { pattern: parsePattern(path), field: [verb, i] }))
  return [
    ...trees(spec, [], []),
    ...(['lock', 'allowOnly', 'atomic', 'immutable', 'secretOnly'] as const).flatMap((verb) => listed(verb, spec[verb])),
    ...(['validate', 'ensure'] as const).flatMap((verb) =>
      listed(
        verb,
        spec[verb]?.map(({ path }) => path),
      ),
    ),
    ...(spec.validate ?? []).flatMap(({ path, schema }, i) =>
      pathsInSchema(schemasAt((schema ?? {}) as Value, []), path === undefined ? [] : parsePattern(path), new Set()).map(
        ({ pattern, field }) => ({ pattern, field: ['validate', i, 'schema', ...field] }),
      ),
    ),
    ...(spec.validate ?? []).flatMap((entry, i) =>
      pathsInRule(entry, spec).map((pattern) => ({ pattern, field: ['validate', i, 'rule'] })),
    ),
    ...(spec.each ?? []).flatMap((rule, i) => trees(rule, parsePattern(rule.path), ['each', i])),
  ]
}

function pathsInRule(entry: NonNullable<ValuesPolicySpec['validate']>[number], { vars }: ValuesPolicySpec): Pattern[] {
  if (entry.rule === undefined) return []
  const declared = new Expansion(Object.keys(vars ?? {}))
  const rule = readValidationRule(entry, [], declared, new Problems())?.(new Expansion([]))
  const named = new Map((rule ? patternsOf(rule) : []).map((pattern) => [formatPath(pattern), pattern]))
  // The entry's own path is checked already.
  named.delete(formatPath(rule?.path ?? []))
  return [...named.values()]
}

/** A schema that refers to itself is followed once. */
function pathsInSchema(nodes: readonly SchemaNode[], above: Pattern, seen: Set<Value>): NamedPath[] {
  return nodes.flatMap((node) => {
    if (seen.has(node.schema)) return []
    seen.add(node.schema)
    return [
      ...keysUnder(node, 'properties').flatMap((key) => [
        { pattern: [...above, key], field: [...node.at, 'properties', key] },
        ...pathsInSchema(schemasBelow(node, 'properties', key), [...above, key], seen),
      ]),
      ...listAt(node.schema, 'required').flatMap((key, i) =>
        typeof key === 'string' ? { pattern: [...above, key], field: [...node.at, 'required', i] } : [],
      ),
      ...pathsInSchema(schemasOfOtherKeys(node), [...above, ANY_KEY], seen),
      ...pathsInSchema(schemasBelow(node, 'items'), [...above, ANY_ITEM], seen),
    ]
  })
}

/**
 * A key that nothing in the chart names is wrong where the chart lists every key that it takes. Elsewhere any key may
 * be valid, and only a near miss of a known one is flagged.
 */
function faultOf(pattern: Pattern, shape: ChartShape, chart: string): string | undefined {
  let schemas: SchemaNode[] = []
  for (const [depth, key] of pattern.entries()) {
    if (key === ANY_DEPTH || key === 'global') {
      // Helm hands `global` to every chart, whether or not it declares one.
      if (key === ANY_DEPTH || depth > 0 || !isMap(shape.values.global)) return undefined
    }
    const above = pattern.slice(0, depth)
    const path = isConcrete(above) ? above : undefined
    for (const { at, schema } of shape.schemas) {
      if (path && at.length === depth && startsWith(path, at)) schemas.push(...schemasAt(schema, []))
    }
    const others = schemas.flatMap(schemasOfOtherKeys)
    if (typeof key !== 'string' || key.includes('{')) {
      schemas = key === ANY_ITEM || typeof key === 'number' ? schemas.flatMap((one) => schemasBelow(one, 'items')) : others
      continue
    }
    const held = path && getAt(shape.values, path)
    const reads = path ? shape.reads.filter((read) => startsWith(read.path, path)) : []
    const known = [
      ...(isMap(held) ? Object.keys(held) : []),
      ...schemas.flatMap((one) => keysUnder(one, 'properties')),
      ...reads.flatMap((read) => (read.path.length > depth ? String(read.path[depth]) : [])),
    ]
    if (known.includes(key) || others.length > 0) {
      const named = schemas.flatMap((one) => schemasBelow(one, 'properties', key))
      schemas = named.length > 0 ? named : others
      continue
    }
    // Charts write an empty string for "not set", whatever the type.
    if (held !== undefined && typeof held !== 'object' && held !== '' && known.length === 0)
      return `in the chart ${chart}, ${formatPath(above)} is not a map`
    const isReadWhole = path && shape.reads.some((read) => read.whole && startsWith(path, read.path))
    const isListed = isMap(held) && Object.keys(held).length > 0 && !isReadWhole && !(depth === 0 && shape.undeclared)
    const isClosed = isListed || (known.length > 0 && schemas.some(({ schema }) => schema.additionalProperties === false))
    const meant = isClosed ? nearest(key, known) : known.find((other) => isSlipFor(key, other))
    if (meant === undefined && !isClosed) return undefined
    const advice = meant === undefined ? '' : `; did you mean ${formatPath([...above, meant])}?`
    return `the chart ${chart} has no ${formatPath([...above, key])}${advice}`
  }
  return undefined
}

/** Short keys, and numbered ones, differ by a letter on purpose. */
function isSlipFor(typed: string, known: string): boolean {
  const allowed = /\d/.test(typed) || typed.length < 5 ? 0 : typed.length < 8 ? 1 : 2
  return levenshtein().distance(typed.toLowerCase(), known.toLowerCase()) <= allowed
}
