import type { Mirror } from '../policy/model.ts'
import { DOCKER_HUB, hasHost, isUnder, nameOf, parseImage, parsePrefix, splitVersion } from './reference.ts'

export type Placement =
  { state: 'moved'; reference: string; mirror: Mirror } | { state: 'inside' | 'kept' | 'outside' | 'invalid' }

interface Rule {
  /** Empty for `*`. */
  from: string
  to: string
  mirror: Mirror
}

interface MirrorRules {
  /** Longest `from` first. */
  rules: Rule[]
  keep: string[]
  destinations: RegExp[]
}

const compiled = new WeakMap<Mirror, MirrorRules>()

function rulesOf(mirror: Mirror): MirrorRules {
  let found = compiled.get(mirror)
  if (!found) {
    const rules = mirror.mirrors.flatMap(({ from, to }) =>
      (from === '*' ? [''] : spellingsOf(from)).map((start) => ({ from: start, to: to.replace(/\/$/, ''), mirror })),
    )
    found = {
      rules: rules.sort((a, b) => b.from.length - a.from.length),
      keep: mirror.keep.flatMap(spellingsOf),
      destinations: [...new Set(rules.map(({ to }) => to))].map(destinationPattern),
    }
    compiled.set(mirror, found)
  }
  return found
}

/** `docker.io/traefik` may mean that organisation or the official image, so it stands for both. */
function spellingsOf(text: string): string[] {
  const prefix = parsePrefix(text) ?? parsePrefix(`${DOCKER_HUB}/${text}`) ?? text
  const image = hasHost(prefix) ? parseImage(prefix) : undefined
  return image && nameOf(image) !== prefix ? [prefix, nameOf(image)] : [prefix]
}

/** Matches names under `to`. Placeholders that end it stand for whatever follows, so they are left out. */
function destinationPattern(to: string): RegExp {
  const fixed = to.replace(/(?:\/\{\w+\})+$/, '')
  const literals = (parsePrefix(fixed) ?? fixed).split(/\{\w+\}/).map((text) => text.replace(/\W/g, '\\$&'))
  return new RegExp(`^${literals.join('[^/]+')}(?:/|$)`, 'i')
}

/** Priority decides between mirrors; among equals, the longest `from`. */
function ruleFor(name: string, mirrors: readonly Mirror[]): Rule | undefined {
  let best: Rule | undefined
  for (const mirror of mirrors) {
    if (best && mirror.priority < best.mirror.priority) break
    const rule = rulesOf(mirror).rules.find(({ from }) => from === '' || isUnder(name, from))
    if (rule && (!best || rule.from.length > best.from.length)) best = rule
  }
  return best
}

function destinationOf(name: string, { from, to }: Rule): string {
  const slash = name.indexOf('/')
  const registry = slash < 0 ? name : name.slice(0, slash)
  // A port's colon is not allowed in a path.
  const start = to.replaceAll('{registry}', registry.replace(':', '-'))
  if (to.includes('{name}')) return start.replaceAll('{name}', name.slice(name.lastIndexOf('/') + 1))
  return start + name.slice((from || registry).length)
}

function placeName(name: string, mirrors: readonly Mirror[]): Placement {
  if (mirrors.some((mirror) => rulesOf(mirror).destinations.some((to) => to.test(name)))) return { state: 'inside' }
  if (mirrors.some((mirror) => rulesOf(mirror).keep.some((kept) => isUnder(name, kept)))) return { state: 'kept' }
  const rule = ruleFor(name, mirrors)
  return rule ? { state: 'moved', reference: destinationOf(name, rule), mirror: rule.mirror } : { state: 'outside' }
}

/** Where a whole reference belongs. One with no host is Docker Hub's. The tag and digest never change. */
export function placeImage(reference: string, mirrors: readonly Mirror[]): Placement {
  const image = parseImage(reference)
  if (!image) return { state: 'invalid' }
  const placed = placeName(nameOf(image), mirrors)
  if (placed.state !== 'moved') return placed
  const moved = placed.reference + splitVersion(reference)[1]
  return hasHost(moved) && parseImage(moved)
    ? { state: 'moved', reference: moved, mirror: placed.mirror }
    : { state: 'outside' }
}

