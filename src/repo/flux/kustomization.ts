// Does what kustomize-controller does for a Flux Kustomization whose path is in the tree.
// Mirrors https://github.com/fluxcd/kustomize-controller/blob/main/internal/controller/kustomization_controller.go
import { relative } from 'node:path'
import type { Diagnostics } from '../../io/diagnostics.ts'
import { displayPath, readText } from '../../io/read-file.ts'
import { namespaceOf, type KubeObject } from '../../kube/object.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt, withValue } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import { build, edited, type Build } from '../kustomize/build.ts'
import { KUSTOMIZATION_KEYS, readKustomization } from '../kustomize/kustomization.ts'
import type { Recipe } from '../kustomize/staging.ts'
import type { ManifestIndex } from '../manifest-index.ts'
import type { Manifest, Reading } from '../manifests.ts'
import { locateIn, positionOf } from '../positions.ts'
import { isTemplate } from '../templates.ts'
import { mergeSettings } from './merge-settings.ts'
import { SourceFiles } from './source-files.ts'
import { sourceRefIn } from './sources.ts'
import { FLUX_GROUP, type Target } from './target.ts'

/** The `ignore` patterns of a Kustomization's source. */
export function ignoredBy(manifest: Manifest, index: ManifestIndex): string | undefined {
  const source = index.nearest(sourceRefIn(manifest, getAt(manifest.object, ['spec', 'sourceRef'])), manifest)
  return textAt(source?.object, 'spec', 'ignore')
}

export async function buildTarget(
  manifest: Manifest,
  target: Target,
  ignored: string | undefined,
  reading: Reading,
): Promise<Build> {
  const { folder, root } = target
  const files = new SourceFiles(root, ignored)
  const file = files.kustomizationIn(folder)
  const own = file ? written(file, reading.diagnostics) : generated(folder, files, manifest, reading.diagnostics)
  const recipe = { ...own, folder, inPlace: { file, ignores: (path: string) => files.ignores(path) } }
  return build(mergeSettings(recipe, manifest), { scope: scopeOf(manifest), boundary: root }, reading)
}

/** What goes to another cluster is nearer to all else that goes there than to anything in this one. */
function scopeOf({ object, scope }: Manifest): string[] {
  const kubeConfig = getAt(object, ['spec', 'kubeConfig'])
  const cluster = textAt(kubeConfig, 'secretRef', 'name') ?? textAt(kubeConfig, 'configMapRef', 'name')
  const within = (name: string): string => `${namespaceOf(object)}/${name}`
  return [...(cluster ? [within(cluster)] : []), ...scope, within(object.metadata.name)]
}

type Content = Pick<Recipe, 'value' | 'locate'>

/** Flux reads this one file more loosely than kustomize would, and writes it out again. */
function written(file: string, diagnostics: Diagnostics): Content {
  const document = readKustomization(file)
  const value: ValueMap = {}
  for (const [key, item] of Object.entries(document.value)) {
    const known = KUSTOMIZATION_KEYS.find((name) => name.toLowerCase() === key.toLowerCase())
    if (known) value[known] = withTexts(item, known)
    else diagnostics.warn(`${key} is no field of a kustomization, so Flux ignores it`, positionOf(document, [key]))
  }
  if (listAt(value, 'resources').length === 0) value.buildMetadata = ['originAnnotations']
  return { value, locate: (spot) => locateIn(document, spot) }
}

const NUMBER_FIELDS = ['count', 'index']
const TEXT_MAPS = ['commonLabels', 'commonAnnotations', 'pairs', 'labels', 'annotations']

/** Where a text is wanted, as in `newTag: 2`, Flux takes a number or a boolean for one. */
function withTexts(node: Value, key: string, parent = ''): Value {
  if (Array.isArray(node)) return node.map((item) => withTexts(item, ''))
  if (isMap(node)) return Object.fromEntries(Object.entries(node).map(([k, item]) => [k, withTexts(item, k, key)]))
  if (node === null) return node
  return TEXT_MAPS.includes(parent) || (typeof node === 'number' && !NUMBER_FIELDS.includes(key)) ? String(node) : node
}

/** Flux stops at a file that is no manifest. We say so, and judge the rest. */
function generated(folder: string, files: SourceFiles, manifest: Manifest, diagnostics: Diagnostics): Content {
  const holdsObjects = (file: string): boolean => {
    const text = diagnostics.attempt(() => readText(file))
    if (text === undefined) return false
    const advice = 'Flux cannot build its folder unless .sourceignore names it'
    if (isTemplate(text, file)) diagnostics.skip('template', `left out: this is a template; ${advice}`, { file })
    else if (/\bkind["']?\s*:/.test(text) || !/^\s*(?!---)[^\s#]/m.test(text)) return true
    else diagnostics.warn(`left out: this is not a manifest; ${advice}`, { file })
    return false
  }
  const resources = files
    .resourcesIn(folder)
    .filter((path) => files.kustomizationIn(path) !== undefined || holdsObjects(displayPath(path)))
  return {
    value: { resources: resources.map((path) => `./${relative(folder, path)}`) },
    locate: () => manifest.locate(),
  }
}

/** An object with the labels and annotations that Flux adds last, after variables are substituted. */
export function withFluxMetadata(manifest: Manifest, kustomization: Manifest): Manifest {
  const { object: owner } = kustomization
  const ownerLabels = { [`${FLUX_GROUP}/name`]: owner.metadata.name, [`${FLUX_GROUP}/namespace`]: namespaceOf(owner) }
  const add = (value: ValueMap): ValueMap =>
    Object.entries({ labels: ownerLabels, annotations: {} }).reduce((result, [field, last]) => {
      const maps = [getAt(result, ['metadata', field]), getAt(owner, ['spec', 'commonMetadata', field]), last]
      const entries = maps.flatMap((map) => Object.entries(isMap(map) ? map : {}))
      return entries.length > 0 ? withValue(result, ['metadata', field], Object.fromEntries(entries)) : result
    }, value)
  return {
    ...manifest,
    document: edited(manifest.document, add(manifest.document.value)),
    object: add(manifest.object) as KubeObject,
    locate: (spot) => {
      const field = ['spec', 'commonMetadata', ...(spot?.field.slice(1) ?? [])]
      const isCommon = spot?.field[0] === 'metadata' && textAt(owner, ...field) !== undefined
      return isCommon ? kustomization.locate({ field }) : manifest.locate(spot)
    },
  }
}
