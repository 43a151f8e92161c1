// Asks the real Helm what values a chart receives.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'

const PRINT_VALUES = 'answer: {{ toJson .Values | b64enc }}'
// `fromYaml` is the reader that Helm 3 and Flux use for a values file, and it takes thousands of texts in one run.
const READ_TEXTS = `{{ $all := list }}
{{ range .Values.texts }}{{ $all = append $all (b64dec . | fromYaml) }}{{ end }}
answer: {{ toJson $all | b64enc }}`

/** Helm 4, and Helm 3 too when HELM3 names it. Helm 3 reads a values file as Flux does. */
export function helms(folder: string): Helm[] {
  const four = new Helm('Helm 4', 'helm', tool('helm'), folder)
  return process.env.HELM3 ? [four, new Helm('Helm 3', 'helm3', process.env.HELM3, folder)] : [four]
}

class Helm {
  name: string
  reader: 'helm' | 'helm3'
  #program: string
  #folder: string

  constructor(name: string, reader: 'helm' | 'helm3', program: string, folder: string) {
    this.name = name
    this.reader = reader
    this.#program = program
    this.#folder = folder
    for (const [chart, template] of Object.entries({ print: PRINT_VALUES, read: READ_TEXTS })) {
      mkdirSync(join(folder, chart, 'templates'), { recursive: true })
      writeFileSync(join(folder, chart, 'Chart.yaml'), `{apiVersion: v2, name: ${chart}, version: 1.0.0}`)
      writeFileSync(join(folder, chart, 'templates/answer.yaml'), template)
    }
  }

  /** Nothing when Helm refuses the input. */
  async values(files: string[], flags: string[] = []) {
    const { status, stdout } = await this.#template('print', files, flags)
    return status === 0 ? answerIn(stdout) : undefined
  }

  /** For each text, its values, or nothing when Helm refuses it. */
  async read(texts: string[]) {
    const file = JSON.stringify({ texts: texts.map((text) => Buffer.from(text).toString('base64')) })
    const answers = answerIn(succeeded(await this.#template('read', [`${file}\n`], [])))
    return answers.map((values) => (values?.Error ? undefined : (values ?? {})))
  }

  #template(chart: string, files: string[], flags: string[]) {
    for (const [i, text] of files.entries()) writeFileSync(join(this.#folder, `${i}.yaml`), text)
    const args = ['template', 'x', `./${chart}`, ...files.map((_, i) => `--values=${i}.yaml`), ...flags]
    return run(this.#program, args, { cwd: this.#folder })
  }
}

function answerIn(output: string) {
  return JSON.parse(Buffer.from(/^answer: (.*)/m.exec(output)[1], 'base64').toString())
}
