// Fleet's `yaml.overlays` patch the plain manifests of a bundle, for some clusters or for all.
// Mirrors https://github.com/rancher/fleet/blob/main/internal/helmdeployer/render/patch/patch.go
import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import type { Diagnostics } from '../../io/diagnostics.ts'
import { displayPath, isFolder, readBytes } from '../../io/read-file.ts'
import { findFiles } from '../walk.ts'

const MAY_BE_RELEASE = /helm|argoproj|cattle\.io/i

/** Names each patch of a file that may hold a release. A file that replaces another is read as a manifest. */
export function noteOverlayPatches(folder: string, diagnostics: Diagnostics): void {
  const overlays = join(folder, 'overlays')
  for (const { file } of isFolder(overlays) ? findFiles(overlays, diagnostics) : []) {
    const name = relative(overlays, file).replace(/^[^/]+\//, '')
    const patched = name.replace('_patch.', '.')
    const original = join(folder, patched)
    if (patched === name || !existsSync(original) || !MAY_BE_RELEASE.test(readBytes(original).toString())) continue
    diagnostics.skip('leftOut', `not judged: what this Fleet overlay makes of ${patched}`, { file: displayPath(file) })
  }
}
