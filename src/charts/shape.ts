// Which values a chart takes, by its values.yaml, its schema, its templates and its subcharts. Plain data, and no I/O.
import { listAt, textAt } from '../values/fields.ts'
import { readValues } from '../values/read.ts'
import { merge, withValue, type Path } from '../values/tree.ts'
import { isMap, parseJson, type Value, type ValueMap } from '../values/value.ts'

export interface ChartShape {
  /** The defaults, each subchart's under its key. */
  values: ValueMap
  /** The paths that templates name. One that is read `whole`, as by `toYaml` or `range`, may hold any key. */
  reads: { path: Path; whole: boolean }[]
  schemas: { at: Path; schema: Value }[]
  /** True when values.yaml is empty, so that the keys at the top are not all known. */
  undeclared: boolean
}

/** The text of a chart's files by their paths in it, with each subchart unpacked in a folder under `charts/`. */
export type ChartFiles = ReadonlyMap<string, string>

/** The files that `shapeOf` reads. */
export const SHAPING_FILE = /(^|\/)((Chart|requirements|values)\.yaml|values\.schema\.json|templates\/.+)$/

const READ = /(\bif\s+(?:not\s+)?\$?)?\.Values((?:\.\w+)*)((?: +"[\w.-]+")*)/g

export function shapeOf(files: ChartFiles): ChartShape {
  const values = yamlIn(files, 'values.yaml')
  const schema = parseJson(files.get('values.schema.json') ?? 'null')
  const shape: ChartShape = {
    values,
    reads: [...files].flatMap(([name, text]) => (name.startsWith('templates/') ? readsIn(text) : [])),
    schemas: isMap(schema) ? [{ at: [], schema }] : [],
    undeclared: Object.keys(values).length === 0,
  }
  const dependencies = ['Chart.yaml', 'requirements.yaml'].flatMap((name) => listAt(yamlIn(files, name), 'dependencies'))
  const keyOf = (dependency: Value): string => textAt(dependency, 'alias') ?? textAt(dependency, 'name') ?? ''
  const absent = new Set(dependencies.map(keyOf))
  for (const subchart of subchartsIn(files)) {
    const chart = yamlIn(subchart, 'Chart.yaml')
    const name = textAt(chart, 'name') ?? ''
    const keys = dependencies.filter((one) => textAt(one, 'name') === name).map(keyOf)
    const inner = shapeOf(subchart)
    // A library's templates run on the values of the chart that includes them.
    if (textAt(chart, 'type') === 'library') shape.reads = shape.reads.concat(inner.reads)
    for (const key of keys.length > 0 ? keys : [name]) {
      absent.delete(key)
      addSubchart(shape, key, inner)
    }
  }
  for (const key of absent) shape.reads.push({ path: [key], whole: true })
  for (const dependency of dependencies) {
    const conditions = textAt(dependency, 'condition')?.split(',') ?? []
    for (const condition of conditions) shape.reads.push({ path: condition.trim().split('.'), whole: false })
    if (listAt(dependency, 'tags').length > 0) shape.reads.push({ path: ['tags'], whole: true })
  }
  return shape
}

function addSubchart(shape: ChartShape, key: string, { values, reads, schemas, undeclared }: ChartShape): void {
  const below = withValue(isMap(values.global) ? { global: values.global } : {}, [key], values)
  shape.values = merge(below, shape.values)
  shape.reads = shape.reads.concat(
    reads.map(({ path, whole }) => ({ path: path[0] === 'global' ? path : [key, ...path], whole })),
    { path: [key], whole: undeclared },
  )
  shape.schemas.push(...schemas.map(({ at, schema }) => ({ at: [key, ...at], schema })))
}

function readsIn(template: string): ChartShape['reads'] {
  return [...template.matchAll(READ)].flatMap(([, tested, fields = '', quoted = '']) => {
    const path = fields.split('.').slice(1)
    // As in `index .Values "a-b"`.
    const indexed = quoted.match(/[^\s"]+/g) ?? []
    if (path.length === 0) return indexed.length > 0 ? { path: indexed, whole: true } : []
    return { path, whole: tested === undefined }
  })
}

function yamlIn(files: ChartFiles, name: string): ValueMap {
  return readValues(files.get(name) ?? '', { cache: false }).values
}

function subchartsIn(files: ChartFiles): ChartFiles[] {
  const subcharts = new Map<string, Map<string, string>>()
  for (const [name, text] of files) {
    const [, folder, rest = ''] = /^charts\/([^/]+)\/(.+)/.exec(name) ?? []
    if (folder) subcharts.set(folder, (subcharts.get(folder) ?? new Map<string, string>()).set(rest, text))
  }
  return [...subcharts.values()]
}
