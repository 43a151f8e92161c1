import { count, jsonText, lines, oneLine, printable } from '../../base/text.ts'
import type { Diagnosis } from '../../doctor/doctor.ts'
import type { Status } from '../../doctor/examination.ts'
import { paintFor, type Paint, type Style } from './terminal.ts'

const STYLES: Record<Status, Style> = { ok: 'green', warning: 'yellow', unchecked: 'yellow', fault: 'red' }
const STATUS_WIDTH = 11
const NAME_WIDTH = 16

export function printDiagnosis(diagnosis: Diagnosis, output: string): void {
  process.stdout.write(output === 'json' ? jsonText(diagnosis) : diagnosisText(diagnosis, paintFor(process.stdout)))
}

function diagnosisText({ healthy, checks }: Diagnosis, paint: Paint): string {
  const rows = checks.flatMap(({ check, installation, summary = '', problems }, i) => {
    const row = (status: Status, text: string): string =>
      paint(STYLES[status], status.padEnd(STATUS_WIDTH)) + check.padEnd(NAME_WIDTH) + printable(oneLine(text))
    const heading =
      installation === checks[i - 1]?.installation
        ? []
        : ['', paint('bold', printable(`Installation ${installation ?? ''}`))]
    const found = problems.flatMap(({ status, message, remedy }) => [
      row(status, message),
      `${' '.repeat(STATUS_WIDTH + NAME_WIDTH)}Remedy: ${printable(remedy)}`,
    ])
    return [...heading, ...(found.length > 0 ? found : [row('ok', summary)])]
  })
  const tally = (status: Status): number =>
    checks.flatMap(({ problems }) => problems).filter((one) => one.status === status).length
  const totals = `${count(tally('fault'), 'fault')}, ${tally('unchecked')} unchecked, ${count(tally('warning'), 'warning')}`
  const verdict = healthy ? 'Healthy' : tally('fault') > 0 ? 'Not healthy' : 'Health unknown'
  return lines([...rows, '', `${verdict}: ${totals}`])
}
