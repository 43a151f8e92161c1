// Carries images and charts across an air gap: into a folder on one side, and out of it on the other.
import { join } from 'node:path'
import { originOf } from '../adapters/archive-source.ts'
import { count } from '../base/text.ts'
import { FetchError } from '../charts/fetch/fetch-error.ts'
import type { Capabilities } from '../charts/helm.ts'
import type { InputOptions } from '../check/input-options.ts'
import { fetcherFor, pullCharts, type PullOptions } from '../check/pull.ts'
import { splitVersion } from '../images/reference.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { eachWithProgress } from '../io/progress.ts'
import { isEqual } from '../values/value.ts'
import { listImages, type ImageList, type ImageListOptions } from './image-list.ts'
import { Layout } from './layout.ts'
import { Skopeo, SkopeoError, type RegistryOptions } from './skopeo.ts'
import { byDigest, chartMoves, chartReference, imageTransfers, type Transfer } from './transfers.ts'

export interface CarryResult {
  copied: string[]
  /** How many were there already. */
  unchanged: number
  /** An error for each item that was not carried. */
  problems: Diagnostics
}

/** Where `save` keeps the charts' archives, for `--charts` and for a chart repository that is no registry. */
const CHARTS = 'charts'
const CHART_MS = 120_000
/** The tags under which cosign, and a registry without the referrers API, keep what is attached to a digest. */
const ATTACHED = /^sha256-([\da-f]{64})(\.[a-z]+)?$/

export async function saveMirror(
  paths: string[],
  options: RegistryOptions & PullOptions & InputOptions & Capabilities,
): Promise<CarryResult & Pick<ImageList, 'diagnostics' | 'releases'>> {
  const charts = join(options.to, CHARTS)
  const moves = await chartMoves(paths, options)
  const layout = new Layout(options.to, true)
  const pulled = await pullCharts(paths, { ...options, to: charts })
  const { images, diagnostics, problems, releases } = await listImages(paths, { ...options, charts })
  for (const { level, reason, position } of pulled.problems.all)
    problems[level === 'error' ? 'error' : 'warn'](reason, position)

  const transfers = imageTransfers(images)
  for (const { source, target } of moves) {
    const chart = pulled.charts.find((one) => isEqual(one.source, source))
    if (!chart) continue
    if (source.type === 'oci' && target.type === 'oci') {
      transfers.push({ from: chartReference(source, chart.version), to: chartReference(target, chart.version) })
    } else if ('url' in target) {
      problems.warn(`mirror load reaches only registries: upload ${join(charts, chart.file)} to ${target.url} yourself`)
    }
  }

  const skopeo = new Skopeo(options)
  const result: CarryResult = { copied: [], unchanged: 0, problems }
  const save = async ({ from, to }: Transfer): Promise<string> => {
    const digest = await skopeo.digest(from)
    if (digest === undefined) throw new SkopeoError(`its registry has no ${from}`)
    if (layout.holds(to, digest)) result.unchanged++
    else {
      // By digest, so that a tag which moves meanwhile changes nothing.
      await layout.add(to, (folder) => skopeo.download(`${splitVersion(from)[0]}@${digest}`, folder))
      result.copied.push(to)
    }
    return digest
  }
  const distinct = [...new Map(transfers.map((one) => [one.to, one])).values()]
  await eachOf(
    distinct,
    ({ from }) => from,
    'saved',
    problems,
    async (transfer) => {
      const digests = layout.manifestsOf(await save(transfer))
      const [[from], [to]] = [splitVersion(transfer.from), splitVersion(transfer.to)]
      for (const tag of await skopeo.tags(from)) {
        if (digests.includes(`sha256:${ATTACHED.exec(tag)?.[1] ?? ''}`))
          await save({ from: `${from}:${tag}`, to: `${to}:${tag}` })
      }
    },
  )
  return { ...result, diagnostics, releases }
}

export async function loadMirror(folder: string, options: RegistryOptions): Promise<CarryResult> {
  const [layout, skopeo] = [new Layout(folder), new Skopeo(options)]
  const result: CarryResult = { copied: [], unchanged: 0, problems: new Diagnostics() }
  await eachOf(
    layout.entries,
    ({ target }) => target,
    'loaded',
    result.problems,
    async (entry) => {
      if ((await skopeo.digest(entry.target)) === entry.descriptor.digest) result.unchanged++
      else {
        await layout.send(entry, (files) => skopeo.upload(files, entry.target))
        result.copied.push(entry.target)
      }
    },
  )
  return result
}

/** What the releases would pull from the mirror, and it lacks. Only the mirror is called. */
export async function verifyMirror(
  paths: string[],
  options: RegistryOptions & ImageListOptions & Pick<PullOptions, 'chartCredentials'>,
): Promise<{ missing: string[]; present: number } & Pick<ImageList, 'diagnostics' | 'problems' | 'releases'>> {
  const { images, diagnostics, problems, releases } = await listImages(paths, options)
  const skopeo = new Skopeo(options)
  const wanted = [
    ...new Set(images.flatMap(({ source, mirror, state }) => (state === 'inside' ? source : (mirror ?? [])))),
  ]
  const found = { missing: [] as string[], present: 0 }
  // `listImages` has named each image whose tag is not known.
  const versioned = wanted.filter((image) => splitVersion(image)[1] !== '')
  if (versioned.length < wanted.length)
    problems.error(`${count(wanted.length - versioned.length, 'image')} not checked, for want of a tag`)
  await eachOf(versioned, String, 'checked', problems, async (image) => {
    if ((await skopeo.digest(byDigest(image))) === undefined) found.missing.push(image)
    else found.present++
  })
  const fetcher = fetcherFor(options)
  for (const target of new Map(
    (await chartMoves(paths, options)).map(({ target }) => [JSON.stringify(target), target]),
  ).values()) {
    try {
      const chart = await fetcher.resolve(target, AbortSignal.timeout(CHART_MS))
      if (chart.digest === undefined) await chart.download()
      found.present++
    } catch (error) {
      if (!(error instanceof FetchError)) throw error
      found.missing.push([originOf(target), 'version' in target ? target.version : []].flat().join(' '))
      problems.warn(error.message)
    }
  }
  return { ...found, diagnostics, problems, releases }
}

const ACTIVITIES = { saved: 'Saving', loaded: 'Loading', checked: 'Checking the mirror' }

/** One item's failure is reported, and holds up no other. */
async function eachOf<T>(
  items: readonly T[],
  nameOf: (item: T) => string,
  done: keyof typeof ACTIVITIES,
  problems: Diagnostics,
  work: (item: T) => Promise<void>,
): Promise<void> {
  await eachWithProgress(ACTIVITIES[done], items, nameOf, (item) =>
    work(item).catch((error: unknown) => {
      if (!(error instanceof SkopeoError || (error instanceof InputError && error.position))) throw error
      problems.error(`${nameOf(item)} was not ${done}: ${error.message}`)
    }),
  )
}
