// Puts generated expressions to a real API server and to us. One admission policy holds them all and only warns, so
// one request gives a batch of results. What docs/expressions.md lists as different is not generated.
import fc from 'fast-check'
import t from 'tap'
import { compileExpression } from '../../src/policy/cel/expression.ts'
import { Quantity } from '../../src/policy/cel/quantity.ts'
import { ControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { succeeded } from '../support/process.ts'

const SEED = 16
/** The API server sends 4,096 characters of warnings, and cuts each to 256. */
const BATCH = 15
const pick = (...items) => fc.constantFrom(...items)
/** A template whose holes are arbitraries. */
const text = (parts, ...holes) => fc.tuple(...holes).map((filled) => String.raw(parts, ...filled))

const DATA = {
  ...{ zero: 0, one: 1, minus: -7, big: 2 ** 52, half: 0.5, yes: true, no: false, none: null },
  ...{ empty: '', word: 'Ab-é', digits: '12', dotted: 'a.b.a', letter: 'a' },
  ...{ nothing: [], numbers: [1, 2, 3], words: ['a', 'b'], mixed: [1, 'a', null, { a: 1 }] },
  ...{ map: { a: 1, b: null }, deep: { a: { a: 'a' }, constructor: true } },
}
const field = (...names) => pick(...names.map((name) => `object.spec.${name}`))
const leaf = fc.oneof(field(...Object.keys(DATA), 'absent'), pick('dyn(1)', 'dyn(1.0)', "dyn('a')", 'dyn([1, 2, 3])'))
const word = field('empty', 'word', 'digits', 'dotted', 'letter')
const number = field('zero', 'one', 'minus', 'big', 'half')
const container = field('nothing', 'numbers', 'words', 'mixed', 'map', 'deep')
const map = field('map', 'deep', 'deep.a')
const key = pick('a', 'b', 'c', 'constructor')

const { condition } = fc.letrec((tie) => {
  const [value, condition] = [tie('value'), tie('condition')]
  const computed = fc.oneof(
    text`${number} ${pick('+', '-', '*', '/', '%')} ${number}`,
    text`${value} + ${value}`,
    text`size(${value})`,
    text`${pick('int', 'double')}(${field(...Object.keys(DATA))})`,
    text`${value}.${key}`,
    text`${map}.?${key}.orValue(${value})`,
    text`${container}[${field('zero', 'one', 'minus', 'letter')}]`,
    text`${condition} ? ${value} : ${value}`,
    text`${word}.${pick('lowerAscii', 'upperAscii', 'trim')}()`,
    text`${word}.${pick('split', 'indexOf')}(${word})`,
    text`${word}.replace(${word}, ${word}${pick('', ', 0', ', 1', ', 2')})`,
    text`${field('numbers', 'words', 'mixed')}.filter(x, x != ${value})`,
  )
  return {
    value: fc.oneof({ maxDepth: 2 }, leaf, text`dyn(${computed})`),
    condition: fc.oneof(
      { maxDepth: 3 },
      text`${value} ${pick('==', '!=')} ${value}`,
      text`${fc.oneof(number, value)} ${pick('<', '<=', '>', '>=')} ${fc.oneof(number, value)}`,
      text`${value} in ${fc.oneof(container, value)}`,
      text`has(${value}.${key})`,
      text`${value}.?${key}${pick('', '', '.a', '.?a')}.hasValue()`,
      text`type(${value}) == ${pick('int', 'double', 'string', 'list', 'map', 'bool', 'null_type')}`,
      text`${word}.${pick('startsWith', 'endsWith', 'contains')}(${value})`,
      text`${value}.matches(${pick("'^a'", "'(?i)^ab'", "'^[[:digit:]]+$'", "'^.{4}$'", 'object.spec.dotted')})`,
      text`${fc.oneof(container, value)}.${pick('all', 'exists', 'exists_one')}(x, x ${pick('==', '!=', '<')} ${value})`,
      text`!(${condition})`,
      text`(${condition}) ${pick('&&', '||')} (${condition})`,
    ),
  }
})

const amount = text`'${pick('', '', '-', '+')}${fc.stringMatching(/^(\d{1,3}|\d{1,25})(\.\d{0,12})?$/)}${pick(
  ...['', '', 'n', 'u', 'm', 'k', 'M', 'G', 'T', 'P', 'E', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'],
  ...['e3', 'E-2', 'e+30', 'e-15', 'K', 'mi', 'GB', ' Gi', 'e', 'e1.5'],
)}'`
const quantity = text`quantity(${fc.oneof(amount, pick("'1Gi'", "'1024Mi'", "'1073741824'", "'.5'", "'500m'", "'0'"))})`
const part = pick('0', '1', '1', '2', '10', '01', '9007199254740993')
const suffix = pick('', '', '-a', '-a.1', '-a.b', '-1', '-10', '-01', '-a..b', '+b', '-rc.1+b.01', '+')
const version = text`'${pick('', '', '', 'v')}${fc.oneof(text`${part}.${part}.${part}`, text`1.0.0`, text`${part}.${part}`, part)}${suffix}'${pick('', ', true')}`
const ordered = (operand) =>
  fc.oneof(
    text`${operand}.${pick('isLessThan', 'isGreaterThan')}(${operand})`,
    text`${operand}.compareTo(${operand}) == ${pick(-1, 0, 1)}`,
    text`${operand} == ${operand}`,
  )
/** Our reading of a quantity, written out in billionths, so that a fault in the last digit shows. */
const exactly = amount.map((written) => {
  const nanos = Quantity.parse(written.slice(1, -1))?.nanos
  return nanos === undefined ? `isQuantity(${written})` : `quantity(${written}) == quantity('${nanos}n')`
})

const GROUPS = {
  'the language': [condition, 900],
  quantities: [
    fc.oneof(
      exactly,
      ordered(quantity),
      text`${quantity}.${pick('add', 'sub')}(${fc.oneof(quantity, pick(1, -5))}).isLessThan(${quantity})`,
      text`sign(${quantity}) == 1`,
      text`${quantity}.asApproximateFloat() > 1234.56`,
      quantity.map((one) => `!${one}.isInteger() || quantity(string(${one}.asInteger())) == ${one}`),
    ),
    500,
  ],
  versions: [
    fc.oneof(
      text`isSemver(${version})`,
      ordered(text`semver(${version})`),
      ordered(text`semver('1.0.0${suffix}')`),
      text`semver(${version}).${pick('major', 'minor', 'patch')}() == 1`,
    ),
    300,
  ],
}

const plane = await ControlPlane.start({ crds: [] })
t.teardown(() => plane.stop())
const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
await plane.installCrd({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'samples.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Cluster',
    names: { plural: 'samples', kind: 'Sample' },
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  },
})

