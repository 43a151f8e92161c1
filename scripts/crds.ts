// Our kinds' schemas in the forms that the API server and editors take.
import { stringify } from 'yaml'
import { GROUP, KINDS, TEST_KIND, VERSION, type Kind, type KindName } from '../src/policy/kinds.ts'
import type { Schema } from '../src/policy/schema/common.ts'
import { TEST_SCHEMA } from '../src/testing/schema.ts'

interface Column {
  name: string
  type: string
  jsonPath: string
  /** 1 shows only with `-o wide`. */
  priority?: number
}

const column = (name: string, type: string, jsonPath: string): Column => ({ name, type, jsonPath })
const wide = (name: string, type: string, jsonPath: string): Column => ({ name, type, jsonPath, priority: 1 })

const READY = '.status.conditions[?(@.type=="Ready")]'
const MATCHED = column('Matched', 'integer', '.status.matched')
const ROLLOUT = [
  column('Action', 'string', '.spec.action'),
  wide('Priority', 'integer', '.spec.priority'),
  wide('Protect', 'boolean', '.spec.protect'),
  MATCHED,
  column('Violating', 'integer', '.status.violating'),
  column('Would-Change', 'integer', '.status.wouldChange'),
  column('Rolled-Out', 'string', '.status.conditions[?(@.type=="RolledOut")].status'),
  column('Wave', 'integer', '.status.rollout.wave'),
  column('Releases', 'integer', '.status.rollout.releases'),
  wide('Updated', 'integer', '.status.rollout.updated'),
  column('Healthy', 'integer', '.status.rollout.healthy'),
  column('Failing', 'integer', '.status.rollout.failing'),
  wide('Halted-By', 'string', '.status.rollout.haltedBy'),
]

const LISTINGS: Record<KindName, { shortName: string; columns: Column[] }> = {
  ValuesPolicy: { shortName: 'vpolicy', columns: ROLLOUT },
  RegistryMirror: { shortName: 'vmirror', columns: ROLLOUT },
  ValuesOverlay: {
    shortName: 'voverlay',
    columns: [
      column('Kind', 'string', '.spec.release.kind'),
      column('Release', 'string', '.spec.release.name'),
      column('Order', 'integer', '.spec.order'),
      column('In-Force', 'boolean', '.status.inForce'),
    ],
  },
  ValuesException: {
    shortName: 'vexception',
    columns: [
      column('Policy', 'string', '.spec.policy'),
      column('Expires', 'string', '.spec.expires'),
      wide('Reason', 'string', '.spec.reason'),
      MATCHED,
    ],
  },
  ChartProfile: {
    shortName: 'vprofile',
    columns: [column('Chart', 'string', '.spec.chart'), column('Versions', 'string', '.spec.versions'), MATCHED],
  },
}

/**
 * The API server drops unknown fields before a webhook sees them, and refuses a missing one before the webhook can
 * say that it is only misspelt. So every map keeps what it is given, and the webhook checks both.
 */
function structural(schema: Schema): object {
  const { properties, additionalProperties, required = [], items, ...rest } = schema
  const isFreeForm = schema.type === undefined
  const isRecord = typeof additionalProperties === 'object'
  const describe = (name: string, property: Schema): Schema =>
    required.includes(name) ? { ...property, description: `${property.description ?? ''} Required.` } : property
  return {
    ...rest,
    ...(isFreeForm && { nullable: true }),
    ...((isFreeForm || (schema.type === 'object' && !isRecord)) && { 'x-kubernetes-preserve-unknown-fields': true }),
    ...(isRecord && { additionalProperties: structural(additionalProperties) }),
    ...(items && { items: structural(items) }),
    ...(properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, property]) => [name, structural(describe(name, property))]),
      ),
    }),
  }
}

function crdOf({ kind, plural, scope, schema }: Kind): object {
  const { shortName, columns } = LISTINGS[kind]
  const root = structural({ ...schema, required: [] }) as { properties: object }
  const standard = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } }
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: scope ?? 'Namespaced',
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        shortNames: [shortName],
        categories: ['valuesguard'],
      },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [
            ...columns,
            column('Ready', 'string', `${READY}.status`),
            wide('Status', 'string', `${READY}.message`),
            column('Age', 'date', '.metadata.creationTimestamp'),
          ],
          schema: { openAPIV3Schema: { ...root, properties: { ...root.properties, ...standard } } },
        },
      ],
    },
  }
}

/** By path from the project's root. */
export function crdFiles(): Map<string, string> {
  const header = '# Generated from src/policy/schema/ by `npm run generate`.\n'
  const options = { aliasDuplicateObjects: false, lineWidth: 120, compat: 'yaml-1.1' } as const
  return new Map(KINDS.map((kind) => [`deploy/crds/${kind.plural}.yaml`, header + stringify(crdOf(kind), options)]))
}

export function editorSchemaFiles(): Map<string, string> {
  return new Map(
    [...KINDS, { kind: TEST_KIND, schema: TEST_SCHEMA }].map(({ kind, schema }) => [
      `schemas/${kind.toLowerCase()}_${VERSION}.json`,
      `${JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', title: kind, ...schema }, null, 2)}\n`,
    ]),
  )
}
