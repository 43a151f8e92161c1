// The CEL library, with the functions that Kubernetes adds to the language.
import type { Environment } from '@marcbachmann/cel-js'
import { cel } from '../../base/libraries.ts'
import { once } from '../../base/once.ts'
import { Failure } from './budget.ts'
import { Quantity } from './quantity.ts'
import { Semver } from './semver.ts'

const MAX_NODES = 1000

type Amount = string | number | bigint
type Ordered = Quantity & Semver

function fail(reason: string): never {
  throw new Failure(reason)
}

const toQuantity = (value: Amount): Quantity => Quantity.parse(value) ?? fail('the value is not a quantity')
const toSemver = (text: string, normalize?: boolean): Semver =>
  Semver.parse(text, normalize) ?? fail('the value is not a semantic version')
const signOf = (quantity: Quantity): bigint => BigInt(Math.sign(Number(quantity.nanos)))

/** A negative count replaces every occurrence. */
function replace(text: string, old: string, replacement: string, count = -1n): string {
  const parts = old === '' ? ['', ...Array.from(text), ''] : text.split(old)
  const rest = count < 0 ? [] : parts.splice(Number(count) + 1)
  return [parts.join(replacement), ...rest].join(old)
}

const shared = once(() => {
  const environment = new (cel().Environment)({
    enableOptionalTypes: true,
    homogeneousAggregateLiterals: false,
    limits: { maxAstNodes: MAX_NODES },
  })
  const add = (signature: string, handler: (...args: never[]) => unknown): void => {
    environment.registerFunction({ signature, handler: handler as (...args: unknown[]) => unknown, async: false })
  }
  for (const [type, ctor] of Object.entries({ Quantity, Semver })) {
    environment.registerType(type, { ctor, fields: {} })
    environment.registerOperator(`${type} == ${type}`, (a: Ordered, b: Ordered) => a.compareTo(b) === 0)
    add(`${type}.compareTo(${type}): int`, (a: Ordered, b: Ordered) => BigInt(a.compareTo(b)))
    add(`${type}.isLessThan(${type}): bool`, (a: Ordered, b: Ordered) => a.compareTo(b) < 0)
    add(`${type}.isGreaterThan(${type}): bool`, (a: Ordered, b: Ordered) => a.compareTo(b) > 0)
  }

  for (const type of ['string', 'int', 'double']) {
    add(`quantity(${type}): Quantity`, toQuantity)
    add(`isQuantity(${type}): bool`, (value: Amount) => Quantity.parse(value) !== undefined)
  }
  for (const type of ['Quantity', 'int']) {
    add(`Quantity.add(${type}): Quantity`, (a: Quantity, b: Quantity | bigint) => a.plus(b, 1n))
    add(`Quantity.sub(${type}): Quantity`, (a: Quantity, b: Quantity | bigint) => a.plus(b, -1n))
  }
  add('sign(Quantity): int', signOf)
  add('Quantity.sign(): int', signOf)
  add('Quantity.isInteger(): bool', (quantity: Quantity) => quantity.toInteger() !== undefined)
  add('Quantity.asInteger(): int', (quantity: Quantity) => quantity.toInteger() ?? fail('the quantity is not an int'))
  add('Quantity.asApproximateFloat(): double', (quantity: Quantity) => quantity.toFloat())

  for (const parameters of ['string', 'string, bool']) {
    add(`semver(${parameters}): Semver`, toSemver)
    add(`isSemver(${parameters}): bool`, (text: string, normalize?: boolean) => Boolean(Semver.parse(text, normalize)))
  }
  for (const [i, name] of ['major', 'minor', 'patch'].entries()) {
    add(`Semver.${name}(): int`, ({ numbers: { [i]: number = 0n } }: Semver) =>
      number < 2n ** 63n ? number : fail('a number is out of range'),
    )
  }

  add('string.replace(string, string): string', replace)
  add('string.replace(string, string, int): string', replace)
  return environment
})

const environments = new Map<string, Environment>()

/** `types` gives the CEL type of each variable. */
export function environmentWith(types: readonly (readonly [name: string, type: string])[]): Environment {
  const key = types.join()
  let environment = environments.get(key)
  if (!environment) {
    environment = shared().clone()
    for (const [name, type] of types) environment.registerVariable(name, type)
    environments.set(key, environment)
  }
  return environment
}
