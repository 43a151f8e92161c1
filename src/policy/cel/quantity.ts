// Mirrors Kubernetes' resource.Quantity (k8s.io/apimachinery, pkg/api/resource), as a whole number of billionths.
const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/
const BINARY_PREFIXES = 'KMGTPE'
const DECIMAL_PREFIXES = 'num kMGTPE'
const MAX_LENGTH = 1000
const MAX_EXPONENT = 1000
const ONE = 10n ** 9n
const MAX_BINARY = (2n ** 63n - 1n) * ONE

export class Quantity {
  readonly nanos: bigint

  constructor(nanos: bigint) {
    this.nanos = nanos
  }

  static parse(value: string | number | bigint): Quantity | undefined {
    const text = String(value)
    const match = text.length > MAX_LENGTH ? null : SYNTAX.exec(text)
    const [, sign, whole = '', fraction = '', binary, decimal = ' ', exponent] = match ?? []
    if (whole + fraction === '' || Math.abs(Number(exponent)) > MAX_EXPONENT) return undefined
    const shift = (exponent ? Number(exponent) + 9 : DECIMAL_PREFIXES.indexOf(decimal) * 3) - fraction.length
    const digits = BigInt(whole + fraction) << BigInt(binary ? 10 * (BINARY_PREFIXES.indexOf(binary) + 1) : 0)
    const scale = 10n ** BigInt(Math.abs(shift))
    // Kubernetes rounds up to a billionth, and caps a quantity with a binary suffix.
    const rounded = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale
    const size = binary && rounded > MAX_BINARY ? MAX_BINARY : rounded
    return new Quantity(sign === '-' ? -size : size)
  }

  compareTo(other: Quantity): number {
    return Math.sign(Number(this.nanos - other.nanos))
  }

  plus(other: Quantity | bigint, sign: 1n | -1n): Quantity {
    return new Quantity(this.nanos + sign * (typeof other === 'bigint' ? other * ONE : other.nanos))
  }

  /** Nothing for a fraction, or past 64 bits. */
  toInteger(): bigint | undefined {
    const whole = this.nanos / ONE
    return whole * ONE === this.nanos && BigInt.asIntN(64, whole) === whole ? whole : undefined
  }

  toFloat(): number {
    return Number(`${this.nanos}e-9`)
  }
}
