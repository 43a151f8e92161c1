// The images of a rendered release that would not be pulled from the mirror.
import type { Mirror } from '../policy/model.ts'
import { placeImage, strictestOf } from './mirror.ts'
import { parseImage } from './reference.ts'

export interface Stray {
  /** `corrupt`: it has the mirror inside its name. `invalid`: it is no reference at all. */
  state: 'outside' | 'corrupt' | 'invalid'
  /** The mirror that answers for it. */
  mirror: Mirror
  /** Where a rule would have it. */
  belongs?: string
}

/** `forPods` are the mirrors that rewrite the release's Pods. Nothing for an image that is in order. */
export function strayOf(image: string, mirrors: readonly Mirror[], forPods: readonly Mirror[]): Stray | undefined {
  const mirror = strictestOf(mirrors)
  const placed = placeImage(image, mirrors)
  if (!mirror || placed.state === 'kept') return undefined
  if (placed.state === 'invalid') return { state: 'invalid', mirror }
  if (isCorrupt(image, mirrors)) return { state: 'corrupt', mirror }
  if (placed.state === 'inside' || placeImage(image, forPods).state === 'moved') return undefined
  return placed.state === 'moved'
    ? { state: 'outside', mirror: placed.mirror, belongs: placed.reference }
    : { state: 'outside', mirror }
}

/** A chart put a registry of its own in front of a value that already had the mirror's. */
function isCorrupt(image: string, mirrors: readonly Mirror[]): boolean {
  const segments = parseImage(image)?.repository.split('/') ?? []
  const hosts = mirrors.flatMap((mirror) => mirror.mirrors.map(({ to }) => to.split('/', 1)[0]?.toLowerCase()))
  return segments.slice(0, -1).some((segment) => segment.includes('.') && hosts.includes(segment))
}

/** What a team is told. `subject` is the start of a sentence, and ends with the image. */
export function describeStray(subject: string, { state, belongs, mirror }: Stray, incidental: boolean): string {
  if (state === 'invalid') return `${subject}, which is no reference. Check the values that spell it.`
  if (state === 'corrupt') {
    const remedy = mirror.learn ? 'set the values that spell it' : 'set learn: true in the mirror'
    return `${subject}, which has the mirror inside its name. The chart's profile does not fit it: ${remedy}, or write a ChartProfile.`
  }
  if (incidental)
    return `${subject}, which stays outside the mirror. Only a test pod, an embedded file or a default in a CRD names it.`
  if (belongs === undefined) return `${subject}, which no mirror rule covers. Use another image, or ask for a rule.`
  if (mirror.action === 'Audit') return `${subject}, which belongs at ${belongs}.`
  const remedies = mirror.learn ? 'pods or keep' : 'learn, pods or keep'
  return `${subject}, which stays outside the mirror. Name ${belongs} in its place, or ask for ${remedies} in the mirror.`
}
