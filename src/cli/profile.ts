import { Document, isScalar, visit } from 'yaml'
import { count, lines, printable } from '../base/text.ts'
import { learnProfile } from '../charts/learn/learn.ts'
import { withChart } from '../charts/with-chart.ts'
import { InputError } from '../io/input-error.ts'
import { readText } from '../io/read-file.ts'
import { API_VERSION, type ChartProfileSpec } from '../policy/kinds.ts'
import { parseResource } from '../policy/parse.ts'
import { describeError } from '../policy/problems.ts'
import { parseVersionRange } from '../policy/versions.ts'
import { ANY_DEPTH, parsePattern, type Pattern } from '../values/pattern.ts'
import { readValues } from '../values/read.ts'
import { applySet } from '../values/set.ts'
import { mergeAll } from '../values/tree.ts'
import { ValuesError, type ValueMap } from '../values/value.ts'
import type { HelmOptions } from './helm-options.ts'

export interface ProfileOptions extends HelmOptions {
  values?: string[]
  set?: string[]
  wildcard?: string[]
  unless?: string[]
  versions?: string
  name?: string
  quiet?: boolean
}

const HINT = 'If it needs some values to render, give them with --values or --set.'

export async function profile(path: string, options: ProfileOptions): Promise<void> {
  const seed = seedOf(options)
  const wildcards = (options.wildcard ?? []).map((text) => reading(`--wildcard ${text}`, () => wildcardOf(text)))
  for (const text of options.unless ?? []) reading(`--unless ${text}`, () => parsePattern(text))
  const { versions } = options
  if (versions !== undefined) reading('--versions', () => parseVersionRange(versions))

  const { chart, ...learned } = await withChart(path, HINT, (local) => {
    let renders = 0
    return learnProfile({
      chart: local.facts,
      seed,
      wildcards,
      unless: options.unless ?? [],
      render: (values, settings) => {
        renders++
        return local.render(values, { kubeVersion: options.kubeVersion, apiVersions: options.apiVersions, ...settings })
      },
      onStep: (step) => {
        if (!options.quiet)
          say(`${local.facts.name}: ${step}${renders > 0 ? ` (${count(renders, 'render')} so far)` : ''}`)
      },
    })
  })
  const spec = { chart, versions: versions ?? rangeAround(learned.learnedFrom ?? ''), ...learned }
  const name = options.name ?? chart.toLowerCase().replace(/[^a-z\d.]+/g, '-')
  const document = new Document(
    { apiVersion: API_VERSION, kind: 'ChartProfile', metadata: { name }, spec },
    { compat: 'yaml-1.1', aliasDuplicateObjects: false },
  )
  const parsed = parseResource(document.toJS() as ValueMap)
  if (!parsed.ok)
    throw new InputError(`its profile would not be valid: ${parsed.errors.map(describeError).join('; ')}`, {
      file: path,
    })
  process.stdout.write(compact(document))
  for (const row of summaryOf(spec, options.quiet)) say(`${chart}: ${row}`)
}

function say(row: string): void {
  process.stderr.write(lines([printable(row)]))
}

function reading<T>(what: string, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw error instanceof ValuesError ? new InputError(`${what}: ${error.message}`) : error
  }
}

function seedOf({ values: files = [], set = [] }: ProfileOptions): ValueMap {
  const layers = files.map((file) => {
    const { values, problem } = readValues(readText(file), { cache: false })
    if (problem) throw new InputError(problem.message, { file, line: problem.line })
    return values
  })
  const seed = structuredClone(mergeAll(layers))
  for (const expression of set) reading('--set', () => applySet(seed, expression, 'typed'))
  return seed
}

function wildcardOf(text: string): Pattern {
  const pattern = parsePattern(text)
  if (pattern.includes(ANY_DEPTH)) throw new ValuesError('write * for each key, not **')
  return pattern
}

/** Charts rename their keys in a major version, or before 1.0 in a minor one. */
function rangeAround(version: string): string {
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? []
  return `>=${major}.${minor}.0 <${major > 0 ? `${major + 1}.0` : `0.${minor + 1}`}.0`
}

/** Lists of paths go on one line. */
function compact(document: Document): string {
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every(isScalar)
    },
  })
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, singleQuote: true })
}

function summaryOf({ images = [], unreachable = [], pullSecrets }: ChartProfileSpec, quiet = false): string[] {
  const guessed = images.filter(({ verified }) => verified === false).length
  const when = { default: '', optional: ' (with an option on)', test: ' (tests only)' }
  return [
    ...(quiet
      ? []
      : [`${count(images.length, 'image key')}${guessed > 0 ? `, ${guessed} of them not verified by a render` : ''}`]),
    ...(quiet || pullSecrets ? [] : ['no value takes a pull secret']),
    ...unreachable.map(({ image, use = 'default' }) => `no value moves ${image}${when[use]}`),
  ]
}
