// Judges the images in the objects that Helm will apply.
import { shorten } from '../../base/text.ts'
import { splitVersion } from '../../images/reference.ts'
import { describeStray, strayOf, type Stray } from '../../images/strays.ts'
import { imagesIn, type Use } from '../../images/uses.ts'
import { labelOf } from '../../kube/manifest.ts'
import type { Mirror } from '../../policy/model.ts'
import type { ValueMap } from '../../values/value.ts'
import { exemptionOf } from '../exemption.ts'
import { SECRET } from '../explain.ts'
import { noteOf, type Note, type Observation } from '../findings.ts'
import { labelsOf } from '../governance.ts'
import type { Judgement } from '../judge.ts'
import type { Context, Rendered } from '../model.ts'

/** The mirrors that rewrite the Pods of a namespace. */
export function mirrorsForPods(namespace: string, { policies, objects }: Context): Mirror[] {
  const covering = policies
    .mirrorsForPods(namespace, (name) => labelsOf(name, objects))
    .filter(({ action }) => action !== 'Audit')
  return covering.length > 0 && exemptionOf(namespace, objects) ? [] : covering
}

/** One note for each image that would not come from the mirror. Its value has no tag, so an upgrade is no new finding. */
export function judgeRenderedImages(
  objects: readonly ValueMap[],
  { release, governance: { mirrors } }: Pick<Judgement, 'release' | 'governance'>,
  context: Context,
  describeImage?: Rendered['describeImage'],
): Note[] {
  if (mirrors.length === 0) return []
  const forPods = mirrorsForPods(release.identity.targetNamespace, context)
  const observe = (use: Use, stray: Stray): Omit<Observation, 'rule'> => {
    const unknown = (why: string): string => `An image of ${use.object} is not judged: ${why}.`
    const [value, advisory] = [splitVersion(use.image)[0], use.incidental || release.vendored === true]
    if (describeImage) return { message: describeImage(use.object, value), value, advisory }
    if (stray.state === 'invalid' && use.image.includes(SECRET))
      return { message: unknown('a part of it comes from a Secret'), skipped: 'unreadable' }
    if (context.unknowns?.holds(use.image))
      return { message: unknown(context.unknowns.explain(use.image)), skipped: 'variable' }
    const subject = `${use.object} is rendered with the image ${shorten(use.image)}`
    return { message: describeStray(subject, stray, use.incidental), value, advisory }
  }
  const seen = { rule: 'mirror', location: release.chart.place } as const
  const strays = imagesIn(objects.filter(({ kind }) => kind !== undefined)).flatMap((use) => {
    const stray = strayOf(use.image, mirrors, forPods)
    if (!stray) return []
    return noteOf({ ...seen, topic: 'renderedImage', object: use.object, ...observe(use, stray) }, [], stray.mirror)
  })
  const unread = objects.flatMap((document) => {
    if (document.kind !== undefined) return []
    const object = shorten(labelOf(document))
    const message = `${object} cannot be read as a Kubernetes object, so its images are not known. It must be plain YAML within the limits on values.`
    // It could name any image, so only the very same content is an old finding.
    const observed = { ...seen, object, message, value: JSON.stringify(document), advisory: release.vendored === true }
    return mirrors.map((mirror) => noteOf(observed, [], mirror))
  })
  return [...strays, ...unread]
}
