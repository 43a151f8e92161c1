import { fieldList, updateWhere, type ReleaseResource } from '../adapter.ts'

const inSources = (...fields: string[]): string[] =>
  ['source', 'sources[*]', 'sourceHydrator.drySource'].flatMap((source) =>
    fields.map((field) => `${source}.helm.${field}`),
  )

export const APPLICATION: ReleaseResource = {
  group: 'argoproj.io',
  versions: ['v1alpha1'],
  kind: 'Application',
  plural: 'applications',
  specFields: fieldList(
    'destination ignoreDifferences info project revisionHistoryLimit source sourceHydrator sources syncPolicy',
  ),
  alternatives: ['source', 'sourceHydrator'],
  valuePaths: inSources('values', 'valuesObject', 'parameters', 'fileParameters'),
  referencePaths: ['sources', ...inSources('valueFiles')],
  chartList: 'sources',
  otherFields: ['operation'],
  statusInline: true,
  installs: updateWhere(`spec.?destination.?namespace.orValue('') == '<namespace>' &&
(spec.destination.?server.orValue('') == 'https://kubernetes.default.svc' || spec.destination.?name.orValue('') == 'in-cluster') &&
(spec.?source.?helm.?releaseName.orValue(r.metadata.name) == '<name>' ||
size(spec.?sources.orValue([])) <= 16 && spec.?sources.orValue([]).exists(s, s.?helm.?releaseName.orValue('') == '<name>'))`),
}
