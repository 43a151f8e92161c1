import type { Channel, Layer, Release } from '../../adapters/model.ts'
import { placeImage } from '../../images/mirror.ts'
import { parseImage } from '../../images/reference.ts'
import { patternsOf } from '../../policy/expression-rule.ts'
import type { Mirror, RuleSet } from '../../policy/model.ts'
import { covers, formatPath, reachesBelow } from '../../values/pattern.ts'
import type { Path } from '../../values/tree.ts'
import type { Check } from './check.ts'

/** Rules that any value we cannot see may break. The others hold as long as nothing outranks the slot. */
function needsEveryValue({ lock, allowOnly, validate, immutable, each, ensure, enforce }: RuleSet): boolean {
  return (
    lock.length + validate.length + immutable.length > 0 ||
    allowOnly !== undefined ||
    each.some((rule) => rule.enforce.length > 0) ||
    ensure.some(({ path }) => path.some((step) => typeof step === 'symbol')) ||
    enforce.some(({ path }) => path[0] === 'global')
  )
}

/** True when a map at the path could break a rule. Any map may be a subchart's values, with globals of its own. */
function reachesInto({ lock, secretOnly, enforce, ensure, each, allowOnly }: RuleSet, target: Path): boolean {
  const written = [...enforce, ...ensure, ...each.filter((rule) => rule.enforce.length > 0)].map(({ path }) => path)
  return (
    (allowOnly !== undefined && !allowOnly.some((path) => covers(path, target))) ||
    [...lock, ...secretOnly, ...written].some(
      (path) => path[0] === 'global' || covers(path, target) || reachesBelow(path, target),
    )
  )
}

/** `isPlatforms` tells a channel that `object` rules wrote. */
export function checkChannels(check: Check, release: Release, isPlatforms: (channel: Channel) => boolean): void {
  const { binding, rules, required, report } = check
  const { layers } = required.stack
  if (release.channels.length === 0 && !layers.some((layer) => layer.unread)) return
  const { allowChannels } = binding.policy
  const fragile = needsEveryValue(rules)
  const restricts = fragile || rules.enforce.length + rules.ensure.length > 0
  const needsSecrets = rules.secretOnly.length > 0
  const remedy = (name: string): string => `or ask for allowChannels: [${name}] in the policy.`

  for (const channel of release.channels) {
    const { name, place, content, effect } = channel
    const swapsChart = binding.rules.allowCharts !== undefined && (name === 'jobImage' || name === 'manifests')
    if (!(name === 'preserveValues' ? fragile : restricts || needsSecrets || swapsChart) || allowChannels.has(name))
      continue
    if (isPlatforms(channel) || isUsualImage(channel, required.mirrors)) continue
    const source = `${place.object.kind}/${place.object.name} ${formatPath(place.field)}`
    const message = `${source} ${effect}, so the policy cannot be guaranteed. Remove it, ${remedy(name)}`
    report({ rule: 'channel', message, value: [name, content], source, location: place })
  }

  const slot = layers.findIndex((layer) => layer.slot)
  const matters = (layer: Layer, rank: number): boolean => {
    const { target, confined } = layer
    const judged = [...rules.validate.flatMap(patternsOf), ...rules.immutable]
    if (confined && target && layer.mayBeTree && reachesInto(rules, target)) return true
    if (confined && target) return judged.some((path) => covers(path, target) || reachesBelow(path, target))
    // Whatever a Secret holds meets `secretOnly`.
    if (needsSecrets && !layer.secret) return true
    return rank > slot || layer.slot || layer.mayOutrank ? restricts : fragile
  }
  for (const [rank, layer] of layers.entries()) {
    const { state, reason, content = null, channel = 'unreadableSources' } = layer.unread ?? {}
    if (state !== 'opaque' || allowChannels.has(channel) || !matters(layer, rank)) continue
    const message = `${layer.source} cannot be read (${reason ?? ''}), so the policy cannot be guaranteed. Move its values into the release, ${remedy(channel)}`
    report({ rule: 'channel', message, value: [channel, content], layer })
  }
}

/** Upstream's own image, or the one that a mirror names, at home or in the mirror. */
function isUsualImage({ content: image, usualImage }: Channel, mirrors: readonly Mirror[]): boolean {
  if (usualImage === undefined) return false
  const nameOf = (reference: string): string | undefined => {
    const placed = placeImage(reference, mirrors)
    const parsed = parseImage(placed.state === 'moved' ? placed.reference : reference)
    return parsed && `${parsed.registry}/${parsed.repository}`
  }
  const name = typeof image === 'string' ? nameOf(image) : undefined
  const known = [usualImage, ...mirrors.flatMap(({ jobImage }) => jobImage ?? [])]
  return name !== undefined && known.some((reference) => nameOf(reference) === name)
}
