// For its first strategic merge, kustomize parses the whole Kubernetes schema, which takes several times as long as the
// rest of a build. The schema says only how to merge built-in kinds, so a build that merges none gets an empty one.
// Relies on GetSchema in https://github.com/kubernetes-sigs/kustomize/blob/master/kyaml/yaml/walk/walk.go
import { join, relative } from 'node:path'
import { InputError } from '../../io/input-error.ts'
import { groupOf } from '../../kube/object.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { isMap, type Value } from '../../values/value.ts'
import { GENERATOR_KINDS } from './kustomization.ts'
import { documentsOf, OPERATIONS, type Patch } from './provenance.ts'
import type { Staging } from './staging.ts'

const EMPTY_SCHEMA = 'empty-schema.json'

/** The fields that neither merge by themselves, nor move parts of one object into another. */
const PLAIN_FIELDS = `apiVersion kind metadata resources bases components namespace namePrefix nameSuffix labels
  commonLabels commonAnnotations images replicas configMapGenerator secretGenerator generatorOptions configurations
  sortOptions buildMetadata patches patchesStrategicMerge patchesJson6902`.split(/\s+/)
const PATCH_FIELDS = ['path', 'patch', 'target', 'options']

/** A comment can name a definition for the field that it stands on. */
const DEFINITION = '/definitions/io.k8s'

/** The files to build. In any doubt they are the staging's own. */
export function withLeanSchema(staging: Staging): ReadonlyMap<string, string | Buffer> {
  if (!mergesOnlyCustomKinds(staging)) return staging.files
  const entry = join(staging.entry, 'kustomization.yaml')
  const value = { ...staging.kustomizations.get(entry), openapi: { path: relative(staging.entry, EMPTY_SCHEMA) } }
  return new Map(staging.files).set(entry, JSON.stringify(value)).set(EMPTY_SCHEMA, '{"definitions": {}}')
}

function mergesOnlyCustomKinds({ patches, kustomizations, resources, files }: Staging): boolean {
  const kinds = patches.flatMap(kindsMergedBy)
  if (kinds.length === 0 || kinds.includes(undefined)) return false
  if (Object.values(GENERATOR_KINDS).some((kind) => kinds.includes(kind))) return false
  const isPlain = (value: Value): boolean =>
    hasOnly(value, PLAIN_FIELDS) && listAt(value, 'patches').every((entry) => hasOnly(entry, PATCH_FIELDS))
  const merged = [...resources.values()].flat().filter(({ value }) => kinds.includes(textAt(value, 'kind') ?? ''))
  return (
    [...kustomizations.values()].every(isPlain) &&
    !merged.some(({ value }) => holdsBuiltIn(value)) &&
    ![...files.values()].some((content) => content.includes(DEFINITION))
  )
}

/** `undefined` stands for any kind. */
function kindsMergedBy(patch: Patch): (string | undefined)[] {
  const values = valuesIn(patch)
  if (values.length === 0) return [undefined]
  return values.flatMap((value) => {
    if (holdsBuiltIn(value)) return [undefined]
    const operations = listAt(value, OPERATIONS)
    if (hasOnly(value, [OPERATIONS]) && operations.length > 0) return operations.some(mayChangeKind) ? [undefined] : []
    const kind = textAt(patch.target ?? value, 'kind') ?? ''
    // A target's kind is a regular expression.
    return [/^\w+$/.test(kind) ? kind : undefined]
  })
}

/** Nothing unless all of it can be read. */
function valuesIn(patch: Patch): Value[] {
  try {
    const { documents, broken } = documentsOf(patch)
    return broken.length > 0 ? [] : documents.map(({ value }) => value)
  } catch (error) {
    if (error instanceof InputError) return []
    throw error
  }
}

function mayChangeKind(operation: Value): boolean {
  return /(?:^|\/)(?:apiVersion|kind|)$/.test(textAt(operation, 'path') ?? '')
}

/** At any depth, since kustomize also looks up an object that is nested in one of a kind that it does not know. */
function holdsBuiltIn(value: Value): boolean {
  if (Array.isArray(value)) return value.some(holdsBuiltIn)
  if (!isMap(value)) return false
  const group = groupOf(textAt(value, 'apiVersion') ?? '')
  const isBuiltIn = 'apiVersion' in value && (!group.includes('.') || group.endsWith('.k8s.io'))
  return isBuiltIn || Object.values(value).some(holdsBuiltIn)
}

function hasOnly(value: Value, keys: readonly string[]): boolean {
  return isMap(value) && Object.keys(value).every((key) => keys.includes(key))
}
