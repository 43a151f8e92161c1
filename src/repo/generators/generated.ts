// An object that a generator makes, as one more input.
import { textAt } from '../../values/fields.ts'
import type { ValueMap } from '../../values/value.ts'
import { objectOf, type Manifest } from '../manifests.ts'
import { lineInValues, type Spot } from '../positions.ts'
import type { Filled } from './substitution.ts'

export interface Generated {
  manifests: Manifest[]
  /** Why some of what the generator makes is not known. */
  gaps: string[]
}

interface Making {
  locate: Manifest['locate']
  unknown: Iterable<string>
  partial: boolean
}

export function nameOfSet({ object }: Manifest): string {
  return `${object.kind}/${object.metadata.name}`
}

export function generatedFrom(set: Manifest, value: ValueMap, { locate, unknown, partial }: Making): Manifest {
  const document = { file: set.document.file, value, slice: () => ({ text: `${JSON.stringify(value)}\n`, line: 1 }) }
  return {
    document,
    object: objectOf(document, textAt(set.object, 'metadata', 'namespace')),
    scope: set.scope,
    unexpanded: [...(set.unexpanded ?? []), ...unknown],
    generatedBy: nameOfSet(set),
    partial,
    locate,
  }
}

/** The line of a template that gave a spot in its filled text. */
export function lineInTemplate({ text, lines }: Filled, spot: Spot): number | undefined {
  return lines[lineInValues(text, spot) ?? -1]
}
