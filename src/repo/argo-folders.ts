// An Argo CD source that is no release applies a folder, which may hold releases or be a chart after all.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { APPLICATION } from '../adapters/argo-cd/resources.ts'
import { sourceFileNames } from '../adapters/argo-cd/source-files.ts'
import { isChart, rendersNothing, repositoryChart, specSources } from '../adapters/argo-cd/sources.ts'
import type { SkipReason } from '../engine/index.ts'
import { isFolder } from '../io/read-file.ts'
import { refOf } from '../kube/object.ts'
import { isOf } from '../kube/reference.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isMap } from '../values/value.ts'
import { folderHolding, type Manifest } from './manifests.ts'
import { withoutLogin } from './repositories.ts'
import type { LoadOptions } from './units.ts'

/** `read` holds the real paths of the files that count as inputs. */
export function noteAppliedFolders(manifest: Manifest, read: readonly string[], options: LoadOptions): void {
  const { object } = manifest
  if (!isOf(APPLICATION, refOf(object))) return
  for (const field of specSources(object)) {
    const source = getAt(object, field)
    const [url, path] = [textAt(source, 'repoURL'), textAt(source, 'path') ?? '.']
    if (url === undefined || repositoryChart(source) !== undefined || rendersNothing(object, field)) continue
    const skip = (why: SkipReason, which: string): void => {
      const message = `not judged: Application/${object.metadata.name} applies ${path} of ${withoutLogin(url)}, ${which}`
      options.diagnostics.skip(why, message, manifest.locate({ field }))
    }
    const checkout = options.repositories.checkoutOf(url, folderHolding(manifest))
    const folder = checkout && join(checkout, path)
    const isUnread = (name: string): boolean =>
      folder !== undefined && options.repositories.folderOf(url) === undefined && existsSync(join(folder, name))
    const override = sourceFileNames(object).find(isUnread)
    if (override) skip('unreadable', `whose ${override} is read only with --repo`)
    if (isChart(object, field)) continue
    if (!folder) skip('otherRepository', 'which is not known to be this repository; see --repo')
    else if (!isFolder(folder)) skip('leftOut', 'which does not exist')
    else if (isMap(getAt(source, ['plugin']))) skip('generator', 'which a plugin renders')
    else if (existsSync(join(folder, 'Chart.yaml'))) skip('chart', 'which is a chart, with no helm block')
    else if (!read.some((file) => file.startsWith(join(folder, '/')))) skip('leftOut', 'which is not among the inputs')
  }
}
