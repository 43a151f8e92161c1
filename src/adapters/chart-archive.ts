// A chart's name and version, from its Chart.yaml or from an archive that an object embeds. Finds the file as Helm does.
import { LRUCache } from 'lru-cache'
// eslint-disable-next-line no-restricted-imports -- inflates in memory, and does no I/O
import { gunzipSync } from 'node:zlib'
import { tarHeader, yaml } from '../base/libraries.ts'
import { textAt } from '../values/fields.ts'
import type { Value } from '../values/value.ts'

export interface ChartMetadata {
  name: string
  version: string
}

interface Bounds {
  inflatedBytes: number
  entries: number
  metadataBytes: number
}

const MOST: Bounds = { inflatedBytes: 16 * 2 ** 20, entries: 5000, metadataBytes: 64 * 1024 }
/** Helm's own limit. */
const ON_DISK: Bounds = { ...MOST, inflatedBytes: 100 * 2 ** 20, entries: 100_000 }
const QUICK: Bounds = { inflatedBytes: 2 * 2 ** 20, entries: 500, metadataBytes: 16 * 1024 }
const LONGEST_FIELD = 250
const BLOCK = 512
/** Helm drops the first folder, whatever its name. */
const CHART_FILE = /^[^/\\]*[/\\](?:\.?[/\\])*Chart\.yaml$/

interface Reading {
  chart?: ChartMetadata
  /** The bounds that it went past. */
  exceeds?: Bounds
}

const readings = new LRUCache<string, Reading>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: (_, base64) => base64.length + 1024,
})

/** Nothing for an archive that is corrupt, too large or ambiguous. */
export function chartInArchive(base64: string): ChartMetadata | undefined {
  return cachedReading(base64, MOST).chart
}

/** The same for an archive that no request is waiting on. */
export function chartInBytes(archive: Buffer): ChartMetadata | undefined {
  return readArchive(archive, ON_DISK).chart
}

/** Tells whether `chartInArchive` would hold other requests up, without doing so itself. */
export function isSlowArchive(base64: string): boolean {
  return cachedReading(base64, QUICK).exceeds !== undefined
}

export function chartMetadataIn(text: string): ChartMetadata | undefined {
  let document: Value
  try {
    // As text, so that version 1.10 keeps its zero.
    document = yaml().parse(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'error' }) as Value
  } catch {
    return undefined
  }
  const [name, version] = [textAt(document, 'name'), textAt(document, 'version')]
  return name && version && Math.max(name.length, version.length) <= LONGEST_FIELD ? { name, version } : undefined
}

function cachedReading(base64: string, bounds: Bounds): Reading {
  let reading = readings.get(base64)
  if (!reading || (reading.exceeds === QUICK && bounds === MOST)) {
    reading = readArchive(Buffer.from(base64, 'base64'), bounds)
    readings.set(base64, reading)
  }
  return reading
}

function readArchive(archive: Buffer, bounds: Bounds): Reading {
  try {
    return readTar(gunzipSync(archive, { maxOutputLength: bounds.inflatedBytes }), bounds)
  } catch (error) {
    return error instanceof RangeError ? { exceeds: bounds } : {}
  }
}

/** Steps from header to header, since the library's parser would inflate a second layer of gzip without a bound. */
function readTar(bytes: Buffer, bounds: Bounds): Reading {
  const found: Buffer[] = []
  let longPath: string | undefined
  for (let offset = 0, entries = 0; offset < bytes.length;) {
    const { nullBlock, cksumValid, type, path = '', size = 0 } = new (tarHeader().Header)(bytes, offset)
    if (nullBlock) break
    const body = bytes.subarray(offset + BLOCK, offset + BLOCK + size)
    if (!cksumValid || body.length !== size) return {}
    const isChartFile = type === 'File' && CHART_FILE.test(longPath ?? path)
    const isRead = isChartFile || type === 'ExtendedHeader' || type === 'NextFileHasLongPath'
    if (++entries > bounds.entries || (isRead && size > bounds.metadataBytes)) return { exceeds: bounds }
    if (isChartFile) found.push(body)
    if (type === 'ExtendedHeader') longPath = /^\d+ path=(.*)$/m.exec(body.toString())?.[1]
    else longPath = type === 'NextFileHasLongPath' ? body.toString().split('\0', 1)[0] : undefined
    offset += BLOCK + Math.ceil(size / BLOCK) * BLOCK
  }
  return found.length === 1 ? { chart: chartMetadataIn(String(found[0])) } : {}
}
