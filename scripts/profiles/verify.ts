// Tries a profile on one version of its chart.
import { RenderError } from '../../src/charts/helm.ts'
import { withSettings, type RenderChart, type Rendering } from '../../src/charts/learn/probe.ts'
import { TRIAL_MIRROR } from '../../src/charts/learn/verify.ts'
import { placeImage } from '../../src/images/mirror.ts'
import { planImages } from '../../src/images/plan.ts'
import type { ImageSpec } from '../../src/images/profile.ts'
import { hasHost, parseImage, splitVersion } from '../../src/images/reference.ts'
import { isImage, wordsOf, type Word } from '../../src/images/rendered.ts'
import type { ChartProfileSpec } from '../../src/policy/kinds.ts'
import { textAt } from '../../src/values/fields.ts'
import { isConcrete, parsePattern } from '../../src/values/pattern.ts'
import type { ValueMap } from '../../src/values/value.ts'

/** Where TRIAL_MIRROR moves images. */
const HOST = 'mirror.invalid'

export interface Trial {
  version: string
  /** The chart's own values.yaml. */
  defaults: ValueMap
  /** Values without which the chart does not render. */
  seed: ValueMap
  render: RenderChart
  /** The render with the seed alone, made when first asked for. */
  bare: () => Promise<Rendering>
}

/** Why the profile does not fit this version; empty when it does. Rejects when the chart does not render by itself. */
export async function faultsOf(spec: ChartProfileSpec, trial: Trial): Promise<string[]> {
  const entries = spec.images ?? []
  const stale = entries.flatMap((entry) => staleDefaults(entry, trial.defaults))
  if (stale.length > 0) return stale

  let words: Word[]
  try {
    words = wordsIn(await trial.render(mirrored(spec, trial), { schema: true }))
  } catch (error) {
    if (!(error instanceof RenderError)) throw error
    await trial.bare()
    return [`the chart refuses the values: ${error.message}`]
  }
  const known = new Set(spec.unreachable?.map(({ image }) => nameIn(image)))
  const faults = words.flatMap((word) => {
    if (word.text.includes(HOST)) return isWellFormed(word) ? [] : [`${word.text} is corrupt`]
    return isImage(word) && !word.test && !known.has(nameIn(word.text)) ? [`${word.text} stays outside`] : []
  })
  if (faults.length > 0 || entries.every((entry) => isConfirmed(entry, trial.defaults))) return faults

  // A name can be well formed and still be another version's, where a template or a subchart holds the default.
  const bare = await trial.bare()
  const expected = new Set(wordsIn(bare).map(({ text }) => placeInMirror(text)))
  const strangers = words.filter(
    ({ text }) => text.startsWith(HOST) && splitVersion(text)[1] !== '' && !expected.has(text),
  )
  return [
    ...entries.flatMap((entry) => staleDefaults(entry, bare.values)),
    ...strangers.map(({ text }) => `${text} is none of the chart's images`),
  ]
}

function mirrored({ chart, learnedFrom, images, switches }: ChartProfileSpec, { seed, version }: Trial): ValueMap {
  const policies = { profilesFor: () => [{ name: chart, chart, learnedFrom, images, switches }] }
  const { edits } = planImages({
    values: seed,
    charts: [chart],
    chartVersion: version,
    mirrors: [TRIAL_MIRROR],
    policies,
  })
  return withSettings(
    seed,
    edits.map(({ path, value }) => [path, value]),
  )
}

function wordsIn({ manifests }: Rendering): Word[] {
  return [...wordsOf(manifests).values()]
}

function nameIn(reference: string): string {
  return splitVersion(reference)[0]
}

function placeInMirror(image: string): string | undefined {
  const placed = placeImage(image, [TRIAL_MIRROR])
  return placed.state === 'moved' ? placed.reference : undefined
}

/** The mirror's host, then one other host. Outside a container, a chart may hand on just the start of a name. */
function isWellFormed({ text, context }: Word): boolean {
  const [first, origin, ...path] = text.split('/')
  if (first !== HOST || origin === HOST || hasHost(path.join('/'))) return false
  return context !== 'container' || (hasHost(`${origin ?? ''}/`) && parseImage(text) !== undefined)
}

function plainTextAt(values: ValueMap, key: string): string | undefined {
  const path = parsePattern(key)
  const text = isConcrete(path) ? textAt(values, ...path) : undefined
  return text === '' || text?.includes('{{') ? undefined : text
}

/** Where the chart's values contradict the entry. This covers optional images too, which no render shows. */
function staleDefaults(entry: ImageSpec, defaults: ValueMap): string[] {
  const parts = [entry, ...(entry.rest ?? [])]
  const unset = [...(entry.prefixedBy ?? []), ...parts.flatMap(({ outrankedBy = [] }) => outrankedBy)]
  return [...parts, ...unset.map((path) => ({ path, default: '' }))].flatMap(({ path, default: assumed }) => {
    const actual = path === undefined ? undefined : plainTextAt(defaults, path)
    if (actual === undefined || assumed === undefined || nameIn(actual) === nameIn(assumed)) return []
    return [`${path ?? ''} is ${actual}, not ${assumed || 'empty'}`]
  })
}

/** Whether values.yaml spells out every part of the name, for an image that a render can show. */
function isConfirmed(entry: ImageSpec, defaults: ValueMap): boolean {
  return (
    entry.use === 'optional' ||
    [entry, ...(entry.rest ?? [])].every(
      ({ path, default: assumed }) => !assumed || (path !== undefined && plainTextAt(defaults, path) !== undefined),
    )
  )
}
