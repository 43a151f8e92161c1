// Flux does not wrap a folder's kustomization: it writes its own settings into that file, and builds the result.
// Mirrors GenerateManifest in https://github.com/fluxcd/pkg/blob/main/kustomize/kustomize_generator.go
import { existsSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { InputError } from '../../io/input-error.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt, withValue, type Path } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import { isRemote } from '../kustomize/kustomization.ts'
import type { Recipe } from '../kustomize/staging.ts'
import type { Manifest } from '../manifests.ts'

const REPLACED = { targetNamespace: 'namespace', namePrefix: 'namePrefix', nameSuffix: 'nameSuffix' }

export function mergeSettings(own: Recipe, kustomization: Manifest): Recipe {
  const spec = getAt(kustomization.object, ['spec'])
  let { value } = own
  /** For each list item that came from the Flux Kustomization, its path there. */
  const origins = new Map<string, Path>()
  const append = (field: string, convert: (item: Value, i: number) => Value | undefined): void => {
    for (const [i, item] of listAt(spec, field).entries()) {
      const converted = convert(item, i)
      if (converted === undefined) continue
      origins.set(`${field}.${listAt(value, field).length}`, ['spec', field, i])
      value = { ...value, [field]: [...listAt(value, field), converted] }
    }
  }

  for (const [from, to] of Object.entries(REPLACED)) value = withValue(value, [to], textAt(spec, from) ?? value[to])
  append('patches', (item) => pick(item, 'patch', 'target'))
  append('components', (item, i) => {
    const path = textAt(item) ?? ''
    const isThere = existsSync(join(own.folder, path))
    if (isAbsolute(path) || (!isThere && isRemote(path) && /^(git|\w+:)/i.test(path))) {
      const position = kustomization.locate({ field: ['spec', 'components', i] })
      throw new InputError('Flux takes a component only by a relative path', position)
    }
    return isThere || getAt(spec, ['ignoreMissingComponents']) !== true ? item : undefined
  })
  // These two are in the beta versions of the kind only.
  append('patchesStrategicMerge', (item) => JSON.stringify(item))
  append('patchesJson6902', (item) => ({ ...pick(item, 'target'), patch: JSON.stringify(listAt(item, 'patch')) }))
  for (const image of listAt(spec, 'images')) value = { ...value, images: withImage(listAt(value, 'images'), image) }
  if (listAt(spec, 'buildMetadata').length > 0) value = { ...value, ...pick(spec, 'buildMetadata') }

  const locate: Recipe['locate'] = (spot) => {
    if (spot.field.length === 0) return kustomization.locate()
    const origin = origins.get(spot.field.slice(0, 2).join('.'))
    return origin ? kustomization.locate({ ...spot, field: [...origin, ...spot.field.slice(2)] }) : own.locate(spot)
  }
  return { ...own, value, locate }
}

/** An entry of the same name keeps the fields that the new one lacks. A tag and a digest count as one field. */
function withImage(images: readonly Value[], image: Value): Value[] {
  const given = pick(image, 'name', 'newName', 'newTag', 'digest')
  const at = images.findIndex((other) => textAt(other, 'name') === given.name)
  const old = images[at]
  if (!isMap(old)) return [...images, given]
  const kept = (given.newTag ?? given.digest) ? pick(old, 'newName', 'tagSuffix') : old
  return images.with(at, { ...kept, ...given })
}

/** Go cannot tell an empty text from an absent field. */
function pick(from: Value | undefined, ...keys: string[]): ValueMap {
  return Object.fromEntries(Object.entries(isMap(from) ? from : {}).filter(([key, item]) => keys.includes(key) && item))
}
