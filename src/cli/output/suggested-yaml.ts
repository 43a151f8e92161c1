// Suggested objects as commented YAML. What users wrote stays text: it can end neither a comment nor a scalar.
import { count, lines, printable, shorten } from '../../base/text.ts'
import { API_VERSION, TEST_KIND } from '../../policy/kinds.ts'
import type { SuggestedException } from '../../suggest/exceptions.ts'
import { matchFor, type Starter } from '../../suggest/starters.ts'
import { formatPath } from '../../values/pattern.ts'
import { withValue } from '../../values/tree.ts'
import type { Value, ValueMap } from '../../values/value.ts'
import { readDocument } from '../../values/yaml/document.ts'
import { Writer } from '../../values/yaml/writer.ts'

const WIDEST_ALIGNED = 60

const writer = (): Writer => new Writer('', readDocument('').root, { literalBlocks: false })

/** In single quotes, a path's backslashes stand as they are. */
function flow(value: Value): string {
  const isEscaped = typeof value === 'string' && value.includes('\\')
  return printable(isEscaped ? writer().scalar(value, true, "'") : writer().flow(value))
}

function block(name: string, value: Value, column: number): string[] {
  return writer().blockEntries([{ name, value }], column).trimEnd().split('\n').map(printable)
}

/** YAML refuses a few more characters than a terminal minds, even in a comment. */
function comment(text: string, column = 0): string {
  return `${' '.repeat(column)}# ${printable(text).replace(/[\ufeff\ufffe\uffff]/g, '\ufffd')}`
}

function heading(kind: string, name: string): string[] {
  return [`apiVersion: ${API_VERSION}`, `kind: ${kind}`, 'metadata:', `  name: ${flow(name)}`, 'spec:']
}

/** A list with a remark after each item. Nothing for an empty one. */
function remarked(name: string, about: string, items: readonly (readonly [Value, string])[]): string[] {
  const rows = items.map(([item, remark]) => [`    - ${flow(item)}`, remark] as const)
  const width = Math.max(0, ...rows.map(([row]) => row.length).filter((length) => length <= WIDEST_ALIGNED))
  const list = rows.map(([row, remark]) => `${row.padEnd(width)} ${comment(remark)}`)
  return rows.length > 0 ? [comment(about, 2), `  ${name}:`, ...list] : []
}

const hasDefaults = ({ defaults }: Starter): boolean => Object.keys(defaults).length > 0

export function policyText(starter: Starter): string {
  const { name, chart, releases, keys, defaults, withheld, channels, excluded, doubts } = starter
  const shared = 'Every release sets these values. Move to enforce those that no team may change.'
  return lines([
    comment(`Suggested from ${count(releases, 'release')} of the chart ${chart}.`),
    ...doubts.map((doubt) => comment(`Not judged: ${doubt}.`)),
    ...heading('ValuesPolicy', name),
    '  action: Audit # Only reports. Change it to Deny to enforce the policy.',
    `  match: ${flow(matchFor(chart))}`,
    ...remarked(
      'exclude',
      'Mend these releases, and then remove them from here.',
      excluded.map(({ selector, reason }) => [selector, reason]),
    ),
    ...(hasDefaults(starter) ? [comment(shared, 2), ...block('defaults', defaults, 2)] : []),
    ...(withheld > 0 ? [comment(`Left out: ${count(withheld, 'shared value')} that may be secret.`, 2)] : []),
    ...remarked(
      'allowOnly',
      'The keys that teams set, and in how many releases. Remove those that they should not set.',
      keys.map((key) => [formatPath(key.pattern), `${key.releases} of ${releases}`]),
    ),
    ...(keys.length === 0 ? ['  allowOnly: [] # No team was seen to set a key.'] : []),
    ...remarked(
      'allowChannels',
      'The webhook may not see into these, so they are ways around allowOnly.',
      channels.map((channel) => [channel.name, shorten(channel.releases.join(', '))]),
    ),
  ])
}

/** Without `policyFile`, the test is for the file that holds the policy. */
export function testText(starter: Starter, policyFile?: string): string {
  const { name, chart, keys, defaults } = starter
  const [usual] = keys.toSorted((a, b) => b.releases - a.releases)
  let unused = 'notInUse'
  while (keys.some(({ pattern }) => pattern[0] === unused)) unused += 'Either'
  const testCase = (title: string, values: ValueMap, expect: string[]): string[] => [
    `    - name: ${title}`,
    `      values: ${flow(values)}`,
    '      expect:',
    ...expect,
  ]
  const admitted = '        allowed: true'
  return lines([
    ...heading(TEST_KIND, name),
    ...(policyFile === undefined ? [] : [`  policies: ${flow([policyFile])}`]),
    '  action: Deny # The cases show what the policy does once it is enforced.',
    `  release: ${flow({ chart, name: 'suggested-test' })}`,
    '  cases:',
    ...(hasDefaults(starter)
      ? testCase('a new release gets the shared values', {}, [admitted, ...block('values', defaults, 8)])
      : testCase('a release with no values is admitted', {}, [admitted])),
    ...(usual ? testCase('a key in use is admitted', withValue({}, usual.example, 'example'), [admitted]) : []),
    ...testCase('any other key is refused', { [unused]: true }, [
      '        allowed: false',
      `        findings: [{rule: allowOnly, path: ${unused}}]`,
    ]),
  ])
}

export function exceptionText(exception: SuggestedException, expires: string): string {
  const { name, policy, release, selector, paths, objects, rules } = exception
  const whole = 'No path frees it, so the whole policy is lifted, and the values that it writes are withdrawn.'
  return lines([
    comment(`${release} breaks ${rules.join(', ')}.`),
    ...(paths.length + objects.length === 0 ? [comment(whole)] : []),
    ...heading('ValuesException', name),
    `  policy: ${flow(policy)}`,
    '  match:',
    `    - ${flow(selector)}`,
    ...(paths.length > 0 ? block('paths', paths, 2) : []),
    ...(objects.length > 0 ? block('objects', objects, 2) : []),
    `  expires: ${flow(expires)}`,
    '  reason: In use before the policy was enforced.',
  ])
}

export function streamOf(remarks: readonly string[], documents: readonly string[]): string {
  return [lines(remarks.map((remark) => comment(remark))), ...documents].filter(Boolean).join('---\n')
}
