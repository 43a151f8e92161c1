// Mirrors the versions of Kubernetes' CEL (k8s.io/apiserver, pkg/cel/library). Their numbers have 64 bits, which is
// more than the `semver` package holds.
const SYNTAX = /^(\d+)\.(\d+)\.(\d+)(?:-([\da-z.-]+))?(?:\+([\da-z.-]+))?$/i
const MAX_LENGTH = 1000
const MAX_NUMBER = 2n ** 64n - 1n

type Identifier = bigint | string

export class Semver {
  /** Major, minor and patch. */
  readonly numbers: readonly bigint[]
  readonly prerelease: readonly Identifier[]

  constructor(numbers: readonly bigint[], prerelease: readonly Identifier[]) {
    this.numbers = numbers
    this.prerelease = prerelease
  }

  static parse(text: string, normalize = false): Semver | undefined {
    const match = text.length > MAX_LENGTH ? null : SYNTAX.exec(normalize ? normalized(text) : text)
    if (!match) return undefined
    const numbers = match.slice(1, 4)
    const prerelease = match[4]?.split('.') ?? []
    if (![...numbers, ...prerelease].every(isIdentifier) || match[5]?.split('.').includes('')) return undefined
    return new Semver(
      numbers.map(BigInt),
      prerelease.map((part) => (isNumber(part) ? BigInt(part) : part)),
    )
  }

  compareTo(other: Semver): number {
    return (
      compareLists(this.numbers, other.numbers) ||
      Number(this.prerelease.length === 0) - Number(other.prerelease.length === 0) ||
      compareLists(this.prerelease, other.prerelease)
    )
  }
}

const isNumber = (part: string): boolean => /^\d+$/.test(part)

function isIdentifier(part: string): boolean {
  return isNumber(part) ? !/^0\d/.test(part) && BigInt(part) <= MAX_NUMBER : part !== ''
}

/** Drops a leading `v` and leading zeros, and fills in a missing minor or patch number. */
function normalized(text: string): string {
  const [, major, minor = '0', patch = '0'] = /^v?(\d+)(?:\.(\d+)(?:\.(\d.*))?)?$/.exec(text) ?? []
  return [major ?? '', minor, patch].map((part) => part.replace(/^0+(?=\d)/, '')).join('.')
}

function compareLists(left: readonly Identifier[], right: readonly Identifier[]): number {
  const at = left.findIndex((part, i) => part !== right[i])
  const [a, b] = [left[at], right[at]]
  if (a === undefined || b === undefined) return Math.sign(left.length - right.length)
  if (typeof a !== typeof b) return typeof a === 'bigint' ? -1 : 1
  return a < b ? -1 : 1
}
