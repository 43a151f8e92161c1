import { parse } from 'yaml'
import { API_VERSION } from '../../src/policy/kinds.ts'
import { describeError, parseResource } from '../../src/policy/parse.ts'

/** `spec` is YAML or an object. */
export function objectOf(kind, spec, name = 'p') {
  return { apiVersion: API_VERSION, kind, metadata: { name }, spec: typeof spec === 'string' ? parse(spec) : spec }
}

export function errorsOf(spec, kind = 'ValuesPolicy') {
  const parsed = parseResource(objectOf(kind, spec))
  return parsed.ok ? [] : parsed.errors.map(describeError)
}

export function parsed(kind, spec, name = 'p') {
  const result = parseResource(objectOf(kind, spec, name))
  if (!result.ok) throw new Error(result.errors.map(describeError).join('\n'))
  return result
}

export function rulesOf(spec, variables = {}) {
  return parsed('ValuesPolicy', spec).resource.rules(new Map(Object.entries(variables)))
}
