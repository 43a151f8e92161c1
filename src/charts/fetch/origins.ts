// Which servers may be called. An origin is a scheme, a host and a port.
import { isIP } from 'node:net'
import { InputError } from '../../io/input-error.ts'

const DOCKER_HUB = /^(?:index\.)?docker\.io$/

export const NOT_AN_ORIGIN = 'is not an origin; write one such as https://charts.example.com or oci://registry.example.com:5000, with no path or login'

/** One spelling for each origin. A host may end in a dot, and a registry's port is 443 unless given. */
export function originOfUrl({ protocol, hostname, port }: URL): string {
  const host = hostname.toLowerCase().replace(/\.$/, '')
  if (protocol !== 'oci:') return `${protocol}//${host}${port && `:${port}`}`
  return `oci://${host.replace(DOCKER_HUB, 'registry-1.docker.io')}${port === '' || port === '443' ? '' : `:${port}`}`
}

export function parseOrigin(text: string): string | undefined {
  const isPlain = /^(?:https?|oci):\/\/[^/@?#*\\\s]+\/?$/i.test(text)
  return isPlain && URL.canParse(text) ? originOfUrl(new URL(text)) : undefined
}

/** The value of `--chart-origins`. */
export function parseOrigins(list: string): string[] {
  const entries = list.split(',').map((entry) => entry.trim())
  return entries.filter(Boolean).map((entry, i) => {
    const origin = parseOrigin(entry)
    if (origin === undefined) throw new InputError(`entry ${i + 1} of --chart-origins ${NOT_AN_ORIGIN}`)
    return origin
  })
}

/** The origins that cover a URL. `oci://` covers only a registry's requests, and only where nobody can listen in. */
export function originsCovering(url: URL, forRegistry: boolean): string[] {
  const own = originOfUrl(url)
  if (!forRegistry || (url.protocol === 'http:' && !isLoopback(url))) return [own]
  return [own.replace(/^https?/, 'oci'), own]
}

export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || (isIP(hostname) === 4 && hostname.startsWith('127.'))
}
