// What it takes to render a release, and the verdict on the result. The engine renders nothing itself.
import type { ChartFiles } from '../adapters/installation.ts'
import type { Layer, Release } from '../adapters/model.ts'
import { adapterOf } from '../adapters/registry.ts'
import { itemsOf } from '../kube/manifest.ts'
import { sameRef } from '../kube/reference.ts'
import { isEqual, type ValueMap } from '../values/value.ts'
import { redactedValues } from './explain.ts'
import type { Note } from './findings.ts'
import type { Judgement } from './judge.ts'
import type { Context, ReleaseReport, Rendered, RenderRequest } from './model.ts'
import { ratchet } from './ratchet.ts'
import { breachesOf } from './rendered/breaches.ts'
import { judgeRenderedImages, mirrorsForPods } from './rules/rendered-images.ts'
import { judgeRenderedObjects, withCause } from './rules/rendered-objects.ts'
import { stackOf } from './stack.ts'
import { valuesOf } from './subjects.ts'

/** Judges by `rendered` rules and by mirrors. A refusal that the deployed objects have too is only a warning. */
export function judgeRendered(
  { objects, deployed = [], causes, describeImage }: Rendered,
  subject: Pick<Judgement, 'release' | 'governance'>,
  context: Context,
): Note[] {
  const judged = (documents: readonly ValueMap[]): Judgement[] => {
    const items = documents.flatMap(itemsOf)
    const notes = [
      ...judgeRenderedObjects(items, subject, context),
      ...judgeRenderedImages(items, subject, context, describeImage),
    ]
    return [{ ...subject, notes }]
  }
  return ratchet(judged(objects), () => judged(typeof deployed === 'function' ? deployed() : deployed)).flatMap(
    ({ notes }) => notes.map((note) => withCause(note, causes)),
  )
}

export function renderedRulesOf(
  { release, governance }: Judgement,
  { unknowns }: Context,
  judged: boolean,
): ReleaseReport['rendered'] {
  const bindings = governance.bindings.filter(({ rules }) => rules.rendered)
  if (bindings.length === 0) return undefined
  return {
    policies: bindings.map(({ policy }) => policy.name),
    judged,
    breachesIn: (objects) =>
      bindings
        .flatMap((binding) => breachesOf(objects.flatMap(itemsOf), binding, release, unknowns))
        .filter(({ skipped }) => !skipped),
  }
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
