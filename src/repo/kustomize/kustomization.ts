// What a kustomization refers to. Every field through which kustomize loads a path or a URL is listed here.
// Mirrors https://github.com/kubernetes-sigs/kustomize/blob/master/api/types/kustomization.go
import { existsSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { displayPath, isFile, readText } from '../../io/read-file.ts'
import type { Path } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import { parseDocuments, type Document } from '../documents.ts'

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization']

export const KUSTOMIZATION_KEYS = `apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels
  commonAnnotations patchesStrategicMerge patchesJson6902 patches images imageTags replacements replicas vars
  sortOptions resources components crds bases configMapGenerator secretGenerator helmGlobals helmCharts
  helmChartInflationGenerator generatorOptions configurations generators transformers validators
  buildMetadata`.split(/\s+/)

export const GENERATOR_KINDS = { configMapGenerator: 'ConfigMap', secretGenerator: 'Secret' }

/** `data` is a generator's `[key=]path`. */
export type Role = 'resource' | 'patch' | 'plugin' | 'data' | 'file'

export interface Reference {
  at: Path
  role: Role
  /** A path, a URL or, for a patch or a plugin, YAML text. */
  target: string
  key?: string | undefined
}

type Fields = Readonly<Record<string, Role>>

const KUSTOMIZATION_FIELDS: Fields = {
  'resources.*': 'resource',
  'bases.*': 'resource',
  'components.*': 'resource',
  'patchesstrategicmerge.*': 'patch',
  'patches.*.path': 'patch',
  'patchesjson6902.*.path': 'patch',
  'generators.*': 'plugin',
  'transformers.*': 'plugin',
  'validators.*': 'plugin',
  'configmapgenerator.*.files.*': 'data',
  'configmapgenerator.*.envs.*': 'file',
  'configmapgenerator.*.env': 'file',
  'secretgenerator.*.files.*': 'data',
  'secretgenerator.*.envs.*': 'file',
  'secretgenerator.*.env': 'file',
  'replacements.*.path': 'file',
  'configurations.*': 'file',
  'crds.*': 'file',
  'openapi.path': 'file',
}

/** The same for the configuration of a built-in generator or transformer. */
export const PLUGIN_FIELDS: Fields = {
  path: 'patch',
  'paths.*': 'patch',
  'files.*': 'data',
  'envs.*': 'file',
  env: 'file',
  'replacements.*.path': 'file',
  targetfilepath: 'file',
}

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => join(folder, name)).find(isFile)
}

export function readKustomization(path: string): Document {
  const file = displayPath(path)
  const { documents, broken } = parseDocuments(readText(file), file)
  if (broken[0]) throw broken[0].error
  return documents[0] ?? { file, value: {}, slice: () => ({ text: '', line: 1 }) }
}

export function referencesIn(value: ValueMap, fields = KUSTOMIZATION_FIELDS): Reference[] {
  const found: Reference[] = []
  const visit = (node: Value, at: Path): void => {
    if (Array.isArray(node)) for (const [i, item] of node.entries()) visit(item, [...at, i])
    else if (isMap(node)) for (const [key, item] of Object.entries(node)) visit(item, [...at, key])
    if (typeof node !== 'string' || node === '') return
    // Go matches field names whatever their case.
    const name = at.map((step) => (typeof step === 'number' ? '*' : step.toUpperCase().toLowerCase())).join('.')
    const role = Object.hasOwn(fields, name) ? fields[name] : undefined
    const [, key, path] = (role === 'data' ? /^([^=/]+)=(.*)$/.exec(node) : null) ?? []
    if (role) found.push({ at, role, target: path ?? node, key })
  }
  visit(value, [])
  return found
}

export function isInline({ role, target }: Reference): boolean {
  return (role === 'patch' || role === 'plugin') && /\n|^\s*\{/.test(target)
}

/** For a target that is no local path. */
export function isRemote(target: string): boolean {
  return /:\/\/|^git(@|::)|^[\w-]+(\.[\w-]+)+[/:]/.test(target)
}

/** The real path that a reference names, if something is there. */
export function resolveIn(folder: string, target: string): string | undefined {
  const path = resolve(folder, target)
  return existsSync(path) ? realpathSync(path) : undefined
}
