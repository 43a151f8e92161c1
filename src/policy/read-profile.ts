import { isConcrete, parsePattern } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import { ValuesError } from '../values/value.ts'
import type { ChartProfileSpec, Profile } from './kinds.ts'
import type { Problems } from './problems.ts'
import { parseVersionRange } from './versions.ts'

type ImageSpec = NonNullable<ChartProfileSpec['images']>[number]

const NAME_PART = /^[\w.:@/[\]-]*(?::v?\{\{.*)?$/

export function readProfile(name: string, spec: ChartProfileSpec, problems: Problems): Profile {
  const checkSecrets = ({ path }: { path: string }, field: Path): unknown =>
    problems.read([...field, 'path'], path, checkPath)
  problems.read(['spec', 'versions'], spec.versions, parseVersionRange)
  problems.read(['spec', 'learnedFrom'], spec.learnedFrom, parseVersionRange)
  problems.readEach(['spec', 'verifiedOn'], spec.verifiedOn, parseVersionRange)
  problems.read(['spec', 'digest'], spec.digest, checkDigest)
  if (spec.origin !== undefined && spec.digest === undefined) problems.add(['spec', 'origin'], 'needs a digest')
  problems.readEach(['spec', 'images'], spec.images, (image, field) => {
    checkImage(image, field, problems)
  })
  problems.readEach(['spec', 'switches'], spec.switches, checkPath)
  problems.read(['spec', 'pullSecrets'], spec.pullSecrets, checkSecrets)
  problems.readEach(['spec', 'otherPullSecrets'], spec.otherPullSecrets, checkSecrets)
  return { ...spec, name }
}

function checkImage(image: ImageSpec, field: Path, problems: Problems): void {
  const pattern = problems.read([...field, 'path'], image.path, parsePattern)
  if (pattern && !isConcrete(pattern)) {
    for (const name of ['default', 'outrankedBy', 'rest'] as const) {
      if (image[name] !== undefined) problems.add([...field, name], 'needs a path with no wildcard')
    }
  }
  if (image.rest && (image.role === 'repository' || image.role === 'reference')) {
    problems.add([...field, 'rest'], 'follows only a registry or a prefix')
  }
  for (const name of ['default', 'suffix'] as const) problems.read([...field, name], image[name], checkNamePart)
  for (const name of ['outrankedBy', 'prefixedBy', 'replacedBy'] as const) {
    problems.readEach([...field, name], image[name], checkPath)
  }
  problems.readEach([...field, 'rest'], image.rest, (part, at) => {
    if (part.path === undefined && !part.default) problems.add(at, 'needs a path or a default')
    problems.read([...at, 'path'], part.path, checkPath)
    problems.read([...at, 'default'], part.default, checkNamePart)
    problems.readEach([...at, 'outrankedBy'], part.outrankedBy, checkPath)
  })
}

function checkDigest(text: string): string {
  if (/^sha256:[0-9a-f]{64}$/.test(text)) return text
  throw new ValuesError('is not a digest: sha256, a colon, and 64 hexadecimal digits')
}

function checkPath(text: string): string {
  if (isConcrete(parsePattern(text))) return text
  throw new ValuesError('must name one value, with no wildcard')
}

function checkNamePart(text: string): string {
  if (NAME_PART.test(text) && !text.includes('//')) return text
  throw new ValuesError('is not an image reference, or a part of one, such as docker.io/acme/web')
}
