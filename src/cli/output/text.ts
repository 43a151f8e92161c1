import { count, lines, printable } from '../../base/text.ts'
import { findingsOf, isGoverned, nameOf, type Results } from '../../check/results.ts'
import type { ReviewedRelease } from '../../check/review-manifests.ts'
import { helpFor } from '../../engine/index.ts'
import { formatPosition } from '../../io/input-error.ts'
import { notJudged, sentenceOf, SEVERITY_STYLES, type Paint } from './terminal.ts'

export function headingOf(release: ReviewedRelease, paint: Paint): string {
  const { allowed, chart } = release.report
  const { generatedBy } = release.manifest
  const about = [
    chart === undefined ? [] : `chart ${chart}`,
    generatedBy === undefined ? [] : `from ${generatedBy}`,
    formatPosition(release.manifest.locate()),
  ]
    .flat()
    .join(', ')
  const verdict = release.unknown
    ? paint('yellow', 'unknown')
    : allowed
      ? paint('green', 'admitted')
      : paint('red', 'denied')
  return `${paint('bold', printable(nameOf(release.report)))}: ${verdict} ${paint('dim', printable(`(${about})`))}`
}

export function findingRows(release: ReviewedRelease, paint: Paint): string[] {
  return findingsOf(release).map((finding) => {
    const severity = paint(SEVERITY_STYLES[finding.severity], `${finding.severity}:`)
    return `  ${severity} ${printable(`${formatPosition(finding)}: ${sentenceOf(finding)}`)}`
  })
}

export function releaseRows(release: ReviewedRelease, paint: Paint): string[] {
  return [headingOf(release, paint), ...findingRows(release, paint)]
}

export function summaryOf(results: Results): string {
  const { releases, diagnostics } = results
  const admitted = releases.filter(({ report, unknown }) => report.allowed && !unknown).length
  const unknown = releases.filter((release) => release.unknown).length
  const errors = diagnostics.filter(({ level }) => level === 'error').length
  const verdicts = `${count(releases.length, 'release')}: ${admitted} admitted, ${releases.length - admitted - unknown} denied`
  const governed = releases.some(isGoverned)
  return [
    unknown > 0 ? `${verdicts}, ${unknown} unknown` : verdicts,
    ...notJudged(results),
    ...(governed || unknown > 0 || releases.length === 0 ? [] : ['no policy or mirror applies']),
    ...(errors > 0 ? [`${count(errors, 'error')} in the input`] : []),
  ].join('; ')
}

export function asText(results: Results, paint: Paint): string {
  if (results.releases.length === 0) return notJudged(results).length > 0 ? lines([summaryOf(results)]) : ''
  const help = helpFor(results.releases.flatMap(({ report }) => report.findings))
  return lines([...results.releases.flatMap((release) => releaseRows(release, paint)), '', ...help, summaryOf(results)])
}
