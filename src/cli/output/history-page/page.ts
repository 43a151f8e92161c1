// The history as one HTML file. It has no script and loads nothing.
import { createHash } from 'node:crypto'
import { count } from '../../../base/text.ts'
import { DAY, medianOf } from '../../../inventory/cadence.ts'
import type { History, RevisionRow } from '../../../inventory/history.ts'
import { controllerTitle, describeOwner, describeTime, describeVersion, titleOf } from '../../../inventory/identity.ts'
import type { Inventory } from '../../../inventory/session.ts'
import { describeChanges, describeDays, describeReach } from '../history.ts'
import { axisOver, type Axis } from './axis.ts'
import { markup, type Markup } from './markup.ts'
import { STYLE } from './style.ts'
import { scale, STEPS, timeline } from './timeline.ts'

const PATHS_ON_THE_PAGE = 60
const NONE = '–'

type PageContent = Inventory<History> & { now: number }

export function historyPage(content: PageContent): string {
  const styleHash = createHash('sha256').update(STYLE).digest('base64')
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=1240">
<title>Release history</title>
<style>${STYLE}</style>
</head>
${body(content).text}
</html>
`
}

function body({ releases, warnings, namespace, now }: PageContent): Markup {
  const times = releases.flatMap(({ revisions }) => revisions.flatMap(({ time }) => (time ? Date.parse(time) : [])))
  const axis = axisOver(times, now)
  const scope = namespace === undefined ? 'All namespaces' : `Namespace ${namespace}`
  return markup`<body>
<header>
<div><h1>Release history</h1><p class="soft">${scope}, as of ${describeTime(new Date(now).toISOString())} UTC. Open a row for its revisions.</p></div>
${totals(releases)}
</header>
${warnings.length > 0 && markup`<ul class="warnings">${warnings.map((warning) => markup`<li>${warning}</li>`)}</ul>`}
${legend()}
<main>
<div class="row head"><span>Release</span><span>Owner</span>${scale(axis)}<span>Version</span><span title="Changes of the chart's version">Changes</span><span title="The median time that a version ran">Cadence</span><span title="Time since the version last changed">Last change</span></div>
${releases.length > 0 ? releases.map((release, i) => [heading(release, releases[i - 1]), row(release, axis)]) : markup`<p>No releases found.</p>`}
</main>
<footer>A timeline reaches only as far back as Helm's Secrets and the controller's status do; each row says how far. Cadence is the median time that a chart version ran before another replaced it. The page holds the paths of values, and no value. Written by valuesguard.</footer>
</body>`
}

function totals(releases: readonly History[]): Markup {
  const paces = releases.flatMap(({ cadence }) => cadence.medianDays ?? []).sort((a, b) => a - b)
  const pace = medianOf(paces)
  const figures = {
    releases: releases.length,
    'version changes': releases.reduce((sum, { cadence }) => sum + cadence.versionChanges, 0),
    'median cadence': pace === undefined ? NONE : describeDays(pace),
    'failed at last try': releases.filter(({ revisions }) => revisions.at(-1)?.status === 'failed').length,
  }
  return markup`<dl>${Object.entries(figures).map(([name, figure]) => markup`<div><dt>${name}</dt><dd>${figure}</dd></div>`)}</dl>`
}

function legend(): Markup {
  const entry = (shape: Markup, words: string): Markup =>
    markup`<li><svg aria-hidden="true">${shape}</svg>${words}</li>`
  const entries = [
    Object.entries(STEPS).map(([step, words]) =>
      entry(markup`<rect class="${step}" width="18" height="12" rx="3"/>`, words),
    ),
    entry(markup`<circle class="revision" cx="12" cy="6" r="3"/>`, 'other revision'),
    entry(markup`<path class="failure" d="M7 2h10l-5 8z"/>`, 'failed revision'),
    entry(markup`<line class="gone" x2="18" y1="6" y2="6"/>`, 'older history is gone'),
  ]
  return markup`<ul class="legend">${entries}</ul>`
}

/** Above the first release of each namespace. */
function heading({ namespace, cluster }: History, before: History | undefined): Markup | false {
  const isFirst = before?.namespace !== namespace || before.cluster !== cluster
  return isFirst && markup`<h2>${namespace}${cluster !== null && ` on ${cluster}`}</h2>`
}

function row(release: History, axis: Axis): Markup {
  const { name, controller, owner, revisions, cadence } = release
  const last = revisions.at(-1)
  const version = last?.status === 'uninstalled' ? last.status : describeVersion(last?.version ?? NONE)
  const age = cadence.lastChange && describeDays(Math.max(0, axis.end - Date.parse(cadence.lastChange)) / DAY)
  return markup`<details><summary class="row">
<span title="${titleOf(release)}">${name}</span>
<span class="soft" title="${describeOwner(owner)}">${controllerTitle(controller)}</span>
${timeline(release, axis)}
<span class="${last?.status === 'failed' && 'failed'}" title="${version}: ${last?.status ?? 'no revision'}">${version}</span>
<span>${cadence.versionChanges}</span><span>${cadence.medianDays === null ? NONE : describeDays(cadence.medianDays)}</span><span>${age ? `${age} ago` : NONE}</span>
</summary><div class="revisions">
<p>${count(revisions.length, 'revision')} of chart ${release.chart ?? NONE}, owned by ${describeOwner(owner)}. ${describeReach(release).join(' ')}</p>
${revisions.length > 0 && markup`<table><thead><tr><th>Revision<th>Time (UTC)<th>Status<th>Version<th>App version<th>Values<th>Description</thead><tbody>${revisions.toReversed().map(revisionRow)}</tbody></table>`}
</div></details>
`
}

function revisionRow(row: RevisionRow): Markup {
  const changes = describeChanges(row, PATHS_ON_THE_PAGE).map((change) => markup`<code>${change}</code> `)
  return markup`<tr class="${row.status === 'failed' && 'failed'}"><td>${row.revision}<td>${describeTime(row.time)}<td>${row.status}<td>${describeVersion(row.version ?? NONE)}<td>${row.appVersion ?? NONE}<td>${changes}<td>${row.description ?? ''}</tr>`
}
