// The values that admission would write into a release object, for someone who runs Helm with no controller.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { chartAt } from '../adapters/chart-name.ts'
import { PLAIN_VALUES, standInFor } from '../adapters/plain-helm.ts'
import { readChartFolder } from '../charts/folder.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { stdinAmong } from '../io/read-file.ts'
import { readValueFlags, type ValueFlags } from '../io/value-flags.ts'
import { NO_OBJECTS, refOf } from '../kube/object.ts'
import { OVERLAY } from '../policy/kinds.ts'
import { PolicyStore } from '../policy/policy-store.ts'
import { objectOf, type Manifest } from '../repo/manifests.ts'
import { bundledProfiles, documentsAt, parseOurs, readPolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { Repositories } from '../repo/repositories.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import { withShelf } from './charts/chart-shelf.ts'
import { reviewWithCharts } from './charts/review-charts.ts'
import type { InputOptions } from './input-options.ts'
import { openCluster } from './live-cluster.ts'
import type { ReviewedRelease } from './review-manifests.ts'

export interface PlainOptions extends InputOptions, ValueFlags {
  /** As Helm takes it. */
  chart: string
  chartVersion?: string
  namespace: string
}

export interface PlainValues {
  values: ValueMap
  releases: ReviewedRelease[]
  diagnostics: Diagnostics
}

export async function plainValues(name: string, options: PlainOptions): Promise<PlainValues> {
  const { policies: paths = [], namespace } = options
  const wantsCluster = options.kubeconfig !== undefined || options.context !== undefined
  if (paths.length === 0 && !wantsCluster)
    throw new InputError('there are no policies: give -p, --kubeconfig or --context')
  const diagnostics = new Diagnostics()
  const { charts = options.charts, ...chart } = await chartOf(options, diagnostics)
  const object = standInFor({ name, namespace, ...chart, values: readValueFlags(options) })
  const file = options.values?.at(-1) ?? options.chart
  const manifest: Manifest = {
    object,
    document: { file, value: object, slice: () => ({ text: '', line: 1 }) },
    scope: [],
    locate: () => ({ file }),
  }

  const stdin = await stdinAmong(paths)
  const store = new PolicyStore({ files: readPolicyFiles(paths, stdin).parsed, bundledProfiles })
  const cluster = wantsCluster ? await openCluster(options, [manifest], store, diagnostics) : undefined
  try {
    for (const document of paths.flatMap((path) => documentsAt(path, new Diagnostics(), stdin))) {
      if (document.value.kind !== OVERLAY.kind) continue
      const overlay = objectOf(document, namespace)
      parseOurs(overlay, (field) => positionOf(document, field), diagnostics)
      store.update(refOf(overlay), overlay)
    }
    const fallback = cluster ?? { ...NO_OBJECTS, overlays: store.overlays }
    const context = {
      diagnostics,
      repositories: new Repositories(),
      policies: store.policies,
      fallback,
      now: Date.now(),
    }
    const { releases, stored } = await withShelf({ ...options, charts }, diagnostics, (shelf) =>
      reviewWithCharts([manifest], { ...context, shelf }),
    )
    const values = getAt(stored.get(manifest) ?? object, PLAIN_VALUES)
    return { values: isMap(values) ? values : {}, releases, diagnostics }
  } finally {
    cluster?.close()
  }
}

/** A chart on disk gives its own name and version, and can be learnt and rendered. */
async function chartOf(
  { chart, chartVersion }: PlainOptions,
  diagnostics: Diagnostics,
): Promise<{ chart: string; version: string | undefined; charts?: string }> {
  if (!existsSync(chart.endsWith('.tgz') ? chart : join(chart, 'Chart.yaml'))) {
    const { name, version } = chartAt(chart)
    if (name === undefined || /^[./]/.test(chart)) throw new InputError('is no chart', { file: chart })
    return { chart: name, version: chartVersion ?? version }
  }
  const [stored] = await readChartFolder(chart, diagnostics)
  return { chart: stored?.name ?? chart, version: stored?.version, charts: chart }
}
