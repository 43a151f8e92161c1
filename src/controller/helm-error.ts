// Picks Helm's error line out of a job's log, and keeps Secrets out of it. Pure.
import { clip, oneLine } from '../base/text.ts'

const LONGEST_LINE = 700
const WITHHELD = "(the rest may quote a Secret, and stays in the job's log)"
const TEMPLATE = String.raw`[\w./-]+\.(?:ya?ml|tpl|txt)(?::\d+){0,2}`

/** Parts of an error that are Helm's own words or a place in the chart, whatever the values are. */
const FIXED_PART = new RegExp(
  `^(?:${[
    'Error',
    '(?:INSTALLATION|UPGRADE) FAILED',
    'template',
    TEMPLATE,
    String.raw`(?:execution|parse) error at \(${TEMPLATE}\)`,
    `YAML parse error on ${TEMPLATE}`,
    'error converting YAML to JSON',
    "values don't meet the specifications of the schema.s. in the following chart.s.:?",
    'unable to build kubernetes objects from release manifest',
    '(?:failed (?:pre|post)-(?:install|upgrade)|(?:pre|post)-upgrade hooks failed)',
    'context deadline exceeded',
    'timed out waiting for the condition',
    'another operation .install/upgrade/rollback. is in progress',
  ].join('|')})$`,
)

/** The API server's refusal of a rendered Secret can quote all of it. */
const ABOUT_A_SECRET = /\bSecret\b/

/**
 * A template can cut, encode or quote a value before it fails, so searching the line for a Secret's values would
 * miss some. With `usesSecrets`, only what is known to be free of values is kept.
 */
export function helmErrorIn(log: string, usesSecrets: boolean): string | undefined {
  // The job's script tolerates some errors, so only the last one ended it.
  const found = log.split('\n').findLast((one) => one.startsWith('Error: '))
  if (found === undefined) return undefined
  const line = oneLine(found)
  if (!usesSecrets && !ABOUT_A_SECRET.test(line)) return clip(line.replace(/:\/\/[^\s/]*@/g, '://'), LONGEST_LINE)
  const parts = line.split(': ')
  const end = parts.findIndex((part) => part.length > LONGEST_LINE || !FIXED_PART.test(part))
  return clip(end === -1 ? line : [...parts.slice(0, end), WITHHELD].join(': '), LONGEST_LINE)
}
