import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Diagnostics } from '../io/diagnostics.ts'
import { accessing, isInside } from '../io/read-file.ts'
import { TEMPLATE_NAME } from './templates.ts'

export interface FoundFile {
  file: string
  /** True when the path was the file itself, not a folder above it. */
  named: boolean
}

/**
 * The YAML and JSON files at a path, in the order of their names. Dot folders, node_modules and a chart's templates
 * are left out, and links are not followed upwards or to a folder that was entered before.
 */
export function findFiles(path: string, diagnostics: Diagnostics): FoundFile[] {
  const found: FoundFile[] = []
  const entered = new Set<string>()
  const enter = (folder: string): void => {
    const real = realpathSync(folder)
    if (entered.has(real) || (folder !== path && isInside(real, realpathSync(path)))) return
    entered.add(real)
    for (const name of readdirSync(folder).sort()) {
      if (name.startsWith('.') || name === 'node_modules') continue
      if (name === 'templates' && existsSync(join(folder, 'Chart.yaml'))) continue
      const file = join(folder, name)
      const isManifest = /\.(ya?ml|json)$|^Kustomization$/i.test(name) || TEMPLATE_NAME.test(name)
      if (!isManifest && !existsSync(file)) continue
      guarded(file, () => {
        const stats = statSync(file)
        if (stats.isDirectory()) enter(file)
        else if (stats.isFile() && isManifest) found.push({ file, named: false })
      })
    }
  }
  const guarded = (file: string, step: () => void): void => {
    diagnostics.attempt(() => {
      accessing(file, step)
    })
  }
  guarded(path, () => {
    if (statSync(path).isDirectory()) enter(path)
    else found.push({ file: path, named: true })
  })
  return found
}
