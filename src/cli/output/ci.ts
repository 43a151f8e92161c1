// Reports for programs. A CI system's holds the faults in the input too, so that a broken file shows where findings do.
import { isAbsolute, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { jsonText, lines, printable } from '../../base/text.ts'
import { findingsOf, identityOf, nameOf, skippedIn, type Results } from '../../check/results.ts'
import { formatPosition, type Position } from '../../io/input-error.ts'
import { packagePath } from '../../io/package-root.ts'
import { STDIN_NAME } from '../../io/read-file.ts'
import { linkTo, readRuleSections } from '../rule-docs.ts'
import { version } from '../version.ts'
import { asJunit, unreadableInputs } from './junit.ts'
import { sentenceOf } from './terminal.ts'
import { summaryOf } from './text.ts'

interface Annotation {
  rule: string
  level: 'error' | 'warning' | 'note'
  text: string
  position: Position | undefined
}

const LEVELS = { deny: 'error', warn: 'warning', audit: 'note' } as const

function annotationsOf({ releases, diagnostics }: Results): Annotation[] {
  return [
    ...diagnostics.map(({ level, reason, position }) => ({ rule: 'file', level, text: reason, position })),
    ...releases.flatMap((release) =>
      findingsOf(release).map((finding) => {
        const text = `${nameOf(release.report)}: ${sentenceOf(finding)}`
        return { rule: finding.rule, level: LEVELS[finding.severity], text, position: finding }
      }),
    ),
  ]
}

export function asSarif(results: Results): string {
  const rules = Array.from(readRuleSections(), ([id, { meaning, remedy }]) => ({
    id,
    shortDescription: { text: meaning },
    // A viewer on another machine cannot follow the link, so the report holds the text too.
    help: { text: remedy.replace(/[{}]/g, '$&$&') },
    helpUri: new URL(linkTo(id), pathToFileURL(packagePath('package.json'))).href,
  }))
  const found = annotationsOf(results).map(({ rule, level, text, position }) => ({
    ruleId: rule,
    level,
    // Square brackets would make a link, and braces a placeholder.
    message: {
      text: printable(text)
        .replace(/[\\[\]]/g, '\\$&')
        .replace(/[{}]/g, '$&$&'),
    },
    // GitHub rejects a whole upload for one result that has no location.
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: uriOf(position?.file) },
          region: { startLine: position?.line ?? 1 },
        },
      },
    ],
  }))
  const run = { tool: { driver: { name: 'valuesguard', version: version(), rules } }, results: found }
  return jsonText({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] })
}

function uriOf(file: string | undefined): string {
  if (file === undefined) return 'no-file'
  if (file === STDIN_NAME) return 'standard-input'
  return isAbsolute(file) ? pathToFileURL(file).href : file.split(sep).map(encodeURIComponent).join('/')
}

export function asGithub(results: Results): string {
  const data = (text: string): string => printable(text).replaceAll('%', '%25')
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent)
  const commands = annotationsOf(results).map(({ rule, level, text, position }) => {
    const place =
      position && position.file !== STDIN_NAME ? `file=${property(position.file)},line=${position.line ?? 1},` : ''
    return `::${level === 'note' ? 'notice' : level} ${place}title=valuesguard ${rule}::${data(text)}`
  })
  return lines([...commands, summaryOf(results)])
}

export function asJunitReport({ releases, diagnostics }: Results): string {
  const judged = releases.map((release) => {
    const findings = findingsOf(release)
    const said = (denies: boolean): string[] =>
      findings
        .filter(({ severity }) => (severity === 'deny') === denies)
        .map((finding) => `${formatPosition(finding)}: ${sentenceOf(finding)}`)
    const position = release.manifest.locate()
    return {
      group: position.file,
      name: nameOf(release.report),
      position,
      failures: release.unknown && !release.report.allowed ? ['The verdict is unknown.'] : said(true),
      notes: said(false),
    }
  })
  return asJunit('valuesguard check', [...unreadableInputs(diagnostics), ...judged])
}

export function asJson(results: Results): string {
  const { releases } = results
  return jsonText({
    releases: releases.map((release) => {
      const { report, unknown } = release
      const findings = findingsOf(release).map((finding) => ({ ...finding, help: linkTo(finding.rule) }))
      const { generatedBy } = release.manifest
      return { ...identityOf(report), generatedBy, allowed: report.allowed, unknown, values: report.values(), findings }
    }),
    skipped: skippedIn(results),
  })
}
