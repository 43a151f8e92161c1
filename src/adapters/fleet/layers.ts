// The values that Fleet gives Helm for one variant, lowest first. Mirrors
// https://github.com/rancher/fleet/blob/main/internal/cmd/controller/options/calculate.go
import type { KubeObject } from '../../kube/object.ts'
import { isSet, listAt, textAt } from '../../values/fields.ts'
import { getAt, mergeAll, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import { invalidLayer, problemAsFile, siteIn, tooManyEntries, treeLayer } from '../layers.ts'
import type { ChannelName, Layer } from '../model.ts'
import { MAX_SOURCES } from '../sources.ts'
import { byOrigin, isFromCheckout } from './checkout.ts'
import { isGenerated } from './generated.ts'
import { HELM_OP } from './resources.ts'
import { escaped, templatesIn, unescaped } from './templates.ts'
import { MAX_NODES_IN_ALL, MAX_VARIANTS, SPEC, type Variant } from './variants.ts'

/** Each is a layer, and every rule visits every layer. */
const MAX_TEMPLATES = 100

export function layersOf(object: KubeObject, variant: Variant): Layer[] {
  if (variant.surplus) {
    const field = ['spec', 'targets']
    const problem = `it makes more than ${MAX_VARIANTS} targets or combinations of them, or more than ${MAX_NODES_IN_ALL} keys and values in all of them; split the ${object.kind}`
    return [invalidLayer(siteIn(object, field), problem, getAt(object, ['spec']))]
  }
  const { blocks } = variant
  const preprocessed = !blocks.some((block) => getAt(object, [...block, 'helm', 'disablePreProcess']) === true)
  const inline = inlineLayers(object, variant)
  const hashed = hashedLayers(object)
  const literal = (layer: Layer): Layer => ({ ...layer, values: unescaped(layer.values), escape: escaped })
  const computed = [
    ...templateLayers(object, inline, preprocessed),
    ...(preprocessed ? templateValueLayers(object, blocks) : []),
    ...blocks.flatMap((block) => downstreamLayers(object, [...block, 'helm', 'valuesFrom'])),
  ]
  return [
    ...hashed,
    ...(preprocessed ? inline.map(literal) : inline).filter(
      ({ values, unread }) => hashed.length === 0 || unread !== undefined || isSet(values),
    ),
    ...computed.map((layer) => ({ ...layer, unshadowable: true })),
  ]
}

function inlineLayers(object: KubeObject, { blocks, slot, editable }: Variant): Layer[] {
  // Where a person adds the values, they may go wherever the chart is chosen.
  const chosen = blocks.findLast((block) => textAt(object, ...block, 'helm', 'chart') !== undefined) ?? SPEC
  const home = isFromCheckout(object) ? chosen : stopsPolling(object, slot) ? SPEC : slot
  return blocks.flatMap((block) => {
    const layer = treeLayer(object, [...block, 'helm', 'values'], problemAsFile)
    const mayEdit = editable.includes(block) && !isGenerated(object) && !stopsPolling(object, block)
    return byOrigin(object, { ...layer, slot: block === home, edit: mayEdit ? layer.edit : undefined })
  })
}

/** Fleet copies a HelmOp's range into each target that has `helm`, where it hides the version that polling finds. */
function stopsPolling(object: KubeObject, block: Path): boolean {
  return (
    object.kind === HELM_OP.kind &&
    block !== SPEC &&
    !isMap(getAt(object, [...block, 'helm'])) &&
    /[1-9]/.test(textAt(object, 'spec', 'pollingInterval') ?? '') &&
    !/^\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(textAt(object, 'spec', 'helm', 'version') ?? '')
  )
}

function opaque(object: KubeObject, field: Path, channel: ChannelName, reason: string, content?: Value): Layer {
  const unread = { state: 'opaque', reason, channel, content: content ?? getAt(object, field) } as const
  return { ...siteIn(object, field), values: {}, unread }
}

/** Fleet writes the Secret after the Bundle, so there is nothing to read yet. */
function hashedLayers(object: KubeObject): Layer[] {
  const field = ['spec', 'valuesHash']
  if (textAt(object, ...field) === undefined) return []
  const reason = 'Fleet stores the values from Git only after the Bundle; "valuesguard check" judges them in fleet.yaml'
  return [{ ...opaque(object, field, 'valueFiles', reason), slot: true }]
}

function templateLayers(object: KubeObject, inline: readonly Layer[], preprocessed: boolean): Layer[] {
  const merged = mergeAll(inline.map(({ values }) => values))
  const templates = templatesIn(merged, preprocessed)
  const fieldOf = (path: Path): Path => {
    const holder = inline.findLast(({ values }) => getAt(values, path) !== undefined)
    return [...(holder?.place.field ?? SPEC), ...path]
  }
  const open = templates.filter(({ confined }) => !confined || templates.length > MAX_TEMPLATES)
  if (open[0]) {
    const content = open.map(({ path, text }) => [...path, text])
    return [opaque(object, fieldOf(open[0].path), 'templates', 'it is a template that can set any key', content)]
  }
  return templates.map(({ path, text }) => {
    const item = path.findIndex((step) => typeof step === 'number')
    const layer = opaque(object, fieldOf(path), 'templates', 'Fleet fills it in for each cluster', text)
    return { ...layer, target: item < 0 ? path : path.slice(0, item), confined: true }
  })
}

/** Each entry replaces a whole top-level key. */
function templateValueLayers(object: KubeObject, blocks: readonly Path[]): Layer[] {
  const layers = new Map<string, Layer>()
  for (const field of blocks.map((block) => [...block, 'helm', 'templateValues'])) {
    const entries = getAt(object, field) ?? {}
    if (!isMap(entries)) return [invalidLayer(siteIn(object, field), 'it must be a map', entries)]
    const surplus = tooManyEntries(object, field, MAX_TEMPLATES)
    if (surplus) return [surplus]
    for (const key of Object.keys(entries)) {
      const layer = opaque(object, [...field, key], 'templates', 'it is a template that replaces the whole key')
      layers.set(key, { ...layer, target: [key], confined: true, mayBeTree: true })
    }
  }
  return [...layers.values()]
}

function downstreamLayers(object: KubeObject, field: Path): Layer[] {
  const surplus = tooManyEntries(object, field, MAX_SOURCES)
  if (surplus) return [surplus]
  return listAt(object, ...field).map((entry, i) => ({
    ...opaque(object, [...field, i], 'unreadableSources', 'Fleet reads it in the downstream cluster'),
    secret: !isMap(getAt(entry, ['configMapKeyRef'])),
  }))
}
