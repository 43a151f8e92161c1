// A private copy of a chart that Helm renders without the network, and that tells what values its templates saw.
// Relies on the order in which Helm renders: https://github.com/helm/helm/blob/main/pkg/engine/engine.go
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, sep } from 'node:path'
import { yaml } from '../base/libraries.ts'
import { once } from '../base/once.ts'
import { makeScratch, removeScratch } from '../io/scratch.ts'
import { listAt, textAt } from '../values/fields.ts'
import { readValues } from '../values/read.ts'
import { merge } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import { copyChart } from './chart-copy.ts'
import { HelmError, helmTemplate, type HelmLimits, type TemplateOptions } from './helm.ts'
import { withHiddenDefaults } from './learn/candidates.ts'
import type { Rendering } from './learn/probe.ts'
import type { ChartFacts } from './learn/scenarios.ts'

const KNOWN_DIALECT = /^https?:\/\/json-schema\.org\/(?:draft-0[467]\/|draft\/20(?:19-09|20-12)\/)?schema#?$/

// Some charts change .Values on the way. Helm renders the deepest templates first, then in reverse order of names.
const FIRST_DUMP = `${'z/'.repeat(32)}zzzzzzzz-valuesguard.yaml`
const LAST_DUMP = '00000000-valuesguard.yaml'
const DUMP = /^---\n# Source: .*\/(\w{8}-valuesguard\.yaml)\nkind: ValuesguardDump\nvalues: "(.*)"\n*/gm

export class LocalChart {
  readonly facts: ChartFacts
  readonly #workspace: string
  readonly #folder: string
  readonly #limits?: HelmLimits

  /** `source` is an archive, or the path of an archive or a folder. Call `close` when done. */
  constructor(source: string | Buffer, limits?: HelmLimits) {
    this.#limits = limits
    this.#workspace = makeScratch()
    this.#folder = join(this.#workspace, 'chart')
    try {
      for (const folder of copyChart(source, this.#folder)) keepOffline(folder)
      this.facts = factsOf(this.#folder)
      mkdirSync(dirname(join(this.#folder, 'templates', FIRST_DUMP)), { recursive: true })
      for (const name of [FIRST_DUMP, LAST_DUMP]) {
        writeFileSync(
          join(this.#folder, 'templates', name),
          'kind: ValuesguardDump\nvalues: "{{ toJson .Values | b64enc }}"\n',
        )
      }
    } catch (error) {
      this.close()
      throw error
    }
  }

  async render(values: ValueMap, options: TemplateOptions): Promise<Rendering> {
    const dumps = new Map<string, string>()
    const output = await helmTemplate(this.#folder, JSON.stringify(values), options, this.#limits)
    const manifests = output.replace(DUMP, (_all, name: string, encoded: string) => {
      dumps.set(name, encoded)
      return ''
    })
    const dumped = (name: string): ValueMap => {
      const value: unknown = JSON.parse(Buffer.from(dumps.get(basename(name)) ?? '', 'base64').toString() || '{}')
      return isMap(value) ? value : {}
    }
    // Helm 4 drops the nulls of values.yaml, which are where a chart lists the keys that have no default.
    const seen = once(() => withHiddenDefaults(merge(this.facts.defaults, dumped(FIRST_DUMP)), dumped(LAST_DUMP)))
    return {
      manifests,
      get values() {
        return seen()
      },
    }
  }

  /** The text of the files whose paths match, those of subcharts too. */
  files(wanted: RegExp): Map<string, string> {
    const names = readdirSync(this.#folder, { recursive: true, encoding: 'utf8' })
      .map((name) => name.replaceAll(sep, '/'))
      .filter((name) => wanted.test(name) && statSync(join(this.#folder, name)).isFile())
    return new Map(names.map((name) => [name, readFileSync(join(this.#folder, name), 'utf8')]))
  }

  close(): void {
    removeScratch(this.#workspace)
  }
}

/** Helm downloads or reads whatever a values schema refers to, so such a schema is taken out. */
function keepOffline(folder: string): void {
  const schema = join(folder, 'values.schema.json')
  if (existsSync(schema) && !isSelfContained(readFileSync(schema, 'utf8'))) rmSync(schema)
}

function isSelfContained(schema: string): boolean {
  const references: [string, string][] = []
  try {
    JSON.parse(schema, (key, value: unknown) => {
      if (/^\$(?:ref|dynamicRef|recursiveRef|schema)$/.test(key) && typeof value === 'string')
        references.push([key, value])
      return value
    })
  } catch {
    return false
  }
  return references.every(([key, value]) => (key === '$schema' ? KNOWN_DIALECT.test(value) : value.startsWith('#')))
}

function factsOf(folder: string): ChartFacts {
  const text = (name: string): string =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : ''
  let chart: Value
  try {
    // As text, so that version 1.10 keeps its zero.
    chart = yaml().parse(text('Chart.yaml'), { schema: 'failsafe', uniqueKeys: false }) as Value
  } catch (error) {
    throw new HelmError(`Chart.yaml does not parse: ${(error as Error).message.split('\n')[0] ?? ''}`)
  }
  const [name, version] = [textAt(chart, 'name'), textAt(chart, 'version')]
  if (name === undefined || version === undefined) throw new HelmError('its Chart.yaml has no name, or no version')
  const dependencies = [chart, readValues(text('requirements.yaml')).values].flatMap((file) =>
    listAt(file, 'dependencies'),
  )
  const subcharts = dependencies.map((dependency) => ({
    key: textAt(dependency, 'alias') ?? textAt(dependency, 'name') ?? '',
    conditions: (textAt(dependency, 'condition')?.split(',') ?? []).map((path) => path.trim().split('.')),
  }))
  return { name, version, subcharts, defaults: readValues(text('values.yaml'), { cache: false }).values }
}
