// The objects of a Flux Operator ResourceSet. Its inputs go into YAML text, so a value takes the type that it spells.
// See https://fluxoperator.dev/docs/crd/resourceset/
import { adapterOf } from '../../adapters/registry.ts'
import { yaml } from '../../base/libraries.ts'
import { InputError, type Position } from '../../io/input-error.ts'
import { isKubeObject, refOf } from '../../kube/object.ts'
import { refKey } from '../../kube/reference.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt, merge, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import { parseDocuments, type Document } from '../documents.ts'
import { isFluxKustomization } from '../flux/target.ts'
import type { Manifest } from '../manifests.ts'
import { locateIn, type Spot } from '../positions.ts'
import type { Parameters, Syntax } from './actions.ts'
import { generatedFrom, type Generated } from './generated.ts'
import type { Expansion } from './parameter-sets.ts'
import { Substitution } from './substitution.ts'

const FLUX_OPERATOR = 'fluxcd.controlplane.io'
const SYNTAX: Syntax = { open: '<<', close: '>>', root: 'inputs', missingKey: 'error', builtIn: ['id', 'provider'] }

interface Template {
  at: Path
  text: string
  /** False for an item of `resources`, whose text is not the file's. */
  isText: boolean
}

/** `only` takes the place of its inputs. */
export function expandResourceSet(set: Manifest, { budget }: Expansion, only?: Parameters): Generated {
  const generated: Generated = { manifests: [], gaps: [] }
  const common = getAt(set.object, ['spec', 'commonMetadata'])
  const inputs = only ? [only] : inputsOf(set)
  const seen = new Set<string>()
  for (const { at, text, isText } of templatesOf(set)) {
    for (const input of inputs) {
      budget.spend('sets of parameters')
      const substitution = new Substitution(input, SYNTAX, budget)
      const filled = substitution.text(text)
      const { gap, unknown } = substitution
      const place = (line = 1): Position => set.locate({ field: at, line: filled.lines[line] })
      const { documents, broken } = parseDocuments(filled.text, set.document.file)
      const [fault] = broken
      if (gap !== undefined) generated.gaps.push(gap)
      else if (fault) throw new InputError(fault.error.reason, place(fault.error.position?.line))
      for (const document of documents) {
        budget.spend('objects')
        budget.spendOn(document.value)
        if (!isKubeObject(document.value)) generated.gaps.push('one of its objects has no kind or name')
        if (!isKubeObject(document.value) || !isApplied(document)) continue
        const locate = (spot: Spot = { field: [] }): Position =>
          isText ? place(locateIn(document, spot).line) : set.locate({ ...spot, field: [...at, ...spot.field] })
        const value = isMap(common) ? merge(document.value, { metadata: common }) : document.value
        const manifest = generatedFrom(set, value, { locate, unknown, partial: gap !== undefined })
        // Of two objects with one name the first counts. Half a ConfigMap must not pass for the whole.
        const key = refKey(refOf(manifest.object))
        if (seen.has(key) || (manifest.partial && !adapterOf(manifest.object))) continue
        if (!manifest.partial) seen.add(key)
        if (isFluxKustomization(manifest.object)) generated.gaps.push('its Flux Kustomizations are not followed')
        generated.manifests.push(manifest)
      }
    }
  }
  return generated
}

function inputsOf({ object }: Manifest): Parameters[] {
  if ((textAt(object, 'spec', 'inputStrategy', 'name') ?? 'Flatten') !== 'Flatten')
    return [{ values: {}, gap: 'its inputStrategy is not expanded' }]
  const inputs: Parameters[] = listAt(object, 'spec', 'inputs')
    .filter(isMap)
    .map((values) => ({ values }))
  if (listAt(object, 'spec', 'inputsFrom').length > 0) inputs.push({ values: {}, gap: 'inputsFrom is not expanded' })
  if (inputs.length > 0) return inputs
  // A base may leave its inputs to an overlay.
  return [{ values: {}, gap: /\binputs\./.test(JSON.stringify(object.spec)) ? 'it has no inputs' : undefined }]
}

function templatesOf({ object }: Manifest): Template[] {
  const holders = [['spec'], ...listAt(object, 'spec', 'steps').map((_, i) => ['spec', 'steps', i])]
  const asText = (value: Value): string =>
    yaml().stringify(value, { compat: 'yaml-1.1', lineWidth: 0, singleQuote: true, blockQuote: 'literal' })
  return holders.flatMap((holder) => {
    const text = textAt(object, ...holder, 'resourcesTemplate')
    return [
      ...listAt(object, ...holder, 'resources').map((resource, i) => ({
        at: [...holder, 'resources', i],
        text: asText(resource),
        isText: false,
      })),
      ...(text === undefined ? [] : [{ at: [...holder, 'resourcesTemplate'], text, isText: true }]),
    ]
  })
}

/** False too for an object whose data the operator takes from the cluster: it then counts as missing. */
function isApplied({ value }: Document): boolean {
  const annotation = (name: string): string | undefined =>
    textAt(value, 'metadata', 'annotations', `${FLUX_OPERATOR}/${name}`)
  return (
    annotation('reconcile') !== 'disabled' &&
    (annotation('copyFrom') ?? annotation('convertKubeConfigFrom')) === undefined
  )
}
