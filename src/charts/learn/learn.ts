// Learns a ChartProfile by rendering a chart. The caller runs Helm.
import { groupBy } from '../../base/group-by.ts'
import { pathKey } from '../../images/named-image.ts'
import type { ImageSpec } from '../../images/profile.ts'
import type { ChartProfileSpec } from '../../policy/kinds.ts'
import { textAt } from '../../values/fields.ts'
import { covers, formatPath, isConcrete, parsePattern, type Pattern } from '../../values/pattern.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { guessEntries } from './analogy.ts'
import { traceBlanks } from './blanks.ts'
import { blankKeys, filledKeys, lastKey, settableLeaves, switchesAbove } from './candidates.ts'
import { entriesOf, type Formula, type Span } from './formula.ts'
import { Markers, renderMost, withSettings, type Render, type Setting } from './probe.ts'
import { learnPullSecrets } from './pull-secrets.ts'
import { traceDefaults, type Trace } from './trace.ts'
import { verify } from './verify.ts'

export interface ChartFacts {
  name: string
  version: string
  /** The chart's own values.yaml. */
  defaults: ValueMap
  /** `key` is where the subchart's values go; `conditions` turn it on. */
  subcharts: readonly { key: string; conditions: readonly Path[] }[]
}

export interface Lesson {
  chart: ChartFacts
  /** Values without which the chart does not render, or that turn more of it on. */
  seed: ValueMap
  /** Learned paths that start with a match of one of these are written with its wildcards. */
  wildcards: readonly Pattern[]
  /** Values with which the chart picks other default images, which probing cannot find out. */
  unless: readonly string[]
  render: Render
  onStep: (step: string) => void
}

type Use = Formula['use']

const USES: readonly Use[] = ['default', 'optional', 'test']
const MAX_SWITCH_ROUNDS = 2

export async function learnProfile(lesson: Lesson): Promise<ChartProfileSpec> {
  const { chart, seed, render } = lesson
  const markers = new Markers()
  lesson.onStep('rendering with the defaults')
  const rendering = await render(seed, { schema: true })
  const switches = settableLeaves(rendering.values)
    .filter(({ path, value }) => lastKey(path) === 'allowInsecureImages' && value === false)
    .map(({ path }) => path)
  const permissive: Render = (values) =>
    render(
      withSettings(
        values,
        switches.map((path) => [path, true]),
      ),
    )

  lesson.onStep('tracing images to their values')
  const traces = await traceScenarios(
    await traceDefaults({ values: seed, rendering, optional: false }, permissive, markers),
    lesson,
    permissive,
    markers,
  )
  // The last scenario has the most in it. An earlier one adds only what a later switch turned off.
  const probed: Trace[] = []
  const known = new Set<string>()
  for (const trace of traces.toReversed()) {
    const found = [...trace.formulas].map(([place, { image }]) => `${place} ${image}`)
    if (found.every((key) => known.has(key)) && probed.length > 0) continue
    for (const key of found) known.add(key)
    lesson.onStep('probing values that have no default')
    await traceBlanks(trace, permissive, markers)
    probed.push(trace)
  }
  const byDefault = traces[0]?.formulas
  for (const [place, formula] of probed.flatMap(({ formulas }) => [...formulas])) {
    if (byDefault?.get(place)?.image === formula.image && formula.use === 'optional') formula.use = 'default'
  }
  const traced = entriesFrom(
    probed.flatMap(({ formulas }) => [...formulas.values()]),
    lesson,
  )
  const defaults = traces.at(-1)?.rendering.values ?? {}
  const guessed = guessEntries(
    defaults,
    traced,
    chart.subcharts.map(({ key }) => key),
  )

  lesson.onStep('probing for pull secrets')
  const [pullSecrets, ...otherPullSecrets] = await learnPullSecrets(probed, permissive, markers)

  lesson.onStep('verifying')
  const draft = { chart: chart.name, images: [...traced, ...guessed], switches: switches.map(formatPath) }
  const { images, missed } = await verify(draft, traces, render)
  const unreachable = [...groupBy(missed, ({ image }) => image)].map(([image, same]) => ({
    image,
    use: firstUse(same),
  }))
  return {
    chart: chart.name,
    learnedFrom: chart.version,
    images: distinct(images.map((entry) => generalised(resting(entry, lesson.unless), lesson.wildcards))).sort((a, b) =>
      a.path.localeCompare(b.path, 'en'),
    ),
    switches: switches.length > 0 ? draft.switches : undefined,
    pullSecrets,
    otherPullSecrets: otherPullSecrets.length > 0 ? otherPullSecrets : undefined,
    unreachable: unreachable.length > 0 ? unreachable : undefined,
  }
}

