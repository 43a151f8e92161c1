// One release's row of the timeline: a bar for each chart version, and marks for the other revisions.
import semver from 'semver'
import { arrivalsOf, DAY } from '../../../inventory/cadence.ts'
import type { History, RevisionRow } from '../../../inventory/history.ts'
import { describeTime, describeVersion } from '../../../inventory/identity.ts'
import { describeDays } from '../history.ts'
import type { Axis } from './axis.ts'
import { markup, type Markup } from './markup.ts'

/** How a version came in, with the legend's words for it. */
export const STEPS = {
  other: 'first seen, or a commit',
  patch: 'patch',
  minor: 'minor',
  major: 'major',
  back: 'downgrade',
}

/** A label's width for each character, in percent of the narrowest timeline. */
const CHARACTER = 1.05
const THINNEST = 0.5

const percent = (share: number): string => `${share.toFixed(2)}%`
const timeOf = ({ time }: RevisionRow): number => Date.parse(time ?? '')

export function timeline({ revisions, sources }: History, axis: Axis): Markup {
  const dated = revisions.filter(({ time }) => time !== null)
  const arrivals = arrivalsOf(dated)
  const last = dated.at(-1)
  // Helm keeps no separate revision for an uninstall, so that bar is only faded.
  const faded = last?.status === 'uninstalled' && ' faded'
  const bars = arrivals.map((revision, i) => {
    const next = arrivals[i + 1]
    const until = next ? timeOf(next) : axis.end
    const from = Math.min(axis.at(timeOf(revision)), 100 - THINNEST)
    const width = Math.max(THINNEST, axis.at(until) - from)
    const label = describeVersion(revision.version ?? '')
    const ran = describeDays(Math.max(0, until - timeOf(revision)) / DAY)
    return markup`<svg class="bar ${stepTo(revision, arrivals[i - 1])}${!next && faded}" x="${percent(from)}" y="4" width="${percent(width)}" height="18"><title>${label}: from ${describeTime(revision.time)}, for ${ran}</title><rect width="100%" height="18" rx="3"/>${(label.length + 1) * CHARACTER < width && markup`<text x="5" y="13">${label}</text>`}</svg>`
  })
  const marks = dated
    .filter((revision) => !arrivals.includes(revision))
    .map((revision) => {
      const x = percent(Math.min(axis.at(timeOf(revision)), 99.5))
      const title = markup`<title>Revision ${revision.revision}, ${describeTime(revision.time)}: ${revision.status}</title>`
      return revision.status === 'failed'
        ? markup`<svg class="failure" x="${x}" y="0">${title}<path d="M-5 0h10l-5 8z"/></svg>`
        : markup`<circle class="revision" cx="${x}" cy="23" r="2.5">${title}</circle>`
    })
  const oldest = sources.some(({ complete }) => complete) ? undefined : dated[0]
  const gone = oldest && markup`<line class="gone" x2="${percent(axis.at(timeOf(oldest)))}" y1="13" y2="13"/>`
  const grid = axis.ticks.map(({ at }) => markup`<line class="grid" x1="${percent(at)}" x2="${percent(at)}" y2="26"/>`)
  const versions = arrivals.map(({ version }) => describeVersion(version ?? '')).join(', ') || 'none'
  return markup`<svg class="timeline" role="img" aria-label="Versions: ${versions}">${grid}${gone ?? false}${bars}${marks}</svg>`
}

export function scale({ ticks }: Axis): Markup {
  const labels = ticks.map(({ at, label }) => markup`<text x="${percent(at)}" y="17">${label}</text>`)
  return markup`<svg class="timeline scale">${labels}</svg>`
}

function stepTo(revision: RevisionRow, before: RevisionRow | undefined): keyof typeof STEPS {
  const [from, to] = [before?.version, revision.version].map((version) => semver.parse(version))
  if (!from || !to || before?.chart !== revision.chart) return 'other'
  if (to.compare(from) < 0) return 'back'
  return to.major !== from.major ? 'major' : to.minor !== from.minor ? 'minor' : 'patch'
}
