// How Argo CD runs Helm for one source.
import type { KubeObject } from '../../kube/object.ts'
import { listAt, textAt, textsAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { ChartFiles, Installation } from '../installation.ts'
import type { Release } from '../model.ts'
import { expandIn } from './parameters.ts'
import { isOci, repositoryChart } from './sources.ts'

export function argoInstallation(app: KubeObject, { chart: { place } }: Release): Installation {
  const source = getAt(app, place.field)
  const helm = getAt(source, ['helm'])
  const inGit = !isOci(source) && repositoryChart(source) === undefined
  const optional = getAt(helm, ['ignoreMissingValueFiles']) === true
  const apiVersions = textsAt(helm, 'apiVersions')
  return {
    folder: inGit ? { path: textAt(source, 'path') ?? '', repository: textAt(source, 'repoURL') } : undefined,
    valueFiles: listAt(helm, 'valueFiles').flatMap((name, i): ChartFiles[] => {
      const path = typeof name === 'string' ? expandIn(app, place.field, name) : ''
      // Another source's file, a URL or a glob.
      if (typeof name !== 'string' || name.startsWith('$') || /:\/\/|[*?[$]/.test(path)) return []
      return [{ layer: { ...place, field: [...place.field, 'helm', 'valueFiles', i] }, paths: [path], optional }]
    }),
    namespace: textAt(helm, 'namespace'),
    kubeVersion: textAt(helm, 'kubeVersion'),
    apiVersions: apiVersions.length > 0 ? apiVersions : undefined,
    skipsCrds: getAt(helm, ['skipCrds']) === true,
  }
}
