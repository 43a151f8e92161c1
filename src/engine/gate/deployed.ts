// The verdict on a record that is deployed. Nothing is being written, so there is no ratchet and nothing to refuse.
import { exactVersion } from '../../adapters/chart-name.ts'
import { shorten } from '../../base/text.ts'
import type { KubeObject } from '../../kube/object.ts'
import { changesBetween } from '../../values/changes.ts'
import { noteOf, type Note } from '../findings.ts'
import type { Context, Finding } from '../model.ts'
import { publishAll } from '../report.ts'
import { valuesOf } from '../subjects.ts'
import type { HelmRecord, RecordContent } from './model.ts'
import { judgeObjects } from './objects.ts'
import { subjectsOf, type RecordSubject } from './subject.ts'
import { isInjected, judgeSupplied } from './values.ts'

const MAX_PATHS = 5

export interface DeployedReport {
  /** The names of the policies and mirrors that apply. */
  policies: string[]
  /** None holds a value from the record. */
  findings: Finding[]
}

/** `owner` is absent for plain Helm. */
export function inspectDeployed(record: HelmRecord, owner: KubeObject | undefined, context: Context): DeployedReport {
  const reports = subjectsOf({ record, owners: owner ? [owner] : [] }, context).map((subject) => {
    const { bindings, mirrors } = subject.governance
    const policies = [...bindings.map(({ policy }) => policy), ...mirrors].map(({ name }) => name)
    return { policies, notes: policies.length > 0 ? judgeDeployed(record, subject, context) : [] }
  })
  return {
    policies: reports.flatMap(({ policies }) => policies),
    findings: publishAll(reports.flatMap(({ notes }) => notes)),
  }
}

function judgeDeployed({ content, ref, revision }: HelmRecord, subject: RecordSubject, context: Context): Note[] {
  if ('problem' in content) {
    const message = `What is deployed is not judged. ${ref.kind}/${ref.name} cannot be read as Helm's record: ${content.problem}.`
    return [noteOf({ rule: 'input', message, skipped: 'unreadable' }, [])]
  }
  const noEarlier = (): undefined => undefined
  const notes = [judgeSupplied, judgeObjects].flatMap((judge) => judge(content, noEarlier, subject, context))
  // Without the revision, so that a violation which outlives an upgrade is announced once.
  const worded = notes.map((note) => ({ ...note, message: `As deployed: ${note.message}` }))
  return [...worded, ...driftOf(content, revision, subject, context)]
}

function driftOf(content: RecordContent, revision: number, subject: RecordSubject, context: Context): Note[] {
  const { release, owner } = subject
  if (!owner) return []
  const [wanted, running] = [release.chart.version, content.version].map((text) => exactVersion(text))
  const paths = driftedPaths(content, subject, context)
  const more = paths.length > MAX_PATHS ? ' and more' : ''
  const differences = [
    ...(owner.otherChart ? ['its chart'] : wanted && running && wanted !== running ? ["its chart's version"] : []),
    ...(paths.length > 0 ? [`its values (${paths.slice(0, MAX_PATHS).join(', ')}${more})`] : []),
  ]
  if (differences.length === 0) return []
  const message =
    `The deployed revision ${revision} differs from ${release.base.kind}/${release.base.name} in ${differences.join(' and ')}. ` +
    'Either Helm was run by hand, or the latest change to that object is not deployed.'
  return [noteOf({ rule: 'drift', message, advisory: true }, [])]
}

/** Empty when a part of the owner's values is unknown, since that part may explain any difference. */
function driftedPaths({ values }: RecordContent, { release }: RecordSubject, context: Context): string[] {
  const { stack } = valuesOf(release, context)
  if (stack.failure || stack.layers.some(({ unread }) => unread)) return []
  return changesBetween(stack.values, values, isInjected).paths.map(({ path }) => shorten(path))
}
