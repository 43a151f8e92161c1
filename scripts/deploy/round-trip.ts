// What a Go client changes when it decodes a release object and sends it back, as controllers do to set a finalizer.
import {
  APPLICATION,
  HELM_CHART,
  HELM_CHART_CONFIG,
  HELM_RELEASE,
  PROJECT_HELM_CHART,
} from '../../src/releases/resources.ts'
import type { Resource } from '../../src/releases/model.ts'

/** A Go struct. A field that is false or empty is the same as an absent one, unless it is listed in `kept`. */
export interface Struct {
  /** Pointers and free-form fields: Go keeps their false or empty value, and it has a meaning. */
  kept?: readonly string[]
  /** Fields that Go respells: `5m` comes back as `5m0s`. */
  durations?: readonly string[]
  structs?: Readonly<Record<string, Struct>>
  lists?: Readonly<Record<string, Struct>>
  /** Helm values, compared exactly. Only an empty map is the same as none. */
  values?: string
}

const fluxAction: Struct = {
  kept: ['serverSideApply'],
  durations: ['timeout'],
  structs: { remediation: { kept: ['ignoreTestFailures', 'remediateLastFailure'] } },
}

const argoSource: Struct = {
  // The presence of one of these decides the source's type.
  kept: ['helm', 'kustomize', 'plugin', 'directory'],
  structs: { helm: { kept: ['valuesObject'], lists: { parameters: {} } }, directory: {} },
}

const SPECS = new Map<Resource, Struct>([
  [
    HELM_RELEASE,
    {
      values: 'values',
      kept: ['persistentClient'],
      durations: ['interval', 'timeout'],
      structs: {
        chart: { structs: { spec: { kept: ['verify'], durations: ['interval'] } } },
        install: fluxAction,
        upgrade: fluxAction,
        rollback: { durations: ['timeout'] },
        test: { durations: ['timeout'] },
        uninstall: { durations: ['timeout'] },
      },
      lists: { valuesFrom: {} },
    },
  ],
  [
    HELM_CHART,
    {
      values: 'values',
      // Even an empty security context replaces the job's hardened one.
      kept: ['podSecurityContext', 'securityContext'],
      durations: ['timeout'],
      structs: {
        podSecurityContext: { kept: ['runAsNonRoot'] },
        securityContext: {
          kept: ['allowPrivilegeEscalation', 'privileged', 'readOnlyRootFilesystem', 'runAsNonRoot'],
          structs: { capabilities: {} },
        },
      },
      lists: { valuesSecrets: {} },
    },
  ],
  [HELM_CHART_CONFIG, { values: 'values', lists: { valuesSecrets: {} } }],
  [
    PROJECT_HELM_CHART,
    {
      values: 'values',
      kept: ['projectNamespaceSelector'],
      structs: { projectNamespaceSelector: { lists: { matchExpressions: {} } } },
    },
  ],
  [
    APPLICATION,
    {
      structs: {
        source: argoSource,
        destination: {},
        syncPolicy: { kept: ['automated'], structs: { automated: { kept: ['enabled'] } } },
      },
      lists: { sources: argoSource, ignoreDifferences: {} },
    },
  ],
])

export function specStructOf(resource: Resource): Struct {
  return SPECS.get(resource) ?? {}
}
