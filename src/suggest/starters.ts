// For each chart, a policy that its releases meet as they are. The engine decides which those are, and checks the result.
import type { ChannelName } from '../adapters/model.ts'
import { groupBy } from '../base/group-by.ts'
import { nameOf } from '../check/results.ts'
import type { ReviewedRelease } from '../check/review-manifests.ts'
import { isRefusal, type Settings } from '../engine/index.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { escapeGlob } from '../policy/glob.ts'
import { describeError, parseResource, type Parsed } from '../policy/parse.ts'
import { inlineProblem } from '../values/inline.ts'
import { formatPath } from '../values/pattern.ts'
import { TreeEditor } from '../values/tree-editor.ts'
import type { Leaf } from '../values/tree.ts'
import { canonicalJson, type ValueMap } from '../values/value.ts'
import { mayBeCredential } from './credentials.ts'
import { keysInUse, type KeyInUse } from './keys-in-use.ts'
import { claimName, globFor, nameablePart, selectorFor } from './names.ts'
import { resourceOf, type Review } from './review.ts'

export interface Starter {
  name: string
  chart: string
  releases: number
  keys: KeyInUse[]
  defaults: ValueMap
  /** How many shared values were left out because they may be credentials. */
  withheld: number
  channels: { name: ChannelName; releases: string[] }[]
  /** The releases that no such policy could admit. */
  excluded: { selector: ValueMap; reason: string }[]
  /** What the policy may have got wrong, for want of an input. */
  doubts: string[]
}

export interface Starters {
  starters: Starter[]
  releases: ReviewedRelease[]
}

interface Member extends ReviewedRelease {
  settings: Settings
}

export async function suggestStarters(review: Review, depth: number, diagnostics: Diagnostics): Promise<Starters> {
  const names = new Set<string>()
  const charts = chartsOf(await review([]), diagnostics).map((chart) => ({
    chart,
    name: claimName(`${chart}-starter`, names),
  }))
  // A release can fit the policies of several charts, and one that is only presumed shows once its chart is named.
  const open = charts.map(({ name, chart }) => policyOf(name, { match: matchFor(chart), allowOnly: ['**'] }))
  const members = (await review(open, diagnostics)).map((one) => ({ ...one, settings: one.report.settings() }))
  const starters = charts.flatMap(({ name, chart }) => {
    const own = members.filter(({ report }) => report.matched.policies.includes(name))
    return own.length > 0 ? starterFor(name, chart, own, depth, diagnostics) : []
  })

  const enforced = starters.map((starter) => policyOf(starter.name, specOf(starter)))
  for (const { report, manifest } of await review(enforced)) {
    for (const [name, [{ rule, message }]] of groupBy(report.findings.filter(isRefusal), ({ policy }) => policy)) {
      if (name === undefined) {
        diagnostics.warn(`${nameOf(report)} is denied with no policy at all. ${message}`, manifest.locate())
        continue
      }
      const why = rule === 'allowOnly' ? 'It sets a key that the policy cannot list.' : message
      const reason = `${nameOf(report)} is excluded from ${name}. ${why}`
      starters.find((one) => one.name === name)?.excluded.push({ selector: selectorFor(report.settings()), reason })
      diagnostics.skip('leftOut', reason, manifest.locate())
    }
  }
  return { starters, releases: members }
}

export function matchFor(chart: string): ValueMap[] {
  return [{ charts: [escapeGlob(chart)] }]
}

function chartsOf(releases: readonly ReviewedRelease[], diagnostics: Diagnostics): string[] {
  const charts = releases.flatMap(({ report, manifest }) => {
    const chart = report.settings().chart ?? report.chart
    if (chart && globFor(chart) === escapeGlob(chart) && nameablePart([chart]).length > 0) return chart
    diagnostics.skip('chart', `${nameOf(report)} gets no policy: a selector cannot name its chart`, manifest.locate())
    return []
  })
  return [...new Set(charts)].sort()
}

function starterFor(name: string, chart: string, members: Member[], depth: number, diagnostics: Diagnostics): Starter {
  const shared = sharedValues(members)
  const harmless = shared.filter((leaf) => !mayBeCredential(leaf))
  const defaults = new TreeEditor<ValueMap>({})
  for (const { path, value } of harmless.filter(canBeDefault)) defaults.set(path, value)
  const uses = members.flatMap(({ report, settings }) => settings.channels.map((channel) => ({ channel, report })))
  const doubts = members.flatMap((member) => {
    const own = doubtsAbout(member)
    for (const [reason, message] of own) diagnostics.skip(reason, message, member.manifest.locate())
    return own.map(([, message]) => message)
  })
  const paths = members.map(({ settings }) => settings.paths)
  return {
    name,
    chart,
    releases: members.length,
    keys: keysInUse(paths, depth),
    defaults: defaults.snapshot(),
    withheld: shared.length - harmless.length,
    channels: Array.from(
      groupBy(
        uses.toSorted((a, b) => a.channel.localeCompare(b.channel)),
        ({ channel }) => channel,
      ),
      ([channel, users]) => ({ name: channel, releases: [...new Set(users.map(({ report }) => nameOf(report)))] }),
    ),
    excluded: [],
    doubts: [...new Set(doubts)],
  }
}

function doubtsAbout({ report, settings }: Member): ['chart' | 'unreadable', string][] {
  const doubts: ReturnType<typeof doubtsAbout> = settings.unread.map((source) => [
    'unreadable',
    `${nameOf(report)}: ${source} was not read, so allowOnly may lack its keys`,
  ])
  const guess = `${nameOf(report)}: its chart's name is not known, and was taken to be ${report.chart ?? ''}`
  return settings.chart === undefined ? [...doubts, ['chart', guess]] : doubts
}

/** One release shares nothing: its values would only be repeated. */
function sharedValues(members: readonly Member[]): Leaf[] {
  const leaves = members.length < 2 ? [] : members.flatMap(({ settings }) => settings.values)
  const alike = groupBy(leaves, ({ path, value }) => canonicalJson([[...path], value]))
  return [...alike.values()].filter(({ length }) => length === members.length).map(([leaf]) => leaf)
}

/** `kubectl apply` drops a null, and `defaults` refuses a key that looks like a wildcard. */
function canBeDefault({ path, value }: Leaf): boolean {
  const isSpelt = nameablePart(path).length === path.length && !path.includes('*') && !path.includes('**')
  return value !== null && isSpelt && !inlineProblem([...path, value])
}

function specOf({ chart, defaults, keys, channels }: Starter): ValueMap {
  return {
    match: matchFor(chart),
    defaults,
    allowOnly: keys.map(({ pattern }) => formatPath(pattern)),
    allowChannels: channels.map(({ name }) => name),
  }
}

function policyOf(name: string, spec: ValueMap): Parsed {
  const parsed = parseResource(resourceOf('ValuesPolicy', name, spec))
  if (parsed.ok) return parsed
  throw new InputError(`no valid policy can be made for ${name}: ${parsed.errors.map(describeError).join('; ')}`)
}
