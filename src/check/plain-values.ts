// The values that admission would write into a release object, for someone who runs Helm with no controller.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { chartAt } from '../adapters/chart-name.ts'
import { PLAIN_VALUES, standInFor } from '../adapters/plain-helm.ts'
import { readChartFolder } from '../charts/folder.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import type { ObjectSource } from '../io/object-source.ts'
import { stdinAmong } from '../io/read-file.ts'
import { readValueFlags, type ValueFlags } from '../io/value-flags.ts'
import { NO_OBJECTS, refOf } from '../kube/object.ts'
import type { LiveCluster } from '../live/live-cluster.ts'
import { OVERLAY } from '../policy/kinds.ts'
import { PolicyStore } from '../policy/policy-store.ts'
import { objectOf, type Manifest } from '../repo/manifests.ts'
import { documentsAt, exportedAs, parseOurs, readPolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { Repositories } from '../repo/repositories.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import { withShelf } from './charts/chart-shelf.ts'
import { reviewWithCharts } from './charts/review-charts.ts'
import type { InputOptions } from './input-options.ts'
import { noteUnread, policySourceOf, wantsCluster, withCluster } from './policy-source.ts'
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
  if (paths.length === 0 && !wantsCluster(options))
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
  const files = readPolicyFiles(paths, stdin)
  const store = new PolicyStore({})
  for (const document of paths.flatMap((path) => documentsAt(path, new Diagnostics(), stdin))) {
    if (document.value.kind !== OVERLAY.kind || exportedAs(document.value)) continue
    const overlay = objectOf(document, namespace)
    parseOurs(overlay, (field) => positionOf(document, field), diagnostics)
    store.update(refOf(overlay), overlay)
  }
  const review = async (cluster?: LiveCluster): Promise<PlainValues> => {
    const source = await policySourceOf(files, cluster, diagnostics)
    const fallback: ObjectSource = {
      get: (ref) => (source.fallback ?? NO_OBJECTS).get(ref),
      // Of two with one name, the later counts.
      overlays: (...release) => [...(source.fallback?.overlays(...release) ?? []), ...store.overlays(...release)],
    }
    const context = { ...source, fallback, diagnostics, repositories: new Repositories(), now: Date.now() }
    const { releases, stored } = await withShelf({ ...options, charts }, diagnostics, (shelf) =>
      reviewWithCharts([manifest], { ...context, shelf }),
    )
    noteUnread(releases, cluster, diagnostics)
    const values = getAt(stored.get(manifest) ?? object, PLAIN_VALUES)
    return { values: isMap(values) ? values : {}, releases, diagnostics }
  }
  return wantsCluster(options) ? withCluster(options, diagnostics, review) : review()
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
