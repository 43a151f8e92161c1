// Compares a review with what a test case expects, and words each difference.
import { isGoverned } from '../check/results.ts'
import type { ReviewedRelease } from '../check/review-manifests.ts'
import type { Finding } from '../engine/index.ts'
import { findAll, formatPath, parsePattern } from '../values/pattern.ts'
import { readValues } from '../values/read.ts'
import { childOf, type Path } from '../values/tree.ts'
import { isEqual, isMap, type Value, type ValueMap } from '../values/value.ts'
import type { TestCase } from './schema.ts'

type Expected = TestCase['expect']

/** Empty when the case passes. */
export function differencesFrom(expected: Expected, releases: readonly ReviewedRelease[]): string[] {
  const [release] = releases
  if (!release) return ['the case has no release']
  const findings = releases.flatMap(({ report }) => report.findings)
  const verdict = verdictDifferences(
    expected,
    findings,
    releases.every(({ report }) => report.allowed),
  )
  const needsOne = expected.values ?? expected.absent ?? expected.spec
  const content =
    needsOne && releases.length > 1
      ? [`values, absent and spec need one release, and the case has ${releases.length}`]
      : contentDifferences(expected, release)
  const differences = [...verdict, ...(verdict.length > 0 ? findings.map(describeFinding) : []), ...content]
  const unmatched = !releases.some(isGoverned)
  return differences.length > 0 && unmatched ? [...differences, 'no policy or mirror matches the release'] : differences
}

function verdictDifferences(expected: Expected, findings: readonly Finding[], allowed: boolean): string[] {
  const word = (admitted: boolean): string => (admitted ? 'admitted' : 'denied')
  const differences =
    allowed === expected.allowed ? [] : [`expected ${word(expected.allowed)}, but it is ${word(allowed)}`]
  if (expected.findings?.length === 0 && findings.length > 0) differences.push('expected no findings')
  for (const wanted of expected.findings ?? []) {
    const { message = '', ...fields } = wanted
    const fits = (finding: Finding): boolean =>
      finding.message.includes(message) &&
      Object.entries(fields).every(([field, value]) => finding[field as keyof Finding] === value)
    if (!findings.some(fits)) differences.push(`expected a finding ${JSON.stringify(wanted)}`)
  }
  return differences
}

function describeFinding({ rule, severity, policy, path, source, object, message }: Finding): string {
  return `  found ${JSON.stringify({ rule, severity, policy, path, source, object })}: ${message}`
}

function contentDifferences(expected: Expected, { report, objects }: ReviewedRelease): string[] {
  const values = report.values()
  const present = (expected.absent ?? []).flatMap((path) => findAll(values, parsePattern(path)))
  const specs = objects.map(({ spec }) => compare((expected.spec ?? {}) as ValueMap, spec, ['spec']))
  return [
    ...compare((expected.values ?? {}) as ValueMap, values, ['values']),
    ...present.flatMap(({ path, value }) => difference(['values', ...path], undefined, value)),
    // Each object of a release has a spec, and any may hold it.
    ...(specs.sort((a, b) => a.length - b.length)[0] ?? []),
  ]
}

/** Maps may have more keys than are expected. In a spec, a text field such as valuesContent is read where a map is. */
function compare(expected: Value, actual: Value | undefined, path: Path): string[] {
  if (!isMap(expected)) return isEqual(expected, actual) ? [] : difference(path, expected, actual)
  const map = typeof actual === 'string' && path[0] === 'spec' ? readValues(actual).values : actual
  if (Object.keys(expected).length === 0 && path.length > 1 && !isMap(map)) return difference(path, expected, actual)
  return Object.entries(expected).flatMap(([key, value]) => compare(value, childOf(map, key), [...path, key]))
}

function difference(path: Path, expected: Value | undefined, actual: Value | undefined): string[] {
  const show = (value: Value | undefined): string => (value === undefined ? '(absent)' : JSON.stringify(value))
  return [formatPath(path), `  expected: ${show(expected)}`, `  actual:   ${show(actual)}`]
}
