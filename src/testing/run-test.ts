import { dirname, isAbsolute, join } from 'node:path'
import { ADAPTERS } from '../adapters/list.ts'
import { sampleNamespaceOf, sampleObjects } from '../adapters/registry.ts'
import { BaseTree } from '../check/base-tree.ts'
import { ChartShelf } from '../check/charts/chart-shelf.ts'
import { reviewWithCharts, type ChartReview } from '../check/charts/review-charts.ts'
import type { InputOptions } from '../check/input-options.ts'
import { isRelease } from '../check/review-manifests.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { formatPosition, InputError, type Position } from '../io/input-error.ts'
import { stdinAmong } from '../io/read-file.ts'
import { refOf } from '../kube/object.ts'
import { refKey } from '../kube/reference.ts'
import { isPolicyKind } from '../policy/kinds.ts'
import type { Parsed } from '../policy/parse.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { withAction } from '../policy/with-action.ts'
import { loadInputs } from '../repo/inputs.ts'
import { manifestOf, type Manifest } from '../repo/manifests.ts'
import { bundledProfiles, parseOurs, readPolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { Repositories } from '../repo/repositories.ts'
import { merge, type Path } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { differencesFrom } from './expectations.ts'
import type { Test } from './read-tests.ts'
import type { TestCase, TestRelease } from './schema.ts'

export interface CaseResult {
  /** The test's name. */
  group: string
  name: string
  position: Position
  failures: string[]
}

/** Throws an InputError when the test's policies cannot be read. */
export async function runTest(
  test: Test,
  options: InputOptions,
  diagnostics: Diagnostics,
  shelf?: ChartShelf,
): Promise<CaseResult[]> {
  const { action } = test.spec
  const parsed = (await policiesOf(test, options)).map((one) => (action ? withAction(one, action) : one))
  const results: CaseResult[] = []
  for (const [i, testCase] of test.spec.cases.entries()) {
    const own = new Diagnostics()
    const at = ['spec', 'cases', i]
    const differences = await runCase({ test, testCase, at, parsed, diagnostics: own, shelf }, options)
    for (const { reason, position } of own.errors) diagnostics.error(reason, position)
    for (const { skipped, reason, position } of own.all)
      if (skipped === 'chart') diagnostics.skip(skipped, reason, position)
    const errors = own.errors.map(({ reason, position }) =>
      position ? `${formatPosition(position)}: ${reason}` : reason,
    )
    const failures = errors.length > 0 ? errors : differences
    results.push({ group: test.name, name: testCase.name, position: positionOf(test.document, at), failures })
  }
  return results
}

async function policiesOf(test: Test, options: InputOptions): Promise<Parsed[]> {
  const named = [...besideTest(test, test.spec.policies), ...(options.policies ?? [])]
  if (named.length > 0) return readPolicyFiles(named, await stdinAmong(options.policies)).parsed
  if (test.policiesBeside) return test.policiesBeside()
  throw new InputError('name the policies to test in spec.policies, or with -p', positionOf(test.document))
}

interface Run {
  test: Test
  testCase: TestCase
  at: Path
  parsed: readonly Parsed[]
  diagnostics: Diagnostics
  shelf: ChartShelf | undefined
}

function besideTest({ document }: Test, paths: readonly string[] = []): string[] {
  return paths.map((path) => (isAbsolute(path) ? path : join(dirname(document.file), path)))
}

async function runCase(run: Run, options: InputOptions): Promise<string[]> {
  const { testCase, at, parsed, diagnostics, shelf } = run
  const repositories = new Repositories(options.repo)
  const manifests = await manifestsOf(run, repositories, options)
  const extra = manifests
    .filter(({ object }) => isPolicyKind(object.kind))
    .map((manifest) => parseOurs(manifest.object, (field) => manifest.locate({ field }), diagnostics))
  const policies = new PolicySet([...parsed, ...extra], bundledProfiles)
  const now = testCase.now === undefined ? Date.now() : Date.parse(testCase.now)
  const review = { diagnostics, repositories, policies, now, shelf }

  let base: BaseTree | undefined
  let deployed: ChartReview | undefined
  if (testCase.before) {
    const before = { ...run, testCase: { ...testCase, ...testCase.before }, at: [...at, 'before'] }
    const old = await manifestsOf(before, repositories, options)
    deployed = await reviewWithCharts(old, { ...review, purpose: 'store' })
    base = new BaseTree(old, deployed.stored, review)
  }
  const { releases } = await reviewWithCharts(manifests, { ...review, base, deployed })
  return differencesFrom(testCase.expect, releases)
}

async function manifestsOf(
  { test, testCase, at, diagnostics }: Run,
  repositories: Repositories,
  options: InputOptions,
): Promise<Manifest[]> {
  const release = merge((test.spec.release ?? {}) as ValueMap, (testCase.release ?? {}) as ValueMap) as TestRelease
  const namespace = release.namespace ?? sampleNamespaceOf(release.kind) ?? options.namespace
  const inline = (value: unknown, field: Path): Manifest => ({
    ...manifestOf({ ...test.document, value: value as ValueMap }, [], namespace),
    locate: (spot) => positionOf(test.document, [...field, ...(spot?.field ?? [])]),
  })
  const files = await loadInputs(besideTest(test, testCase.files), { diagnostics, repositories, namespace })
  const given = [
    ...(test.spec.objects ?? []).map((object, i) => inline(object, ['spec', 'objects', i])),
    ...files.manifests,
    ...(testCase.objects ?? []).map((object, i) => inline(object, [...at, 'objects', i])),
  ]
  const wantsSample = testCase.values !== undefined || testCase.release !== undefined || !given.some(isRelease)
  const samples = wantsSample ? sampleOf({ ...release, namespace }, (testCase.values ?? {}) as ValueMap) : []
  // Of two objects with one name the later counts, and those that only come with the sample's own kind yield.
  const made = samples.map((object) => inline(object, at))
  const all = [...made.slice(0, -1), ...given, ...made.slice(-1)]
  return [...new Map(all.map((manifest) => [refKey(refOf(manifest.object)), manifest])).values()]
}

function sampleOf(release: TestRelease, values: ValueMap): ValueMap[] {
  const { kind = ADAPTERS[0].resources[0].kind, chart = 'app', name = chart, namespace = 'default', version } = release
  return sampleObjects(name, { kind, namespace, chart, version, values, spec: (release.spec ?? {}) as ValueMap })
}
