export const DOCKER_HUB = 'docker.io'

/** An image with Docker Hub's short forms spelled out: `busybox` is `docker.io` and `library/busybox`. */
export interface ImageReference {
  registry: string
  repository: string
  tag?: string
  digest?: string
}

const MAX_NAME_LENGTH = 255
const MAX_REFERENCE_LENGTH = 1024
const DOCKER_HUB_ALIASES = new Set(['index.docker.io', 'registry-1.docker.io', 'registry.hub.docker.com'])

const HOST = /^(?:[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*|\[[a-f\d:]+\])(?::\d{1,5})?$/i
const REPOSITORY = /^[a-z\d]+(?:(?:[./]|__?|-+)[a-z\d]+)*$/
const VERSION = /^(?::(\w[\w.-]{0,127}))?(?:@([a-z][a-z\d+._-]*:[a-f\d]{32,}))?$/i

/** Whether a container runtime takes this first segment of a reference for a registry. */
export function isHost(segment: string): boolean {
  const looksLikeOne = segment.includes('.') || segment.includes(':') || segment === 'localhost'
  return looksLikeOne && segment.length <= MAX_NAME_LENGTH && HOST.test(segment)
}

export function hasHost(reference: string): boolean {
  const slash = reference.indexOf('/')
  return slash > 0 && isHost(reference.slice(0, slash))
}

function normalHost(host: string): string {
  const lower = host.toLowerCase()
  return DOCKER_HUB_ALIASES.has(lower) ? DOCKER_HUB : lower
}

/** The name, and the `:tag@digest` after it. Neither is checked. */
export function splitVersion(reference: string): [name: string, version: string] {
  const first = reference.search(/[:@]/)
  const slash = reference.indexOf('/')
  // Before the first slash, a colon may start a host's port.
  const from = first >= 0 && first < slash && hasHost(reference) ? slash : 0
  const at = from === 0 ? first : reference.slice(from).search(/[:@]/)
  return at < 0 ? [reference, ''] : [reference.slice(0, from + at), reference.slice(from + at)]
}

export function parseImage(text: string): ImageReference | undefined {
  if (text.length > MAX_REFERENCE_LENGTH) return undefined
  const [name, version] = splitVersion(text)
  const slash = hasHost(name) ? name.indexOf('/') : -1
  const path = name.slice(slash + 1)
  const pinned = VERSION.exec(version)
  if (!pinned || name.length > MAX_NAME_LENGTH || !REPOSITORY.test(path)) return undefined
  const registry = slash < 0 ? DOCKER_HUB : normalHost(name.slice(0, slash))
  const repository = registry === DOCKER_HUB && !path.includes('/') ? `library/${path}` : path
  const [, tag, digest] = pinned
  const image: ImageReference = { registry, repository }
  if (tag) image.tag = tag
  if (digest) image.digest = digest
  return image
}

export function nameOf(image: ImageReference): string {
  return `${image.registry}/${image.repository}`
}

export function formatImage(image: ImageReference): string {
  return nameOf(image) + (image.tag ? `:${image.tag}` : '') + (image.digest ? `@${image.digest}` : '')
}

/** The start of some images' names, such as `quay.io` or `docker.io/istio`, with its host in normal form. */
export function parsePrefix(text: string): string | undefined {
  const [host = '', ...path] = text.replace(/\/$/, '').split('/')
  if (!isHost(host) || text.length > MAX_NAME_LENGTH) return undefined
  return path.length === 0 || REPOSITORY.test(path.join('/')) ? [normalHost(host), ...path].join('/') : undefined
}

/** True when `name` is `prefix` or continues it after a slash. */
export function isUnder(name: string, prefix: string): boolean {
  return name.startsWith(prefix) && (name.length === prefix.length || name[prefix.length] === '/')
}

/** A logo, a disk image or a Git repository can be spelled like a container image. */
export function isFileName(name: string): boolean {
  return /\.(?:png|jpe?g|gif|svg|ico|webp|git|iso|img|qcow2|tar|t?gz|ya?ml|json)$/i.test(name)
}
