// The format of a test file. Users store these, so fields are only ever added.
import type { FromSchema } from 'json-schema-to-ts'
import { ADAPTERS } from '../adapters/list.ts'
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { RULES } from '../engine/index.ts'
import { API_VERSION, TEST_KIND } from '../policy/kinds.ts'
import { ACTION, described, struct, TEXT, TEXTS, type Schema } from '../policy/schema/common.ts'

const MAP = { type: 'object' } as const

const RELEASE = described(
  'The release object that `values` go into.',
  struct([], {
    kind: {
      type: 'string',
      description: `Defaults to ${ADAPTERS[0].resources[0].kind}. A kind that only configures another comes with that one.`,
      enum: RELEASE_RESOURCES.map(({ kind }) => kind),
    },
    name: { ...TEXT, description: "Defaults to the chart's name." },
    namespace: { ...TEXT, description: 'Defaults to `default`.' },
    chart: { ...TEXT, description: "The chart's name. Defaults to `app`." },
    version: { ...TEXT, description: "The chart's version." },
    spec: { ...MAP, description: "Merged into the object's spec." },
  }),
)

const OBJECTS = {
  type: 'array',
  description:
    'Whole manifests: releases, their sources, Namespaces, overlays, and exceptions or other policy objects.',
  items: {
    type: 'object',
    required: ['apiVersion', 'kind', 'metadata'],
    properties: {
      apiVersion: TEXT,
      kind: TEXT,
      metadata: { type: 'object', required: ['name'], properties: { name: TEXT, namespace: TEXT } },
    },
  },
} as const

const FINDING = described(
  'One finding must have every given field.',
  struct([], {
    rule: { type: 'string', description: 'The rule.', enum: Object.keys(RULES) },
    severity: { type: 'string', description: 'The severity.', enum: ['deny', 'warn', 'audit'] },
    policy: { ...TEXT, description: "The policy's or mirror's name." },
    path: { ...TEXT, description: 'The concrete path.' },
    source: { ...TEXT, description: 'The layer, such as ConfigMap/web-values.' },
    object: { ...TEXT, description: 'The rendered object, such as Service/web.' },
    message: { ...TEXT, description: 'A part of the message.' },
  }),
)

const CASE = struct(['name', 'expect'], {
  name: { ...TEXT, description: 'What the case shows.' },
  values: { ...MAP, description: "The team's values." },
  release: { ...RELEASE, description: "Merged over the test's `release`." },
  objects: OBJECTS,
  before: described(
    'The release as it is stored, which makes the case an update. A field that is left out is as in the case.',
    struct([], {
      values: { ...MAP, description: "The team's values before the write." },
      release: { ...RELEASE, description: "Merged over the test's `release`." },
      objects: OBJECTS,
    }),
  ),
  files: { ...TEXTS, description: 'More inputs, as for `check`, relative to this file.' },
  now: { ...TEXT, description: 'The time of the review, such as 2027-03-01T00:00:00Z, for exceptions that expire.' },
  expect: described(
    'What must hold.',
    struct(['allowed'], {
      allowed: { type: 'boolean', description: 'Whether every release is admitted.' },
      findings: { type: 'array', description: 'Findings that must be there. Empty: none at all.', items: FINDING },
      values: { ...MAP, description: 'A part of the effective values. A list is compared whole.' },
      absent: { ...TEXTS, description: 'Paths that the effective values must not have.' },
      spec: { ...MAP, description: "A part of the stored object's spec." },
    }),
  ),
})

const SPEC = described(
  'Unit tests of policies, for `valuesguard test`.',
  struct(['cases'], {
    policies: {
      ...TEXTS,
      description: 'Files or folders of policies, relative to this file. With neither this nor -p, those in this file.',
    },
    action: { ...ACTION, description: 'Tests each ValuesPolicy of those files as if it had this action.' },
    release: RELEASE,
    objects: OBJECTS,
    cases: { type: 'array', description: 'The cases.', minItems: 1, items: CASE },
  }),
)

export const TEST_SCHEMA: Schema = described(
  SPEC.description,
  struct(['apiVersion', 'kind', 'metadata', 'spec'], {
    apiVersion: { type: 'string', description: 'The version of the format.', enum: [API_VERSION] },
    kind: { type: 'string', description: 'The kind of file.', enum: [TEST_KIND] },
    metadata: { type: 'object', description: "The test's name.", required: ['name'], properties: { name: TEXT } },
    spec: SPEC,
  }),
)

export type TestSpec = FromSchema<typeof SPEC>
export type TestCase = FromSchema<typeof CASE>
export type TestRelease = FromSchema<typeof RELEASE>
