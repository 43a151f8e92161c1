// Makes the Bundle that Fleet would make of a fleet.yaml, with only those of its files that bear on a verdict.
// Mirrors https://github.com/rancher/fleet/blob/main/internal/bundlereader/read.go
import { existsSync } from 'node:fs'
import { basename, dirname, join, posix } from 'node:path'
import { fieldList } from '../../adapters/adapter.ts'
import { chartMetadataIn } from '../../adapters/chart-archive.ts'
import { chartAt } from '../../adapters/chart-name.ts'
import { ORIGINS, type ValuesOrigin } from '../../adapters/fleet/checkout.ts'
import { MAX_SOURCES } from '../../adapters/sources.ts'
import type { Diagnostics } from '../../io/diagnostics.ts'
import { InputError, type Position } from '../../io/input-error.ts'
import { displayPath } from '../../io/read-file.ts'
import type { KubeObject } from '../../kube/object.ts'
import { isSet, listAt, textAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import { getAt, mergeAll, startsWith, withValue, type Path } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import type { Document } from '../documents.ts'
import type { Manifest, Reading } from '../manifests.ts'
import { depthIn, positionOf, type Spot } from '../positions.ts'
import { isTemplate } from '../templates.ts'
import { asSpelt, decodeFleetFile } from './fields.ts'
import { BundleFolder, surviving, wholeDocument } from './files.ts'
import { noteOverlayPatches } from './overlays.ts'

/** Where Rancher keeps the GitRepos of downstream clusters, and so their Bundles. */
const USUAL_NAMESPACE = 'fleet-default'

/** Stands for the GitRepo's targets, which take the values with no customization. */
const ANY_CLUSTER = { name: 'default', clusterSelector: {} }

/** The fields of a fleet.yaml that do not reach the Bundle's spec as they are. */
const NOT_COPIED = new Set(
  fieldList('name labels targetCustomizations overrideTargets imageScans resources valuesHash'),
)

const MENTIONS_HELM = /\bhelm["']?\s*:/i

interface Place {
  file: string
  /** With the links among its folders resolved. */
  path: string
  scope: readonly string[]
  boundary: string
}

export function isFleetFile(file: string): boolean {
  return /^fleet\.ya?ml$/.test(basename(file))
}

/** False for a file of that name that holds Kubernetes objects, such as a GitRepo, or a list, such as a playbook. */
export function holdsBundleOptions(text: string): boolean {
  const isList = /^-\s/.test(/^[^#\s](?!--).?/ms.exec(text)?.[0] ?? '')
  return !(isList || /^kind:/m.test(text)) || /^(?:helm|targets|targetCustomizations):/im.test(text)
}

/** Nothing for a bundle that installs no chart. Its manifests are read like any others. */
export function readFleetFile(text: string, place: Place, { diagnostics, namespace }: Reading): Manifest | undefined {
  const { file, path } = place
  const beside = (name: string): boolean => existsSync(join(dirname(path), name))
  if (/\boverlays\b/i.test(text)) noteOverlayPatches(dirname(path), diagnostics)
  if (!MENTIONS_HELM.test(text) && !beside('Chart.yaml')) return undefined
  if (basename(path) === 'fleet.yml' && beside('fleet.yaml')) {
    diagnostics.warn('skipped: Fleet reads only the fleet.yaml in this folder', { file })
    return undefined
  }
  if (isTemplate(text, file)) {
    diagnostics.skip('template', 'skipped: this is a template, not a fleet.yaml', { file })
    return undefined
  }
  return new BundleReader(wholeDocument(text, file), place, diagnostics).manifest(namespace ?? USUAL_NAMESPACE)
}

function chartFileOf(folder: string): string {
  return posix.join(folder, 'Chart.yaml').replace(/^\//, '')
}

interface Origin extends ValuesOrigin {
  locate(path: Path): Position
}

class BundleReader {
  readonly #document: Document
  readonly #fields: ValueMap
  readonly #place: Place
  readonly #folder: BundleFolder
  readonly #diagnostics: Diagnostics
  /** Where each of the Bundle's targets is in the file. */
  readonly #targets: Path[]
  readonly #origins: Origin[] = []
  /** By their names in the Bundle. */
  readonly #resources = new Map<string, { file: string; content: string }>()
  #installsChart = false

  constructor(document: Document, place: Place, diagnostics: Diagnostics) {
    this.#document = document
    this.#fields = decodeFleetFile(document, diagnostics)
    this.#place = place
    this.#folder = new BundleFolder(dirname(place.path), place.boundary)
    this.#diagnostics = diagnostics
    this.#targets = ['targets', 'targetCustomizations', 'overrideTargets'].flatMap((list) =>
      listAt(this.#fields, list).map((_, i) => [list, i]),
    )
  }

  manifest(namespace: string): Manifest | undefined {
    const fields = this.#fields
    const options = Object.entries(this.#withFiles([], ['spec'])).filter(([field]) => !NOT_COPIED.has(field))
    const targets: Value[] = this.#targets.map((at, i) => {
      const target = this.#withFiles(at, ['spec', 'targets', i])
      return { ...target, name: textAt(target, 'name') ?? `target${String(i).padStart(3, '0')}` }
    })
    // Fleet wraps plain manifests in a chart, and only those in `templates` see its values.
    if (!this.#installsChart && !existsSync(join(dirname(this.#place.path), 'templates'))) return undefined
    // With no field to say so, Fleet runs this on what the chart renders.
    this.#addResource('kustomization.yaml', [])
    const resources = [...this.#resources].map(([name, { content }]) => ({ name, content }))
    const inherited = isSet(fields.overrideTargets) ? [] : [ANY_CLUSTER]
    const spec = {
      ...Object.fromEntries(options),
      targets: [...targets, ...inherited],
      targetRestrictions: [...listAt(fields, 'targetRestrictions'), ...listAt(fields, 'overrideTargets'), ...inherited],
      ...(resources.length > 0 && { resources }),
    }
    const object = {
      apiVersion: 'fleet.cattle.io/v1alpha1',
      kind: 'Bundle',
      metadata: { name: this.#name(), namespace, ...(isMap(fields.labels) && { labels: fields.labels }) },
      spec,
      [ORIGINS]: this.#origins,
    } as KubeObject
    const document = {
      file: this.#document.file,
      value: object,
      slice: () => ({ text: JSON.stringify(object), line: 1 }),
    }
    return { document, object, scope: this.#place.scope, madeBy: 'Fleet', locate: (spot) => this.#locate(spot) }
  }

  /** Fleet's own default starts with the GitRepo's name. This one is the same in every copy of the tree. */
  #name(): string {
    const chart = textAt(this.#fields, 'helm', 'chart') ?? textAt(this.#fields, 'helm', 'repo') ?? ''
    return (
      textAt(this.#fields, 'name') ??
      textAt(this.#fields, 'helm', 'releaseName') ??
      chartMetadataIn(this.#resources.get(chartFileOf(chart))?.content ?? '')?.name ??
      chartAt(chart).name ??
      basename(dirname(this.#place.path))
    )
  }

  /** The options at `at` in the file, as they stand at `field` in the Bundle: with their values files merged in. */
  #withFiles(at: Path, field: Path): ValueMap {
    const options = getAt(this.#fields, at) as ValueMap
    const [chart, repo] = ['chart', 'repo'].map(
      (key) => textAt(options, 'helm', key) ?? textAt(this.#fields, 'helm', key),
    )
    // A folder of the chart's name beats even what Fleet downloads from `repo`.
    const isLocal = this.#addChart(chart ?? repo ?? '', [...at, 'helm', 'chart'])
    this.#installsChart ||= isLocal || (chart ?? repo) !== undefined

    const list = [...at, 'helm', 'valuesFiles']
    let names = listAt(this.#fields, ...list) as readonly string[]
    if (names.length > MAX_SOURCES) throw new InputError(`more than ${MAX_SOURCES} values files`, this.#at(list))
    if (at.length === 0 && names.length > 0 && (chart ?? repo) === undefined) {
      this.#diagnostics.warn('Fleet reads these files only if helm.chart or helm.repo is set', this.#at(list))
      names = []
    }
    const inline = [...at, 'helm', 'values']
    const parts: Omit<Origin, 'field'>[] = [
      {
        source: `${displayPath(this.#document.file)} ${formatPath(inline)}`,
        values: (getAt(this.#fields, inline) ?? {}) as ValueMap,
        locate: (path) => this.#at([...inline, ...path]),
      },
      ...names.map((name, i) => {
        const file = this.#folder.valuesFile(name, () => this.#at([...list, i]))
        return { source: file.file, values: file.value, locate: (path: Path) => positionOf(file, path) }
      }),
    ]
    const all = parts.map(({ values }) => values)
    for (const [i, part] of parts.entries()) {
      const values = surviving(part.values, all.slice(i + 1))
      this.#origins.push({ ...part, values, field: [...field, 'helm', 'values'] })
    }
    const merged = mergeAll(all)
    return isSet(merged) ? withValue(options, ['helm', 'values'], merged) : options
  }

  #addChart(path: string, namedAt: Path): boolean {
    const found = path.includes('://') ? undefined : this.#addResource(chartFileOf(path), namedAt)
    if (found && !chartMetadataIn(found.content))
      throw new InputError("it must be YAML that gives the chart's name and version", { file: found.file })
    return found !== undefined
  }

  #addResource(name: string, namedAt: Path): ReturnType<BundleFolder['file']> {
    const found = this.#resources.get(name) ?? this.#folder.file(name, () => this.#at(namedAt))
    if (found) this.#resources.set(name, found)
    return found
  }

  #locate({ field, path = [] }: Spot = { field: [] }): Position {
    const whole = [...field, ...path]
    const origins = this.#origins.filter((origin) => startsWith(whole, origin.field))
    const inValues = whole.slice(origins[0]?.field.length)
    const depths = origins.map(({ values }) => depthIn(values, inValues))
    const origin = origins[depths.indexOf(Math.max(...depths))]
    if (origin) return origin.locate(inValues)
    const [top, list, index, ...rest] = whole
    if (top !== 'spec') return this.#at([])
    const resource = list === 'resources' && typeof index === 'number' && [...this.#resources.values()][index]
    if (resource) return { file: resource.file, line: 1 }
    if (list !== 'targets') return this.#at(whole.slice(1))
    const target = typeof index === 'number' ? this.#targets[index] : undefined
    return target ? this.#at([...target, ...rest]) : this.#locate({ field: ['spec', ...rest] })
  }

  #at(path: Path): Position {
    return positionOf(this.#document, asSpelt(this.#document.value, path))
  }
}
