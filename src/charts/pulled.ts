// The list that `pull` keeps in its folder, which tells two charts of one name apart.
import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { ArchiveSource } from '../adapters/model.ts'
import { InputError } from '../io/input-error.ts'
import { readText } from '../io/read-file.ts'
import { listAt, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { parseJson, type Value } from '../values/value.ts'

export const PULLED_FILE = 'pulled.json'

export interface PulledChart {
  /** As `Chart.origin()` gives it. */
  origin: string
  /** As `requestedVersion` gives it. The archive's digest once a newer one has taken its place. */
  requested: string
  name: string
  version: string
  digest: string
  /** The archive's name in the folder. */
  file: string
}

const FIELDS = ['origin', 'requested', 'name', 'version', 'digest', 'file'] as const

/** The version, range, tag or digest that a release asks for. `*` where its origin names one archive. */
export function requestedVersion(source: ArchiveSource): string {
  if (source.type === 'oci' && source.tagFilter !== undefined) return `${source.version} /${source.tagFilter}/`
  return 'version' in source ? source.version : '*'
}

/** Empty for a folder that `pull` did not fill. */
export function readPulled(folder: string): PulledChart[] {
  const file = join(folder, PULLED_FILE)
  if (!existsSync(file)) return []
  const list = parseJson(readText(file))
  const charts = listAt(list, 'charts')
  if (getAt(list, ['version']) === 1 && charts.every(isPulledChart)) return [...charts]
  throw new InputError('is not a list that this version of pull wrote; delete it and pull again', { file })
}

function isPulledChart(entry: Value): entry is Value & PulledChart {
  const file = textAt(entry, 'file') ?? ''
  return FIELDS.every((field) => textAt(entry, field) !== undefined) && file === basename(file) && file.endsWith('.tgz')
}