/** The image that a mirror moves to this reference, if its rules keep enough of the name to tell. */
export function originOf(reference: string, mirror: Mirror): string | undefined {
  if (!parseImage(reference)) return undefined
  const [name, version] = splitVersion(reference)
  const segments = name.split('/')
  const rules = rulesOf(mirror).rules.filter(({ to }) => !to.includes('{name}'))
  const candidates = rules.flatMap(({ from, to }) => {
    const rest = segments.slice(to.split('/').length)
    const start = from || (to.endsWith('/{registry}') ? segments[to.split('/').length - 1] : undefined)
    return start === undefined ? [] : [start, ...rest].join('/')
  })
  const origins = [...new Set(candidates)].filter((candidate) => {
    const placed = hasHost(candidate) ? placeImage(candidate, [mirror]) : undefined
    return placed?.state === 'moved' && placed.reference === name
  })
  return origins.length === 1 ? origins.join() + version : undefined
}

/** Where a registry belongs whose images are not known. It moves only if every image under it would move with it. */
export function placePrefix(text: string, mirrors: readonly Mirror[]): Placement {
  const prefix = parsePrefix(text)
  if (prefix === undefined) return { state: 'invalid' }
  const placed = placeName(prefix, mirrors)
  if (placed.state !== 'moved') return placed
  const special = mirrors.flatMap((mirror) => [...rulesOf(mirror).keep, ...rulesOf(mirror).rules.map((r) => r.from)])
  const samples = [`${prefix}/a/b`, ...special.filter((name) => name !== prefix && isUnder(name, prefix))]
  const movesWhole = samples.every((name) => {
    const sample = placeName(name, mirrors)
    return sample.state === 'moved' && sample.reference === placed.reference + name.slice(prefix.length)
  })
  return movesWhole ? placed : { state: 'outside' }
}

/** True when the mirrors, as they are now, could have given a name or the start of one. */
export function isCurrentTarget(text: string, mirrors: readonly Mirror[]): boolean {
  const [name] = splitVersion(text.includes('/') ? text : `${text}/`)
  const start = name.replace(/\/$/, '')
  const all = mirrors.map(rulesOf)
  const isKept = all.some(({ keep }) =>
    keep.some((kept) => {
      const rule = ruleFor(kept, mirrors)
      return rule !== undefined && isUnder(start, destinationOf(kept, rule))
    }),
  )
  const isTarget = ({ rules, destinations }: MirrorRules): boolean =>
    destinations.some((to) => to.test(start)) || rules.some(({ to }) => isUnder(to, start))
  return !isKept && all.some(isTarget)
}

const CHART_URL = /^(oci|https?):\/\/([^/?#]+)([^?#]*?)(\/?(?:[?#].*)?)$/i

/** Where a chart or a chart repository belongs. The rules see its URL without the scheme. */
export function placeChart(url: string, mirrors: readonly Mirror[]): Placement {
  const [, scheme = '', authority = '', fullPath = '', end = ''] = (url.length <= 2048 && CHART_URL.exec(url)) || []
  const host = parsePrefix(authority.slice(authority.lastIndexOf('@') + 1))
  if (host === undefined) return { state: 'invalid' }
  const isOci = scheme.toLowerCase() === 'oci'
  const [path, version] = isOci ? splitVersion(fullPath) : [fullPath, '']
  const placed = placeName(host + path, mirrors)
  if (placed.state !== 'moved') return placed
  // Credentials in a URL are meant for its own host.
  if (authority.includes('@')) return { state: 'outside' }
  return { ...placed, reference: `${isOci ? 'oci' : 'https'}://${placed.reference}${version}${end}` }
}

/** The mirror that answers for an image that no rule moves. */
export function strictestOf(mirrors: readonly Mirror[]): Mirror | undefined {
  const withAction = (wanted: Mirror['action']): Mirror | undefined => mirrors.find(({ action }) => action === wanted)
  return withAction('Deny') ?? withAction('Warn') ?? mirrors[0]
}
