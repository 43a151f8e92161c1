// Builds the answers to "where is this chart?" that adapters share.
import { createHash } from 'node:crypto'
import type { ArchiveSource, Chart } from './model.ts'

type Location = Pick<Chart, 'archive' | 'origin'>

export function noArchive(reason: string, pending = false): ArchiveSource {
  return pending ? { type: 'none', reason, pending } : { type: 'none', reason }
}

/** A chart by its name in a repository of either kind. */
export function inRepository(url: string, name: string, version: string, plainHttp = false): ArchiveSource {
  if (!url.startsWith('oci://')) return { type: 'repository', url, name, version }
  return inRegistry(`${withoutLastSlash(url)}/${name}`, version, plainHttp)
}

/** A tag or digest at the end of the URL beats `version`. */
export function inRegistry(url: string, version: string, plainHttp = false): ArchiveSource {
  const whole = withoutLastSlash(url)
  const nameAt = whole.lastIndexOf('/') + 1
  const [tagged = '', digest] = whole.slice(nameAt).split('@')
  const [name = '', tag] = tagged.split(':')
  const source = { type: 'oci', url: whole.slice(0, nameAt) + name, version: digest ?? tag ?? version } as const
  return plainHttp ? { ...source, plainHttp } : source
}

/** For a chart whose origin follows from its archive's place. */
export function located(archive: () => ArchiveSource): Location {
  return { archive, origin: () => originOf(archive()) }
}

export function originOf(source: ArchiveSource): string | undefined {
  switch (source.type) {
    case 'embedded':
      return digestOf(Buffer.from(source.base64, 'base64'))
    case 'apiServer':
      return source.path
    case 'repository':
      return originIn(source.url, source.name)
    case 'none':
      return undefined
    default:
      return originIn(source.url)
  }
}

/** An origin is stored and shown, so a login is dropped, and a query, which may hold a token, is hashed. */
export function originIn(url: string, name?: string): string | undefined {
  if (!URL.canParse(url)) return undefined
  const { protocol, host, pathname, search } = new URL(url)
  // Escaped, so that no name can pass for a chart of another repository.
  const chart = name === undefined ? '' : `/${encodeURIComponent(Buffer.from(name).toString())}`
  const query = search === '' ? '' : `?${digestOf(search)}`
  return `${protocol}//${host.toLowerCase()}${withoutLastSlash(pathname)}${chart}${query}`
}

export function digestOf(content: Buffer | string, algorithm = 'sha256'): string {
  return `${algorithm}:${createHash(algorithm).update(content).digest('hex')}`
}

function withoutLastSlash(text: string): string {
  return text.replace(/(?<!\/)\/+$/, '')
}
