// Each variant of a HelmOp or a Bundle as a release.
import { createHash } from 'node:crypto'
import { once } from '../../base/once.ts'
import { refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { isSet, listAt, textAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import { located, noArchive } from '../archive-source.ts'
import { chartAt, chartNames } from '../chart-name.ts'
import { composeAsHelm } from '../layers.ts'
import type { Advice, AdviceRule, Channel, Chart, Layer, Release } from '../model.ts'
import { chartOf, fileName } from './chart.ts'
import { isCopyOfHelmOp, isGenerated } from './generated.ts'
import { layersOf } from './layers.ts'
import { hasEscapes } from './templates.ts'
import { optionField, optionOf, reachOf, SPEC, variantsOf, type Variant } from './variants.ts'

const MAX_RELEASE_NAME = 53

export function fleetReleases(object: KubeObject, view: ObjectReader): Release[] {
  if (isCopyOfHelmOp(object, view)) return []
  return variantsOf(object).flatMap((variant) => releaseOf(object, variant) ?? [])
}

/** Nothing for plain manifests. */
function releaseOf(object: KubeObject, variant: Variant): Release | undefined {
  const base = refOf(object)
  const known = chartOf(object, variant)
  const isChart = known !== undefined || hasValues(object, variant)
  // Files that are kept in a registry may hold a chart.
  if (!isChart && textAt(object, 'spec', 'contentsId') === undefined) return undefined
  const chart: Chart = known ?? {
    place: { object: base, field: SPEC },
    repositories: () => [],
    ...located(() => noArchive("it is among the Bundle's files")),
  }
  const releaseName = optionOf(object, variant, 'helm', 'releaseName') ?? releaseNameOf(base.name)
  const folder = chartAt(optionOf(object, variant, 'helm', 'chart') ?? '').name
  const layers = once(() => layersOf(object, variant))
  return {
    identity: {
      kind: base.kind,
      names: [...new Set([base.name, releaseName])],
      namespace: base.namespace,
      targetNamespace:
        optionOf(object, variant, 'namespace') ?? optionOf(object, variant, 'defaultNamespace') ?? 'default',
      charts: chartNames(chart.name, folder, base.name, releaseName),
      chartVersion: chart.version,
      clusters: variant.cluster === undefined ? [] : [variant.cluster],
    },
    releaseName,
    part: variant.part,
    chart,
    members: [object],
    base,
    layers,
    compose: composeAsHelm,
    channels: variant.surplus ? [] : channelsOf(object, variant),
    get advice() {
      return [...hashAdvice(object), ...escapeAdvice(object, layers())]
    },
    remote: true,
    suspended: getAt(object, ['spec', 'paused']) === true,
    sharesObject: true,
    variant: true,
    reach: variant.surplus ? undefined : reachOf(object, variant),
    readOnly: isGenerated(object),
    surplus: variant.surplus,
    presumed: !isChart,
  }
}

function hasValues(object: KubeObject, { blocks }: Variant): boolean {
  const sets = (block: Path): boolean =>
    ['values', 'templateValues', 'valuesFrom'].some((field) => isSet(getAt(object, [...block, 'helm', field])))
  return blocks.some(sets) || textAt(object, 'spec', 'valuesHash') !== undefined
}

/** Mirrors `HelmReleaseName` in https://github.com/rancher/fleet/tree/main/internal/names, for an object's name. */
function releaseNameOf(bundle: string): string {
  const hex = (text: string, length: number): string => createHash('md5').update(text).digest('hex').slice(0, length)
  const marked = bundle.includes('.') ? `${bundle}-${hex(bundle, 8)}` : bundle
  const name = marked.replace(/[.-]+/g, '-')
  if (name.length <= MAX_RELEASE_NAME) return name
  return `${name.slice(0, MAX_RELEASE_NAME - 6).replace(/-$/, '')}-${hex(name, 5)}`
}

function channelsOf(object: KubeObject, variant: Variant): Channel[] {
  const placeOf = (field: Path): Channel['place'] => ({ object: refOf(object), field })
  const overlays = variant.blocks.flatMap((block): Channel[] => {
    const field = [...block, 'yaml', 'overlays']
    const content = getAt(object, field)
    return isSet(content) ? [{ name: 'manifests', place: placeOf(field), content, effect: 'replaces files' }] : []
  })
  const files = listAt(object, 'spec', 'resources')
  const dirField = optionField(object, variant, 'kustomize', 'dir')
  const dir = optionOf(object, variant, 'kustomize', 'dir') ?? ''
  // Fleet runs a kustomization at the top of the files without being told to.
  const wanted = fileName(dir, 'kustomization.yaml')
  const index = files.findIndex((file) => textAt(file, 'name') === wanted)
  if (!dirField && index < 0) return overlays
  // Any file may be one of its patches.
  const content: Value = [dir, [...files], textAt(object, 'spec', 'contentsId') ?? null]
  const place = placeOf(dirField ?? ['spec', 'resources', index])
  return [{ name: 'postRenderers', place, content, effect: "runs kustomize on Helm's output" }, ...overlays]
}

/** Said also where a policy tolerates the channel, since anyone can write a hash. */
function hashAdvice(object: KubeObject): Advice[] {
  const field = ['spec', 'valuesHash']
  if (textAt(object, ...field) === undefined) return []
  const message = `The Bundle's values are in a Secret, and are not judged here. Run "valuesguard check" on its fleet.yaml.`
  return [{ rule: 'bundleValues' as AdviceRule, place: { object: refOf(object), field }, message }]
}

/** We cannot see a cluster's labels, and without any Fleet runs no template. */
function escapeAdvice(object: KubeObject, layers: readonly Layer[]): Advice[] {
  return layers
    .filter(({ escape, unread, place }) => escape && !unread && hasEscapes(getAt(object, place.field) ?? null))
    .slice(0, 1)
    .map(({ source, place }) => ({
      rule: 'escapedValue' as AdviceRule,
      place,
      message: `${source} has text that is escaped from Fleet's templating, and a cluster with no labels gets the escape itself. Give every cluster a label, or set helm.disablePreProcess.`,
    }))
}
