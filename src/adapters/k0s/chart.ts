// Which chart a Chart names, and where k0s takes it from.
import { refOf, type KubeObject } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import type { Pull } from '../adapter.ts'
import { inRegistry, inRepository, located, noArchive } from '../archive-source.ts'
import { chartAt } from '../chart-name.ts'
import type { ArchiveSource, Chart } from '../model.ts'

const CHART_NAME = ['spec', 'chartName']
const REPOSITORY_URL = ['spec', 'repository', 'url']

type Form = 'oci' | 'url' | 'file' | 'repository'

function locationOf(object: KubeObject): { location: string; form: Form } {
  const location = textAt(object, ...CHART_NAME)?.trim() ?? ''
  if (/^[./]/.test(location)) return { location, form: 'file' }
  if (location.startsWith('oci://')) return { location, form: 'oci' }
  return { location, form: location.includes('://') ? 'url' : 'repository' }
}

/** A Secret's `url` beats the object's. With neither, the chart's name starts with an alias that only k0s knows. */
function repositoryDoubt(object: KubeObject): string | undefined {
  if (textAt(object, 'spec', 'repository', 'configFrom', 'secretRef', 'name') !== undefined)
    return 'a Secret may name its repository'
  return textAt(object, ...REPOSITORY_URL) === undefined ? 'its Chart has no repository.url' : undefined
}

export function chartOf(object: KubeObject): Chart {
  const { location, form } = locationOf(object)
  const { name, version: named, parent } = chartAt(location)
  const version = form === 'url' || form === 'file' ? named : (textAt(object, 'spec', 'version') ?? named ?? '*')
  const doubt = repositoryDoubt(object)
  const repository = form === 'repository' && doubt === undefined ? textAt(object, ...REPOSITORY_URL) : undefined

  const archive = (): ArchiveSource => {
    if (form === 'oci') return inRegistry(location, version ?? '*')
    if (form === 'url') return { type: 'url', url: location }
    if (form === 'file') return noArchive("it is a file on k0s's controller")
    if (repository !== undefined && name !== undefined) return inRepository(repository, name, version ?? '*')
    return noArchive(doubt ?? 'its Chart names no chart')
  }
  return {
    name,
    version,
    place: { object: refOf(object), field: CHART_NAME },
    repositories: () => (form === 'oci' || form === 'url' ? [parent, location] : repository ? [repository] : []),
    ...located(archive),
  }
}

export function k0sPulls(object: KubeObject): Pull[] {
  const { form } = locationOf(object)
  if (form === 'repository') return [{ kind: 'chart', field: REPOSITORY_URL, doubt: repositoryDoubt(object) }]
  return form === 'file' ? [] : [{ kind: 'chart', field: CHART_NAME }]
}
