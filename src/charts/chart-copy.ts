// Copies a chart that nobody has vetted: regular files only, and one budget for the chart with all its subcharts.
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, type Dirent } from 'node:fs'
import { dirname, isAbsolute, join, relative, sep } from 'node:path'
import { gunzipSync } from 'node:zlib'
import type { ReadEntry } from 'tar'
import { tar } from '../base/libraries.ts'
import { messageOf } from '../base/errors.ts'
import { HelmError } from './helm.ts'

/** Helm has the same limit, but grants it anew to each nested archive. */
const MAX_MIB = 100
const MAX_ENTRIES = 20_000
const MAX_NESTING = 16
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b])

/** `source` is an archive, or the path of an archive or a folder. Returns the folders of the chart and its subcharts. */
export function copyChart(source: string | Buffer, to: string): string[] {
  const budget = new Budget()
  if (typeof source !== 'string') unpack(source, to, budget)
  else if (!existsSync(source)) throw new HelmError('no such folder or archive. Download the chart first, with helm pull')
  else if (!statSync(source).isDirectory()) unpack(readArchive(source), to, budget)
  else if (existsSync(join(source, 'Chart.yaml'))) copyFolder(realpathSync(source), to, budget)
  if (!existsSync(join(to, 'Chart.yaml'))) throw new HelmError('not a chart: it has no Chart.yaml')
  return unpackSubcharts(to, budget, 0)
}

class Budget {
  bytes = MAX_MIB * 2 ** 20
  #entries = MAX_ENTRIES

  spend(bytes: number, entries: number): void {
    if ((this.bytes -= bytes) < 0) throw tooLarge()
    if ((this.#entries -= entries) < 0)
      throw new HelmError(`with its subcharts, it holds more than ${MAX_ENTRIES} files and folders`)
  }
}

function tooLarge(): HelmError {
  return new HelmError(`with its subcharts, it holds more than ${MAX_MIB} MiB`)
}

function readArchive(file: string): Buffer {
  if (statSync(file).size > MAX_MIB * 2 ** 20) throw tooLarge()
  return readFileSync(file)
}

function unpackSubcharts(folder: string, budget: Budget, depth: number): string[] {
  if (depth > MAX_NESTING) throw new HelmError(`its subcharts nest deeper than ${MAX_NESTING} levels`)
  const charts = join(folder, 'charts')
  if (!statSync(charts, { throwIfNoEntry: false })?.isDirectory()) return [folder]
  const inside = (): Dirent[] => readdirSync(charts, { withFileTypes: true })
  for (const { name } of inside().filter((entry) => entry.isFile() && entry.name.endsWith('.tgz'))) {
    unpack(readArchive(join(charts, name)), join(charts, `${name}.unpacked`), budget)
    rmSync(join(charts, name))
  }
  const subcharts = inside().filter((entry) => entry.isDirectory())
  return [folder, ...subcharts.flatMap(({ name }) => unpackSubcharts(join(charts, name), budget, depth + 1))]
}

function unpack(archive: Buffer, to: string, budget: Budget): void {
  const folders = new Set<string>()
  const admit = (entry: ReadEntry): boolean => {
    const steps = entry.path.split(/[\\/]/)
    if (steps[0] === '' || steps.includes('..'))
      throw new HelmError(`the archive names a file outside the chart: ${JSON.stringify(entry.path)}`)
    const known = folders.size
    for (let folder = dirname(entry.path); !folders.has(folder); folder = dirname(folder)) folders.add(folder)
    budget.spend(0, 1 + folders.size - known)
    entry.mode = 0o644
    return entry.type === 'File'
  }
  try {
    mkdirSync(to, { recursive: true })
    const options = { cwd: to, sync: true, strict: true, strip: 1, preserveOwner: false, zstd: false }
    new (tar().UnpackSync)({ ...options, filter: (_name, entry) => 'type' in entry && admit(entry) }).end(inflate(archive, budget))
  } catch (error) {
    if (error instanceof HelmError) throw error
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge()
    throw new HelmError(`not a chart archive (${messageOf(error).replaceAll(to, '.')})`)
  }
  // Helm would apply it to our folder, though never to the archive.
  rmSync(join(to, '.helmignore'), { recursive: true, force: true })
}

/** The tar library would inflate whatever gzip is left, with no limit. */
function inflate(archive: Buffer, budget: Budget): Buffer {
  let bytes = archive
  while (bytes.subarray(0, 2).equals(GZIP_MAGIC)) {
    bytes = gunzipSync(bytes, { maxOutputLength: budget.bytes + 1 })
    budget.spend(bytes.length, 1)
  }
  if (bytes === archive) budget.spend(bytes.length, 1)
  return bytes
}

/** A link is followed only within the chart's Git repository, or within the chart if it has none. */
function copyFolder(chart: string, to: string, budget: Budget): void {
  const root = repositoryOf(chart) ?? chart
  const copy = (path: string): void => {
    if (!existsSync(join(chart, path))) return
    const real = realpathSync(join(chart, path))
    const fromRoot = relative(root, real)
    if (isAbsolute(fromRoot) || fromRoot.split(sep).some((step) => step === '..' || step === '.git'))
      throw new HelmError(`${path} is a link out of the chart's repository. If you trust it, use helm package first`)
    const stats = statSync(real)
    budget.spend(stats.isFile() ? stats.size : 0, 1)
    if (stats.isFile()) copyFileSync(real, join(to, path))
    if (!stats.isDirectory()) return
    mkdirSync(join(to, path))
    for (const name of readdirSync(real)) if (name !== '.git') copy(join(path, name))
  }
  copy('')
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder))
}
