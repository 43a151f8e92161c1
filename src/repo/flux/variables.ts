// The variables of a Flux Kustomization's `postBuild`, as far as the inputs show them.
// Mirrors https://github.com/fluxcd/pkg/blob/main/kustomize/kustomize_varsub.go
import { entryOf } from '../../kube/entries.ts'
import { namespaceOf } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../../kube/resources.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import { Unknowns } from '../../values/unknowns.ts'
import { isMap } from '../../values/value.ts'
import { isEncrypted, keysOf, type ManifestIndex } from '../manifest-index.ts'
import type { Manifest } from '../manifests.ts'
import { UNKNOWN } from './substitute.ts'

export interface Definitions {
  /** `rivals` are the absent sources that would outrank the value. */
  defined: ReadonlyMap<string, { value: string | typeof UNKNOWN; rivals: string[] }>
  /** The sources that are not among the inputs. The cluster may have even an optional one. */
  absent: readonly string[]
}

export function sourcesOf({ object }: Manifest): ObjectRef[] {
  return listAt(object, 'spec', 'postBuild', 'substituteFrom').map((entry) => {
    const resource = textAt(entry, 'kind') === SECRET.kind ? SECRET : CONFIG_MAP
    return refTo(resource, namespaceOf(object), textAt(entry, 'name') ?? '')
  })
}

/** A Secret's variables are unknown, so that no report shows them. */
export function definitionsOf(owner: Manifest, index: ManifestIndex): Definitions {
  const defined = new Map<string, { value: string | typeof UNKNOWN; rivals: string[] }>()
  const absent: string[] = []
  const define = (name: string, text: string | undefined, { unexpanded = [] }: Manifest): void => {
    const isKnown = text !== undefined && !new Unknowns(unexpanded).holds(text)
    defined.set(name, { value: isKnown ? text.replaceAll('\n', '') : UNKNOWN, rivals: [] })
  }
  for (const ref of sourcesOf(owner)) {
    const source = index.nearest(ref, owner)
    if (!source) {
      absent.push(`${ref.kind}/${ref.name}`)
      for (const { rivals } of defined.values()) rivals.push(`${ref.kind}/${ref.name}`)
      continue
    }
    source.lendsVariables = true
    const hidden = ref.kind === SECRET.kind || isEncrypted(source)
    for (const key of keysOf(source))
      define(key, hidden ? undefined : (entryOf(source.object, key)?.text ?? ''), source)
  }
  const inline = getAt(owner.object, ['spec', 'postBuild', 'substitute'])
  for (const [key, value] of Object.entries(isMap(inline) ? inline : {})) {
    if (value !== null) define(key, typeof value === 'string' ? value : JSON.stringify(value), owner)
  }
  return { defined, absent }
}
