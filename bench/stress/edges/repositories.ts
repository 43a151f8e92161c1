// The limits on what a repository's generators and variables may produce.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { reviewPaths } from '../../../src/check/review-paths.ts'
import { SubstitutionError } from '../../../src/repo/flux/string-operations.ts'
import { substitute } from '../../../src/repo/flux/substitute.ts'
import type { Value, ValueMap } from '../../../src/values/value.ts'
import { application } from '../objects.ts'
import { refusalBy, times, type Edge } from './edge.ts'

const checked =
  (make: (size: number) => ValueMap): Edge['attempt'] =>
  async (size, folder) => {
    mkdirSync(join(folder, '.git'))
    writeFileSync(join(folder, 'set.yaml'), JSON.stringify(make(size)))
    return (await reviewPaths([folder], {})).diagnostics.errors[0]?.reason
  }

const list = (key: string, count: number): Value => ({
  list: { elements: times(count, (i) => ({ [key]: String(i) })) },
})

function applicationSet(generator: Value, valuesObject: ValueMap = {}): ValueMap {
  const template = { metadata: { name: 'web-{{a}}' }, spec: application([{ valuesObject }]).spec ?? null }
  const metadata = { name: 'set', namespace: 'argocd' }
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata,
    spec: { generators: [generator], template },
  }
}

const substituted =
  (text: (size: number) => string, value: (size: number) => string): Edge['attempt'] =>
  (size) =>
    refusalBy(SubstitutionError, () => substitute(text(size), () => value(size)))

export const REPOSITORY_EDGES: Edge[] = [
  { name: 'Generators: objects', sizes: [5000, 5001], attempt: checked((n) => applicationSet(list('a', n))) },
  {
    name: 'Generators: both sides of a matrix',
    sizes: [155, 5000],
    attempt: checked((n) =>
      applicationSet({ matrix: { generators: [list('a', n), list('b', n)] }, selector: { matchLabels: { b: '0' } } }),
    ),
  },
  {
    name: 'Generators: objects of a million characters',
    sizes: [33, 34],
    attempt: checked((n) => applicationSet(list('a', n), { a: `{{a}}${'a'.repeat(1e6)}` })),
  },
  {
    name: 'Generators: objects of 90,000 empty maps',
    sizes: [22, 1000],
    attempt: checked((n) => applicationSet(list('a', n), { a: times(90_000, () => ({})) })),
  },
  {
    name: 'Variables: uses of 100,000 characters',
    sizes: [41, 100_000],
    attempt: substituted(
      (n) => '${A}'.repeat(n),
      () => 'a'.repeat(100_000),
    ),
  },
  {
    name: 'Variables: replacements inside one another',
    sizes: [5, 15],
    attempt: substituted(
      (n) => `${'${A//a/'.repeat(n)}\${A}${'}'.repeat(n)}`,
      () => 'a'.repeat(10),
    ),
  },
  {
    name: 'Variables: characters under a pattern',
    sizes: [4_000_000, 4_200_000],
    attempt: substituted(
      () => '${A##*b}',
      (n) => 'a'.repeat(n),
    ),
  },
]