async function askServer(name, expressions, object) {
  const ofAdmission = (kind, spec) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name },
    spec,
  })
  const rule = { apiGroups: ['example.com'], apiVersions: ['*'], operations: ['CREATE'], resources: ['samples'] }
  const validations = expressions.map((one, i) => ({
    expression: `'#${i}' == '' || object.batch != ${Math.floor(i / BATCH)} || (${one})`,
    message: `false #${i}`,
  }))
  const matchConstraints = { resourceRules: [{ ...rule, resourceNames: [name] }] }
  for (const input of [
    ofAdmission('ValidatingAdmissionPolicy', { matchConstraints, validations }),
    ofAdmission('ValidatingAdmissionPolicyBinding', { policyName: name, validationActions: ['Warn'] }),
  ])
    succeeded(await plane.kubectl(['create', '-f', '-'], { input }))
  const warningsFor = async (batches) => {
    const items = Array.from({ length: batches }, (_, batch) => ({ ...object, batch }))
    const input = { apiVersion: 'v1', kind: 'List', items }
    return (await plane.kubectl(['create', '--dry-run=server', '-f', '-'], { input })).stderr
  }
  await eventually('the policy is in force', async () => (await warningsFor(1)).includes('#'))
  const warnings = await warningsFor(Math.ceil(expressions.length / BATCH))
  const results = expressions.map(() => 'true')
  for (const [, isFalse, i] of warnings.matchAll(/(false )?#(\d+)/g)) results[i] = isFalse ? 'false' : 'error'
  return results
}

function askOurselves(expression, object) {
  try {
    const { holds, error } = compileExpression(expression, { object: 'any' }).evaluate({ object })
    return error === undefined ? String(holds) : 'error'
  } catch (error) {
    // We refuse a bad constant when the rule is written, and the API server when it runs.
    if (/not a (quantity|semantic version)$/.test((error as Error).message)) return 'error'
    throw error
  }
}

for (const [i, [title, [arbitrary, numRuns]]] of Object.entries(GROUPS).entries()) {
  await t.test(`we agree with the API server on ${title}`, async (t) => {
    const name = `group-${i}`
    const object = { apiVersion: 'example.com/v1', kind: 'Sample', metadata: { name }, spec: DATA }
    const expressions = [...new Set(fc.sample(arbitrary, { seed: SEED, numRuns }))]
    const theirs = await askServer(name, expressions, object)
    const disagreements = expressions.flatMap((expression, at) => {
      const ours = askOurselves(expression, object)
      return ours === theirs[at] ? [] : `${expression.replaceAll('object.spec.', '')}: ${ours}, not ${theirs[at]}`
    })
    t.comment(`${expressions.length} expressions`)
    t.equal(disagreements.sort((a, b) => a.length - b.length).join('\n'), '')
    t.same(new Set(theirs), new Set(['true', 'false', 'error']))
  })
}
