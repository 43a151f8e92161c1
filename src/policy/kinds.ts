// Our kinds. Their types, their checks, the CRDs and the schemas for editors all come from these schemas.
import type { FromSchema } from 'json-schema-to-ts'
import type { Resource } from '../kube/resources.ts'
import { CHART_PROFILE } from './schema/chart-profile.ts'
import { described, struct, type LABEL_SELECTOR, type Schema, type SELECTOR } from './schema/common.ts'
import { REGISTRY_MIRROR } from './schema/registry-mirror.ts'
import { ROLLOUT, ROLLOUT_STATUS } from './schema/rollout.ts'
import { OVERLAY_STATUS, STATUS, type CONDITION } from './schema/status.ts'
import { VALUES_EXCEPTION } from './schema/values-exception.ts'
import { VALUES_OVERLAY } from './schema/values-overlay.ts'
import { VALUES_POLICY } from './schema/values-policy.ts'

export const GROUP = 'valuesguard.dev'
export const VERSION = 'v1alpha1'
export const API_VERSION = `${GROUP}/${VERSION}`

export type ValuesPolicySpec = FromSchema<typeof VALUES_POLICY>
export type ValuesOverlaySpec = FromSchema<typeof VALUES_OVERLAY>
export type ValuesExceptionSpec = FromSchema<typeof VALUES_EXCEPTION>
export type RegistryMirrorSpec = FromSchema<typeof REGISTRY_MIRROR>
export type ChartProfileSpec = FromSchema<typeof CHART_PROFILE>
export type SelectorSpec = FromSchema<typeof SELECTOR>
export type LabelSelectorSpec = FromSchema<typeof LABEL_SELECTOR>
export type Condition = FromSchema<typeof CONDITION>
export type RolloutSpec = FromSchema<typeof ROLLOUT>
export type RolloutStatus = FromSchema<typeof ROLLOUT_STATUS>

export type Profile = ChartProfileSpec & { name: string }

export type KindName = 'ValuesPolicy' | 'ValuesOverlay' | 'ValuesException' | 'RegistryMirror' | 'ChartProfile'

export interface Kind extends Resource {
  kind: KindName
  /** Of the whole object. */
  schema: Schema
}

function objectSchema(kind: KindName, spec: Schema, status: Schema): Schema {
  return described(
    spec.description,
    struct(['apiVersion', 'kind', 'metadata', ...(spec.required ? ['spec'] : [])], {
      apiVersion: { type: 'string', description: 'The group and version of the API.', enum: [API_VERSION] },
      kind: { type: 'string', description: 'The kind of object.', enum: [kind] },
      metadata: {
        type: 'object',
        description: 'Standard Kubernetes metadata.',
        required: ['name'],
        properties: { name: { type: 'string', description: "The object's name.", minLength: 1, maxLength: 253 } },
      },
      spec,
      status,
    }),
  )
}

function define(kind: KindName, plural: string, spec: Schema, scope?: 'Cluster'): Kind {
  const schema = objectSchema(kind, spec, scope ? STATUS : OVERLAY_STATUS)
  return { group: GROUP, versions: [VERSION], kind, plural, scope, schema }
}

/** A cluster-scoped kind whose changes can reach releases in waves. */
function defineWithRollout(kind: KindName, plural: string, spec: Schema): Kind {
  const adding = (to: Schema, rollout: Schema): Schema => ({ ...to, properties: { ...to.properties, rollout } })
  const schema = objectSchema(kind, adding(spec, ROLLOUT), adding(STATUS, ROLLOUT_STATUS))
  return { ...define(kind, plural, spec, 'Cluster'), schema }
}

export const OVERLAY = define('ValuesOverlay', 'valuesoverlays', VALUES_OVERLAY)

export const CHART_PROFILES = define('ChartProfile', 'chartprofiles', CHART_PROFILE, 'Cluster')

/** The kinds that make up a PolicySet. */
export const POLICY_KINDS: readonly Kind[] = [
  defineWithRollout('ValuesPolicy', 'valuespolicies', VALUES_POLICY),
  define('ValuesException', 'valuesexceptions', VALUES_EXCEPTION, 'Cluster'),
  defineWithRollout('RegistryMirror', 'registrymirrors', REGISTRY_MIRROR),
  CHART_PROFILES,
]

export const KINDS = POLICY_KINDS.toSpliced(1, 0, OVERLAY)

export function isPolicyKind(kind: unknown): boolean {
  return POLICY_KINDS.some((ours) => ours.kind === kind)
}

export const TEST_KIND = 'ValuesTest'
