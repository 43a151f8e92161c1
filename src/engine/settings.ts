// What a team has set in a release, for writing a policy that fits it.
import { CHANNELS, type ChannelName, type Layer } from '../adapters/model.ts'
import { VALUE_FILE } from '../adapters/sources.ts'
import { isOf, sameRef } from '../kube/reference.ts'
import { childOf, leavesOf, overlaps, type Leaf, type Path } from '../values/tree.ts'
import type { Judgement } from './judge.ts'
import type { Context, Settings } from './model.ts'
import { overlaysOf } from './overlays.ts'
import { claimOf, touches, winnerAt } from './stack.ts'
import { valuesOf } from './subjects.ts'

export function settingsOf({ release, notes }: Judgement, context: Context): Settings {
  const { stack } = valuesOf(release, context)
  const { identity, alias, chart } = release
  const overlaid = overlaysOf(release, context).flatMap(({ values }) => leavesOf(values).map(({ path }) => path))
  const secrets = stack.layers.filter(({ secret }) => secret)
  const isOwn = ({ path }: Leaf): boolean => {
    const winner = winnerAt(stack, path)
    // A default is written into the base object even while another object or an overlay overrides it.
    if (!winner || !sameRef(winner.owner, release.base) || overlaid.some((one) => overlaps(one, path))) return false
    return !winner.isVendorValue?.(path) && !secrets.some((layer) => touches(layer, path))
  }
  const found = notes.flatMap(({ rule, value }) => (rule === 'channel' ? [childOf(value, 0)] : []))
  const used = new Set([...found, ...stack.layers.map(channelInCluster)])
  return {
    identities: alias ? [identity, alias] : [identity],
    chart: chart.inAdmission?.name ?? chart.name,
    paths: [...stack.layers.flatMap(teamPathsIn), ...overlaid],
    values: leavesOf(stack.values).filter(isOwn),
    channels: CHANNELS.filter((name) => used.has(name)),
    unread: stack.layers.filter(({ unread, confined }) => unread && !confined).map(({ source }) => source),
  }
}

function teamPathsIn(layer: Layer): Path[] {
  const claim = claimOf(layer)
  const paths = claim ? [claim] : leavesOf(layer.values).map(({ path }) => path)
  return paths.filter((path) => !layer.isVendorValue?.(path))
}

/** A command may read what the webhook cannot: files in Git, and Secrets. */
function channelInCluster({ place, secret, confined }: Layer): ChannelName | undefined {
  if (confined) return undefined
  if (isOf(VALUE_FILE, place.object)) return 'valueFiles'
  return secret ? 'unreadableSources' : undefined
}
