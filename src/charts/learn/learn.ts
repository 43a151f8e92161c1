// Learns a ChartProfile by rendering a chart. The caller runs Helm.
import { groupBy } from '../../base/group-by.ts'
import { pathKey } from '../../images/named-image.ts'
import type { ImageSpec } from '../../images/profile.ts'
import type { ChartProfileSpec, Profile } from '../../policy/kinds.ts'
import { textAt } from '../../values/fields.ts'
import { covers, formatPath, isConcrete, parsePattern, type Pattern } from '../../values/pattern.ts'
import { getAt, merge } from '../../values/tree.ts'
import { canonicalJson, parseJson, type ValueMap } from '../../values/value.ts'
import { guessEntries, keysOf, ownKeyOf } from './analogy.ts'
import { traceBlanks } from './blanks.ts'
import { lastKey, settableLeaves } from './candidates.ts'
import { ChartText } from './chart-text.ts'
import { entriesOf, type Formula, type Span } from './formula.ts'
import { inheritedEntries } from './inherit.ts'
import { Markers, withSettings, withWords, type Render, type RenderChart } from './probe.ts'
import { learnPullSecrets } from './pull-secrets.ts'
import { scenariosOf, traceOptions, type ChartFacts } from './scenarios.ts'
import { entriesWithoutSeeds, ownTextCheck, restsOn, textsOf } from './seeds.ts'
import { traceDefaults, type Trace } from './trace.ts'
import { verify } from './verify.ts'

export interface Lesson {
  chart: ChartFacts
  text: ChartText
  /**
   * `seed`: values that a person chose; every optional feature is turned on as well, for releases yet unknown.
   * `releases`: the values of the releases at hand, which takes far fewer renders.
   */
  from: { seed: ValueMap } | { releases: readonly ValueMap[] }
  /** An earlier result for the same chart, to add to. */
  known?: ChartProfileSpec
  /** The profiles that come with valuesguard for a chart of this name. */
  bundled?: readonly Profile[]
  /** Learned paths that start with a match of one of these are written with its wildcards. */
  wildcards: readonly Pattern[]
  /** Values with which the chart picks other default images, which probing cannot find out. */
  unless: readonly string[]
  render: RenderChart
  onStep: (step: string) => void
}

type Use = Formula['use']

const USES: readonly Use[] = ['default', 'optional', 'test']

export async function learnProfile(lesson: Lesson): Promise<ChartProfileSpec> {
  const { chart, text, from, known } = lesson
  const render = withWords(lesson.render)
  const markers = new Markers()
  lesson.onStep('rendering with the defaults')
  const scenarios =
    'seed' in from
      ? [{ values: from.seed, rendering: await render(from.seed, { schema: true }), optional: false }]
      : await scenariosOf(from.releases, render)
  const switches = scenarios
    .flatMap(({ rendering }) => settableLeaves(rendering.values))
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
  const traces: Trace[] = []
  for (const scenario of scenarios) traces.push(await traceDefaults(scenario, permissive, markers))
  if ('seed' in from && traces[0]) traces.push(...(await traceOptions(traces[0], lesson, permissive, markers)))
  const probed = await probeBlanks(traces, lesson, permissive, markers)
  const isChartsOwn = ownTextCheck('seed' in from ? [] : from.releases, text)
  const traced = entriesFrom(probed, lesson).filter((entry) => textsOf(entry).every(isChartsOwn))
  const proven = distinct([...traced, ...(known?.images ?? []).filter(({ verified }) => verified !== false)])
  const { values = {}, rendering } = traces.at(-1) ?? {}
  const guessed = guessEntries(
    rendering?.values ?? {},
    proven,
    chart.subcharts.map(({ key }) => key),
  ).filter((entry) => !restsOn(entry, values) && textsOf(entry).every(isChartsOwn))
  const read = new Set([...proven, ...guessed].flatMap(keysOf).map(formatPath))
  const inherited = inheritedEntries(lesson.bundled ?? [], chart, merge(rendering?.values ?? {}, chart.defaults))
  const guessedBefore = distinct([...(known?.images ?? []), ...inherited]).filter(
    (entry) => entry.verified === false && !read.has(formatPath(ownKeyOf(entry))),
  )

  lesson.onStep('probing for pull secrets')
  const found = await learnPullSecrets(probed, text, permissive, markers)
  const secrets = [...(known?.pullSecrets ? [known.pullSecrets] : []), ...(known?.otherPullSecrets ?? []), ...found]
  const [pullSecrets, ...otherPullSecrets] = [...groupBy(secrets, ({ path }) => path).values()].map(([first]) => first)

  lesson.onStep('verifying')
  const draft = {
    chart: chart.name,
    images: [...proven, ...guessed, ...guessedBefore],
    switches: [...new Set([...(known?.switches ?? []), ...switches.map(formatPath)])],
  }
  const { images, missed } = await verify(draft, traces, render)
  const tried = new Set(traces.flatMap(({ formulas }) => [...formulas.values()].map(({ image }) => image)))
  const left = [
    ...missed.filter(({ image }) => isChartsOwn(image)),
    ...(known?.unreachable ?? []).filter(({ image }) => !tried.has(image)),
  ]
  const unreachable = [...groupBy(left, ({ image }) => image)].map(([image, same]) => ({ image, use: firstUse(same) }))
  return {
    chart: chart.name,
    learnedFrom: chart.version,
    images: distinct(images.map((entry) => generalised(resting(entry, lesson.unless), lesson.wildcards))).sort((a, b) =>
      a.path.localeCompare(b.path, 'en'),
    ),
    switches: draft.switches.length > 0 ? draft.switches : undefined,
    pullSecrets,
    otherPullSecrets: otherPullSecrets.length > 0 ? otherPullSecrets : undefined,
    unreachable: unreachable.length > 0 ? unreachable : undefined,
  }
}

