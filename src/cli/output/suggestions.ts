// What `suggest` prints or writes. Each function returns the exit status.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { count } from '../../base/text.ts'
import type { Results } from '../../check/results.ts'
import { InputError } from '../../io/input-error.ts'
import { accessing } from '../../io/read-file.ts'
import type { Exceptions } from '../../suggest/exceptions.ts'
import type { Starter, Starters } from '../../suggest/starters.ts'
import { exceptionText, policyText, streamOf, testText } from './suggested-yaml.ts'
import { notJudged, printDiagnostics, say } from './terminal.ts'

export function printStarters(results: Starters & Results, folder: string | undefined): number {
  const { starters } = results
  printDiagnostics(results.diagnostics)
  if (results.releases.length === 0) return 2
  const summary = summaryOf(results, `${starters.length} starter ${starters.length === 1 ? 'policy' : 'policies'}`)
  if (folder === undefined) {
    const tests = 'A cluster takes no ValuesTest: --to FOLDER writes the tests apart from the policies.'
    const documents = starters.flatMap((starter) => [policyText(starter), testText(starter)])
    process.stdout.write(streamOf([summary, tests], documents))
  } else writeStarters(starters, folder)
  say(summary)
  return errorsIn(results) > 0 ? 2 : 0
}

/** The tests go into a folder of their own, which `kubectl apply -f` does not enter. */
function writeStarters(starters: readonly Starter[], folder: string): void {
  const files = starters.flatMap((starter) => {
    const name = `${starter.name}.yaml`
    return [
      { file: join(folder, name), text: policyText(starter) },
      { file: join(folder, 'tests', name), text: testText(starter, `../${name}`) },
    ]
  })
  const taken = files.find(({ file }) => existsSync(file))
  if (taken) throw new InputError('exists already, so nothing was written; name another folder', { file: taken.file })
  for (const { file, text } of files) {
    accessing(file, () => {
      mkdirSync(dirname(file), { recursive: true })
      writeFileSync(file, text, { flag: 'wx' })
    })
    say(`wrote ${file}`)
  }
}

export function printExceptions(results: Exceptions & Results, expires: string): number {
  const { exceptions, unfreeable } = results
  printDiagnostics(results.diagnostics)
  if (results.releases.length === 0) return 2
  const staying = unfreeable.length > 0 ? [`${count(unfreeable.length, 'violation')} that no exception can free`] : []
  const remarks = [
    ...unfreeable.map((violation) => `No exception can free ${violation}`),
    summaryOf(results, count(exceptions.length, 'exception'), ...staying),
  ]
  const documents = exceptions.map((exception) => exceptionText(exception, expires))
  process.stdout.write(streamOf(remarks, documents))
  for (const remark of remarks) say(remark)
  return errorsIn(results) > 0 ? 2 : staying.length
}

function errorsIn({ diagnostics }: Results): number {
  return diagnostics.filter(({ level }) => level === 'error').length
}

function summaryOf(results: Results, ...outcomes: string[]): string {
  const errors = errorsIn(results)
  const gaps = [
    // What was not judged in a release is among the diagnostics too.
    ...notJudged({ ...results, releases: [] }),
    ...(errors > 0 ? [`${count(errors, 'error')} in the input`] : []),
  ]
  return `${count(results.releases.length, 'release')}: ${[...outcomes, ...gaps].join('; ')}`
}
