// From a chart on disk to the text of its ChartProfile.
import { Document, isScalar, visit } from 'yaml'
import { InputError } from '../io/input-error.ts'
import { readingFlag, readValueFlags, type ValueFlags } from '../io/value-flags.ts'
import { API_VERSION, type ChartProfileSpec } from '../policy/kinds.ts'
import { parseResource } from '../policy/parse.ts'
import { describeError } from '../policy/problems.ts'
import { parseVersionRange } from '../policy/versions.ts'
import { ANY_DEPTH, parsePattern, type Pattern } from '../values/pattern.ts'
import { ValuesError, type ValueMap } from '../values/value.ts'
import type { Capabilities } from './helm.ts'
import { ChartText } from './learn/chart-text.ts'
import { learnProfile } from './learn/learn.ts'
import { withChart } from './with-chart.ts'

export interface ProfileOptions extends Capabilities, ValueFlags {
  wildcard?: string[]
  unless?: string[]
  versions?: string
  name?: string
}

type OnStep = (chart: string, step: string, renders: number) => void

const HINT = 'If it needs some values to render, give them with --values or --set.'

export async function profileChart(path: string, options: ProfileOptions, onStep: OnStep): Promise<{ spec: ChartProfileSpec; text: string }> {
  const seed = readValueFlags(options)
  const wildcards = (options.wildcard ?? []).map((text) => readingFlag(`--wildcard ${text}`, () => wildcardOf(text)))
  for (const text of options.unless ?? []) readingFlag(`--unless ${text}`, () => parsePattern(text))
  const { versions } = options
  if (versions !== undefined) readingFlag('--versions', () => parseVersionRange(versions))

  const { chart, ...learned } = await withChart(path, HINT, (local) => {
    let renders = 0
    return learnProfile({
      chart: local.facts,
      text: new ChartText(local),
      from: { seed },
      wildcards,
      unless: options.unless ?? [],
      render: (values, settings) => {
        renders++
        return local.render(values, { kubeVersion: options.kubeVersion, apiVersions: options.apiVersions, ...settings })
      },
      onStep: (step) => {
        onStep(local.facts.name, step, renders)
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
  if (parsed.ok) return { spec, text: compact(document) }
  throw new InputError(`its profile would not be valid: ${parsed.errors.map(describeError).join('; ')}`, { file: path })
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