/** Turns on the subcharts, and the features whose image keys no render has reached. */
async function traceScenarios(
  first: Trace,
  { chart, onStep }: Lesson,
  render: Render,
  markers: Markers,
): Promise<Trace[]> {
  const traces = [first]
  const tried = new Set<string>()
  for (let round = 0, last = first; round < MAX_SWITCH_ROUNDS; round++) {
    const { values, rendering } = last
    const spans = traces.flatMap(({ formulas }) => [...formulas.values()].flatMap((formula) => formula.spans))
    const reached = new Set(spans.map(({ path = [] }) => pathKey(path)))
    const keys = [...filledKeys(rendering.values, []).map(({ path }) => path), ...blankKeys(rendering.values)]
    const conditions = chart.subcharts
      .flatMap(({ conditions }) => conditions)
      .filter((path) => getAt(rendering.values, path) === false)
    const off = [
      ...conditions,
      ...switchesAbove(
        rendering.values,
        keys.filter((path) => !reached.has(pathKey(path))),
      ),
    ]
    const settings = off
      .filter((path) => tried.size < tried.add(pathKey(path)).size)
      .map((path): Setting => [path, true])
    if (settings.length > 0) onStep(`turning on ${settings.length} optional features`)
    const on = await renderMost(settings, (chosen) => render(withSettings(values, chosen)))
    if (!on.rendering) break
    const scenario = { values: withSettings(values, on.accepted), rendering: on.rendering, optional: true }
    traces.push((last = await traceDefaults(scenario, render, markers)))
  }
  return traces
}

/** The use that says most; absent for the default. */
function firstUse(items: readonly { use?: Use }[]): Use | undefined {
  const use = USES.find((wanted) => items.some((item) => (item.use ?? 'default') === wanted))
  return use === 'default' ? undefined : use
}

function distinct(entries: readonly ImageSpec[]): ImageSpec[] {
  const groups = groupBy(entries, (entry) => JSON.stringify({ ...entry, use: undefined }))
  return [...groups.values()].map((same) => ({ ...same[0], use: firstUse(same) }))
}

function entriesFrom(formulas: readonly Formula[], { seed, chart }: Lesson): ImageSpec[] {
  const defaultOf = ({ path, text }: Span): string | undefined =>
    path && getAt(seed, path) ? textAt(chart.defaults, ...path) : text
  const sameImages = groupBy(formulas, ({ name, spans }) => `${name} ${pathKey(spans[0]?.path ?? [])}`)
  const best = [...sameImages.values()].flatMap((same) => {
    const whole = same.filter(({ partial }) => !partial)
    return whole.length > 0 ? whole : same
  })
  return distinct(best.flatMap((formula) => entriesOf(formula, defaultOf)))
}

function resting(entry: ImageSpec, unless: readonly string[]): ImageSpec {
  return unless.length > 0 && entry.default ? { ...entry, replacedBy: [...(entry.replacedBy ?? []), ...unless] } : entry
}

function generalised(entry: ImageSpec, wildcards: readonly Pattern[]): ImageSpec {
  const path = parsePattern(entry.path)
  const pattern = isConcrete(path) && !entry.rest ? wildcards.find((wanted) => covers(wanted, path)) : undefined
  if (!pattern) return entry
  const chartWide = entry.prefixedBy?.filter((key) => key.startsWith('global.'))
  const prefixedBy = chartWide?.length ? chartWide : undefined
  return {
    path: formatPath([...pattern, ...path.slice(pattern.length)]),
    role: entry.role,
    suffix: entry.suffix,
    prefixedBy,
  }
}
