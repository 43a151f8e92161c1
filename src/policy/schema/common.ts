// Pieces that several kinds' schemas share.
import { ADAPTERS } from '../../adapters/list.ts'
import { SELECTABLE_KINDS } from '../../adapters/registry.ts'

/** The part of JSON Schema that our kinds are written in. All of it has a counterpart in a CRD. */
export interface Schema {
  type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean'
  description?: string
  properties?: Readonly<Record<string, Schema>>
  additionalProperties?: boolean | Schema
  required?: readonly string[]
  items?: Schema
  enum?: readonly string[]
  pattern?: string
  minimum?: number
  maximum?: number
  minLength?: number
  maxLength?: number
  minItems?: number
  maxItems?: number
  maxProperties?: number
}

export const MAX_ENTRIES = 1000

type Struct<Required, Fields> = { type: 'object'; additionalProperties: false; required: Required; properties: Fields }

/** A map that has no other fields than these. */
export function struct<const R extends readonly string[], const F>(required: R, properties: F): Struct<R, F> {
  return {
    type: 'object',
    additionalProperties: false,
    ...(required.length > 0 && { required }),
    properties,
  } as Struct<R, F>
}

export function described<const S extends Schema>(
  description: string | undefined,
  schema: S,
): S & { description?: string } {
  return { ...schema, description }
}

export function listOf<const S extends Schema>(description: string, items: S): { type: 'array'; items: S } {
  return described(description, { type: 'array', maxItems: MAX_ENTRIES, items })
}

export const TEXT = { type: 'string', minLength: 1, maxLength: 1024 } as const
export const TEXTS = { type: 'array', maxItems: MAX_ENTRIES, items: TEXT } as const
export const COUNT = { type: 'integer', minimum: 0 } as const
export const RANK = { type: 'integer', minimum: -2147483648, maximum: 2147483647 } as const
export const ACTION = { type: 'string', enum: ['Deny', 'Warn', 'Audit'] } as const
export const RELEASE_KIND = { type: 'string', enum: SELECTABLE_KINDS } as const

/** One sentence for each controller whose releases are made of several objects. */
export const JOINED_KINDS = ADAPTERS.filter(({ resources }) => resources.length > 1)
  .map(({ resources }) => resources.map(({ kind }) => kind))
  .map((kinds) => `A ${kinds.join(' and its ')} are one release, of kind ${kinds[0] ?? ''}.`)
  .join(' ')

const GLOBS = { ...TEXTS, minItems: 1 } as const

export const LABEL_SELECTOR = struct([], {
  matchLabels: {
    type: 'object',
    description: 'Labels that must all be present, with these values.',
    maxProperties: MAX_ENTRIES,
    additionalProperties: { type: 'string' },
  },
  matchExpressions: listOf(
    'Requirements that must all hold.',
    struct(['key', 'operator'], {
      key: { ...TEXT, description: "The label's name." },
      operator: {
        type: 'string',
        description: 'How the label relates to `values`.',
        enum: ['In', 'NotIn', 'Exists', 'DoesNotExist'],
      },
      values: listOf('At least one for In and NotIn; none for Exists and DoesNotExist.', { type: 'string' }),
    }),
  ),
})

export const SELECTOR = described(
  'Every given field must hold; any entry of a list may. Names are globs, with * and ?.',
  struct([], {
    kinds: {
      ...GLOBS,
      description: `Kinds of release. ${JOINED_KINDS} Helm is a release that no object owns.`,
      items: RELEASE_KIND,
    },
    names: {
      ...GLOBS,
      description: "The object's name. A policy's or mirror's `match` also tries the Helm release's.",
    },
    charts: {
      ...GLOBS,
      description: "The chart's name. While that is unknown, its source's name and the object's name stand in.",
    },
    chartVersion: {
      ...TEXT,
      description:
        'A Helm version range. To be matched, a release may have any version that could be in it; to be excluded or excepted, it must be known to lie inside.',
    },
    namespaces: {
      ...GLOBS,
      description:
        "To be matched, either the object's namespace or the target namespace must fit; to be excluded or excepted, both.",
    },
    namespaceSelector: { ...LABEL_SELECTOR, description: 'Like `namespaces`, by their labels.' },
    targetNamespaces: { ...GLOBS, description: 'The namespace that the chart is installed into.' },
    projects: { ...GLOBS, description: "The release's project. Never holds for a kind that has no projects." },
    clusters: {
      ...GLOBS,
      description: "The release's destination, by name or server. Never holds for a kind that names none.",
    },
  }),
)

export const MATCH = {
  type: 'array',
  description: 'The releases that this applies to: any one selector may hold. Absent means every release.',
  minItems: 1,
  maxItems: MAX_ENTRIES,
  items: SELECTOR,
} as const

export const EXCLUDE = listOf('Releases to leave out although they match: any one selector may hold.', SELECTOR)

export const PROTECT = {
  type: 'boolean',
  description:
    'While true, this object cannot be deleted or set to Audit, since either takes its values out of every release.',
} as const
