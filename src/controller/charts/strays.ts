// What a team is told of the rendered images that would not be pulled from the mirror. Pure.
import { oneLine, shorten } from '../../base/text.ts'
import { SECRET, type Finding } from '../../engine/index.ts'
import { pulledImage, type Pulled } from '../../images/copy-list.ts'
import { describeStray, strayOf, type Stray } from '../../images/strays.ts'
import { isEqual } from '../../values/value.ts'
import type { ChartUse } from './use.ts'

export type StrayImage = Stray & Pulled

const MAX_STRAYS = 100
const LONGEST_IMAGE = 300

export function straysAmong(pulled: readonly Pulled[], { mirrors, request }: ChartUse): StrayImage[] {
  const strays = new Map<string, StrayImage>()
  for (const { image, incidental } of pulled) {
    // The engine reports an image that depends on a Secret.
    const stray = image.includes(SECRET) ? undefined : strayOf(image, mirrors, request().mirrorsForPods)
    if (stray) strays.set(image, { ...stray, image, incidental: incidental && (strays.get(image)?.incidental ?? true) })
  }
  return [...strays.values()].slice(0, MAX_STRAYS)
}

/** The engine names the images that the profile knows no value for, as the chart spells them. */
export function isReported({ image }: StrayImage, { findings }: ChartUse): boolean {
  const named = findings.flatMap(({ rule, violation, message }) => (rule === 'mirror' && violation ? message.split(' ') : []))
  return named.some((word) => pulledImage(word.replace(/[.,]$/, ''))[0]?.image === image)
}

export function findingOf(stray: StrayImage, { request }: ChartUse): Finding {
  const { image, incidental, mirror } = stray
  const { unread, masked, withoutSecrets } = request().values(() => undefined)
  const leftOut = [
    ...unread,
    ...(isEqual(masked, withoutSecrets) ? [] : ['the values from Secrets']),
    ...(request().postRenderer?.kustomizations.length ? ['post-renderers'] : []),
  ]
  const sentences = [
    describeStray(`The chart renders the image ${shorten(image, LONGEST_IMAGE)}`, stray, incidental),
    ...(leftOut.length > 0 ? [`It was rendered without ${leftOut.join(', ')}.`] : []),
  ]
  const isAudit = mirror.action === 'Audit'
  return {
    rule: 'mirror',
    severity: isAudit ? 'audit' : mirror.action === 'Deny' && !incidental ? 'deny' : 'warn',
    policy: mirror.name,
    message: oneLine(sentences.join(' ')),
    violation: !incidental && !isAudit,
  }
}
