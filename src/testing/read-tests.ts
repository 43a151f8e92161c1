import { once } from '../base/once.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { STDIN } from '../io/read-file.ts'
import { API_VERSION, isPolicyKind, TEST_KIND } from '../policy/kinds.ts'
import type { Parsed } from '../policy/parse.ts'
import { describeError, Problems } from '../policy/problems.ts'
import { checkShape } from '../policy/shape.ts'
import type { Document } from '../repo/documents.ts'
import { objectOf } from '../repo/manifests.ts'
import { documentsAt, readPolicyFiles, refuseRepeatedKeys } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { textAt } from '../values/fields.ts'
import { parsePattern } from '../values/pattern.ts'
import { getAt } from '../values/tree.ts'
import { TEST_SCHEMA, type TestSpec } from './schema.ts'

export interface Test {
  name: string
  spec: TestSpec
  document: Document
  /** Present when its file holds policies too. Throws an InputError when those cannot be read. */
  policiesBeside?: (() => Parsed[]) | undefined
}

const TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d))?$/

/** The valid tests at a path. Anything else in our API group with `cases` counts, so a misspelt kind is refused. */
export function readTests(path: string, diagnostics: Diagnostics, stdin?: string): Test[] {
  const errorsBefore = diagnostics.errors.length
  const all = documentsAt(path, diagnostics, stdin)
  const policiesIn = new Map(
    all
      .filter(({ value }) => isPolicyKind(textAt(value, 'kind')))
      .map(({ file }) => [file, once(() => readPolicyFiles([path === STDIN ? path : file], stdin).parsed)]),
  )
  const documents = all.filter(
    ({ value }) =>
      value.kind === TEST_KIND || (value.apiVersion === API_VERSION && getAt(value, ['spec', 'cases']) !== undefined),
  )
  if (documents.length === 0 && diagnostics.errors.length === errorsBefore) {
    diagnostics.error(`holds no ${TEST_KIND}`, { file: path })
  }
  return documents.flatMap((document) => {
    const { name } = objectOf(document).metadata
    const { errors } = problemsOf(document)
    refuseRepeatedKeys(document, diagnostics)
    for (const error of errors) {
      diagnostics.error(`${TEST_KIND}/${name}: ${describeError(error)}`, positionOf(document, error.field))
    }
    if (errors.length > 0) return []
    return { name, spec: document.value.spec as TestSpec, document, policiesBeside: policiesIn.get(document.file) }
  })
}

function problemsOf({ value }: Document): Problems {
  const problems = new Problems()
  checkShape(TEST_SCHEMA, value, [], problems)
  if (problems.errors.length > 0) return problems
  for (const [i, { now, expect }] of (value.spec as TestSpec).cases.entries()) {
    problems.readEach(['spec', 'cases', i, 'expect', 'absent'], expect.absent, parsePattern)
    if (now !== undefined && (!TIME.test(now) || Number.isNaN(Date.parse(now)))) {
      problems.add(['spec', 'cases', i, 'now'], 'must be a time such as 2027-03-01T00:00:00Z')
    }
  }
  return problems
}
