// Names the files that bear on a release's values and that no verdict covers.
import { adapterOf } from '../adapters/registry.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { withObjects } from '../io/object-source.ts'
import type { FileSource } from '../repo/file-source.ts'
import type { Manifest } from '../repo/manifests.ts'

export async function noteUnreadFiles(manifest: Manifest, source: FileSource, diagnostics: Diagnostics): Promise<void> {
  const { object } = manifest
  const adapter = adapterOf(object)
  if (!adapter?.unjudged) return
  try {
    const { result = [] } = await withObjects(source.around(manifest), (view) => adapter.unjudged?.(object, view))
    for (const { field, message } of result) {
      const text = `not judged: in ${object.kind}/${object.metadata.name}, ${message}`
      diagnostics.skip('unreadable', text, manifest.locate({ field }))
    }
  } catch (error) {
    diagnostics.keep(error)
  }
}
