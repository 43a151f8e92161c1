// Each target makes one input and returns a check of it, which throws when a parser crashes or breaks its promise.
import assert from 'node:assert/strict'
import { formatImage, parseImage } from '../src/images/reference.ts'
import { Quantity } from '../src/policy/cel/quantity.ts'
import { applySplices, rewriteText } from '../src/values/edit-text.ts'
import { limitProblem } from '../src/values/limits.ts'
import { lineOf } from '../src/values/locate.ts'
import { covers, findAll, formatPath, parsePattern } from '../src/values/pattern.ts'
import { readValues } from '../src/values/read.ts'
import { applySet } from '../src/values/set.ts'
import { getAt, leavesOf } from '../src/values/tree.ts'
import { canonicalJson, isEqual, ValuesError, type Value, type ValueMap } from '../src/values/value.ts'
import type { Random } from '../test/generate/random.ts'
import { changed, SET_PIECES, someSetArgument, someSetPath, someValues } from '../test/generate/values.ts'
import { anyYaml, YAML_PIECES } from '../test/generate/yaml.ts'
import { archives } from './fuzz-archives.ts'
import { helmRecords } from './fuzz-helm-records.ts'
import { record } from './fuzz-record.ts'
import { trees } from './fuzz-trees.ts'

export type Target = (random: Random) => { input: Value; check: () => void | Promise<void> }

const PATH_PIECES = [...SET_PIECES, '*', '**', '[*]', '.*', '.**', '\\.', '\n', '😀']
const IMAGE_PIECES = [
  'a',
  'B',
  '0',
  '.',
  '/',
  ':',
  '@',
  '-',
  '_',
  '__',
  '[::1]',
  ':5000',
  'localhost',
  'library/',
  ' ',
  '\n',
]
const IMAGES = ['busybox', 'index.docker.io/a/b:1.2', 'Example.com:5000/a/b_c', `a.io/b:v1@sha256:${'0f'.repeat(32)}`]
const QUANTITY_PIECES = [
  '0',
  '1',
  '9',
  '999999999',
  '.',
  '-',
  '+',
  'e',
  'E',
  'i',
  'Ki',
  'Ei',
  'n',
  'm',
  'k',
  ' ',
  '\n',
  '٣',
]
const QUANTITIES = ['1', '1.5Gi', '-100m', '12e3', '.5E', '0.1n', '9223372036854775807', '1e-1000']
const SUFFIXES: Record<string, number> = {
  n: 1e-9,
  u: 1e-6,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  P: 1e15,
  E: 1e18,
}

/** A ValuesError is a clean refusal; any other error is a crash. */
function unlessRefused<T>(attempt: () => T): T | undefined {
  try {
    return attempt()
  } catch (error) {
    if (error instanceof ValuesError) return undefined
    throw error
  }
}

/** Now and then, one stretch of the text many times over, which shows up work that is not linear. */
function stretched(random: Random, text: string, pieces: readonly string[]): string {
  if (!random.oneIn(2000)) return text
  const at = random.below(text.length + 1)
  return text.slice(0, at) + random.soup(pieces, 3).repeat(50_000) + text.slice(at)
}

const paths: Target = (random) => {
  const text = stretched(random, random.damage(someSetPath(random), PATH_PIECES), PATH_PIECES)
  const values = someValues(random, 4)
  const check = (): void => {
    const pattern = unlessRefused(() => parsePattern(text))
    if (!pattern) return
    assert.deepEqual(parsePattern(formatPath(pattern)), pattern)
    for (const { path, value } of findAll(values, pattern)) {
      assert.ok(covers(pattern, path) && getAt(values, path) === value)
    }
  }
  return { input: { text, values }, check }
}

const set: Target = (random) => {
  const argument = stretched(random, someSetArgument(random), SET_PIECES)
  const mode = random.pick(['typed', 'string', 'literal'] as const)
  const before = someValues(random, 3)
  const check = (): void => {
    const after = JSON.parse(canonicalJson(before)) as ValueMap
    const assigned = unlessRefused(() => applySet(after, argument, mode))
    if (!assigned) return
    assert.notEqual(getAt(after, assigned.at(-1) ?? []), undefined)
    const named = new Set(assigned.map(([key]) => key))
    for (const key of Object.keys(after)) assert.ok(named.has(key) || isEqual(after[key], getAt(before, [key])))
  }
  return { input: { argument, mode, before }, check }
}

const read: Target = (random) => {
  const text = stretched(random, anyYaml(random), YAML_PIECES)
  const check = (): void => {
    const { values, problem } = readValues(text, { cache: false })
    const lines = text.split('\n').length + 1
    const found = problem ? [problem.line ?? 1] : leavesOf(values).map(({ path }) => lineOf(text, path) ?? 0)
    assert.ok(found.every((line) => line >= 1 && line <= lines))
    assert.equal(limitProblem(values), undefined)
  }
  return { input: text, check }
}

const edits: Target = (random) => {
  const text = stretched(random, anyYaml(random), YAML_PIECES)
  const { values, problem } = readValues(text)
  const wanted = changed(random, values)
  const check = (): void => {
    // Only a stretched text can pass a limit on the way.
    const rewrite = (): ReturnType<typeof rewriteText> => rewriteText(text, wanted)
    const result = problem || text.length > 50_000 ? unlessRefused(rewrite) : rewrite()
    if (!result) return
    assert.deepEqual(readValues(result.text, { cache: false }), { values: wanted })
    assert.equal(applySplices(result.text, result.undo), text)
    assert.equal(rewriteText(result.text, wanted).text, result.text)
    assert.equal(rewriteText(text, JSON.parse(canonicalJson(wanted)) as ValueMap).text, result.text)
  }
  return { input: { text, wanted }, check }
}

const images: Target = (random) => {
  const text = stretched(random, random.damage(random.pick(IMAGES), IMAGE_PIECES), IMAGE_PIECES)
  const check = (): void => {
    const image = parseImage(text)
    if (image) assert.deepEqual(parseImage(formatImage(image)), image)
  }
  return { input: text, check }
}

/** The same amount by floating point, with no rounding and no cap. */
function roughly(quantity: string): number {
  const [, number = '', suffix = '', binary] = /^(.*?)(?:([a-zA-Z])(i)?)?$/.exec(quantity) ?? []
  return Number(number) * (binary ? 1024 ** ('KMGTPE'.indexOf(suffix) + 1) : (SUFFIXES[suffix] ?? 1))
}

const quantities: Target = (random) => {
  const text = stretched(random, random.damage(random.pick(QUANTITIES), QUANTITY_PIECES), QUANTITY_PIECES)
  const check = (): void => {
    const quantity = Quantity.parse(text)
    if (!quantity) return
    const expected = text.endsWith('i') ? Math.max(-(2 ** 63), Math.min(2 ** 63, roughly(text))) : roughly(text)
    const actual = quantity.toFloat()
    if (Math.abs(expected) < 1e300) assert.ok(Math.abs(actual - expected) <= 1.01e-9 + Math.abs(expected) * 1e-12)
    assert.equal(quantity.plus(1n, 1n).compareTo(quantity), 1)
    const integer = quantity.toInteger()
    if (integer !== undefined) assert.equal(Quantity.parse(integer)?.compareTo(quantity), 0)
  }
  return { input: text, check }
}

export const TARGETS: Record<string, Target> = {
  paths,
  set,
  read,
  edits,
  images,
  record,
  archives,
  'helm-records': helmRecords,
  quantities,
  trees,
}