/** Completes the traces that entries are made from, and gives those. */
async function probeBlanks(traces: readonly Trace[], lesson: Lesson, render: Render, markers: Markers): Promise<Trace[]> {
  // The last scenario has the most in it. An earlier one adds only what a later switch turned off.
  const probed: Trace[] = []
  const known = new Set<string>()
  for (const trace of traces.toReversed()) {
    const found = [...trace.formulas].map(([place, { image }]) => `${place} ${image}`)
    if ('seed' in lesson.from && found.every((key) => known.has(key)) && probed.length > 0) continue
    for (const key of found) known.add(key)
    lesson.onStep('probing values that have no default')
    await traceBlanks(trace, lesson.text, render, markers)
    probed.push(trace)
  }
  const byDefault = traces[0]?.formulas
  for (const [place, formula] of probed.flatMap(({ formulas }) => [...formulas])) {
    if (byDefault?.get(place)?.image === formula.image && formula.use === 'optional') formula.use = 'default'
  }
  return probed
}

/** The use that says most; absent for the default. */
function firstUse(items: readonly { use?: Use }[]): Use | undefined {
  const use = USES.find((wanted) => items.some((item) => (item.use ?? 'default') === wanted))
  return use === 'default' ? undefined : use
}

function distinct(entries: readonly ImageSpec[]): ImageSpec[] {
  // A stored profile comes back with its keys sorted.
  const groups = groupBy(entries, (entry) => canonicalJson(parseJson(JSON.stringify({ ...entry, use: undefined })) ?? null))
  return [...groups.values()].map((same) => ({ ...same[0], use: firstUse(same) }))
}

function entriesFrom(traces: readonly Trace[], { from, chart }: Lesson): ImageSpec[] {
  const all = traces.flatMap(({ formulas, values }) => [...formulas.values()].map((formula) => ({ ...formula, values })))
  const sameImages = groupBy(all, ({ name, spans }) => `${name} ${pathKey(spans[0]?.path ?? [])}`)
  const best = [...sameImages.values()].flatMap((same) => {
    const whole = same.filter(({ partial }) => !partial)
    return whole.length > 0 ? whole : same
  })
  if ('releases' in from) return distinct(entriesWithoutSeeds(best))
  const defaultOf = ({ path, text }: Span): string | undefined =>
    path && getAt(from.seed, path) ? textAt(chart.defaults, ...path) : text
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
