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

export function chartOf(object: KubeObject): Chart {
  const { location, form } = locationOf(object)
  const { name, version: named, parent } = chartAt(location)
  const version = form === 'url' || form === 'file' ? named : (textAt(object, 'spec', 'version') ?? named ?? '*')
  // A Secret's `url` beats the object's.
  const isHidden = textAt(object, 'spec', 'repository', 'configFrom', 'secretRef', 'name') !== undefined
  const repository = form === 'repository' && !isHidden ? textAt(object, ...REPOSITORY_URL) : undefined

  const archive = (): ArchiveSource => {
    if (form === 'oci') return inRegistry(location, version ?? '*')
    if (form === 'url') return { type: 'url', url: location }
    if (form === 'file') return noArchive("it is a file on k0s's controller")
    if (repository !== undefined && name !== undefined) return inRepository(repository, name, version ?? '*')
    return noArchive(isHidden ? 'a Secret may name its repository' : 'its Chart has no repository.url')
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
  return form === 'file' ? [] : [{ kind: 'chart', field: form === 'repository' ? REPOSITORY_URL : CHART_NAME }]
}
