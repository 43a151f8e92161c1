// The unknown values that may spell a part of an image.
import type { Path } from '../values/tree.ts'
import type { Unknowns, UnknownValue } from '../values/unknowns.ts'
import type { Value } from '../values/value.ts'

const NAME_KEY =
  /(?:image(?:_?name|_?ref|_?repository|_?registry)?|images|DefaultRegistry)$|^(?:repository|registry|hub)$/i
const VERSION_KEY = /(?:tag|digest|version)$/i

function spellsName(path: Path): boolean {
  const [parent = '', key = ''] = ['', ...path.filter((step) => typeof step === 'string')].slice(-2)
  return NAME_KEY.test(key) || parent === 'images' || (/image$/i.test(parent) && /^(?:name|repo)$/.test(key))
}

/** False where only the tag or the digest is unknown, which decides no mirror rule. */
export function hidesImageName(value: Value | undefined, unknowns: Unknowns): boolean {
  return typeof value === 'string' && unknowns.holds(value.replace(/^([^$]*?)[:@][^/]*$/, '$1'))
}

export function unknownImageNames(values: Value, unknowns: Unknowns): UnknownValue[] {
  return unknowns.within(values).filter(({ path, value }) => spellsName(path) && hidesImageName(value, unknowns))
}

export function unknownImageParts(values: Value, unknowns: Unknowns): UnknownValue[] {
  return unknowns.within(values).filter(({ path }) => spellsName(path) || VERSION_KEY.test(String(path.at(-1))))
}
