// What it takes to render a release, and the verdict on the result. The engine renders nothing itself.
import type { ChartFiles } from '../adapters/installation.ts'
import type { Layer, Release } from '../adapters/model.ts'
import { adapterOf } from '../adapters/registry.ts'
import { sameRef } from '../kube/reference.ts'
import { isEqual, type ValueMap } from '../values/value.ts'
import { redactedValues } from './explain.ts'
import type { Note } from './findings.ts'
import type { Judgement } from './judge.ts'
import type { Context, Rendered, RenderRequest } from './model.ts'
import { ratchet } from './ratchet.ts'
import { judgeRenderedImages, mirrorsForPods } from './rules/rendered-images.ts'
import { stackOf } from './stack.ts'
import { valuesOf } from './subjects.ts'

/** A refusal that the deployed objects have too is only a warning. */
export function judgeRendered(
  { objects, deployed }: Rendered,
  subject: Pick<Judgement, 'release' | 'governance'>,
  context: Context,
): Note[] {
  const judged = (some: readonly ValueMap[]): Judgement[] => [
    { ...subject, notes: judgeRenderedImages(some, subject, context) },
  ]
  return ratchet(judged(objects), () => (deployed ? judged(deployed) : [])).flatMap(({ notes }) => notes)
}

export function renderRequestOf(release: Release, context: Context): RenderRequest {
  const [base] = release.members
  const installation = (base && adapterOf(base)?.installation?.(base, release, context.objects)) ?? {}
  const { stack } = valuesOf(release, context)
  const namespace = installation.namespace ?? release.identity.targetNamespace
  return {
    ...installation,
    releaseName: installation.releaseName ?? release.releaseName,
    namespace,
    archive: release.chart.archive(),
    origin: release.chart.origin(),
    mirrorsForPods: mirrorsForPods(namespace, context),
    values(read) {
      const layers = stack.layers.flatMap((layer) => {
        if (!layer.unread) return layer
        if (installation.defaults && namesFiles(layer, installation.defaults)) return []
        const files = installation.valueFiles?.find((one) => namesFiles(layer, one))
        const values = files && read(files)
        return values ? { ...layer, values, unread: undefined } : layer
      })
      const open = layers.filter(({ secret }) => !secret)
      const [masked, withoutSecrets] = [redactedValues(stackOf(stack, layers)), stackOf(stack, open).values]
      return { masked, withoutSecrets, unread: layers.flatMap(({ unread, source }) => (unread ? source : [])) }
    },
  }
}

function namesFiles({ place }: Layer, { layer }: ChartFiles): boolean {
  return sameRef(place.object, layer.object) && isEqual([...place.field], [...layer.field])
}
