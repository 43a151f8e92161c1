// Argo CD's value files, read from a checkout.
// Mirrors https://github.com/argoproj/argo-cd/blob/master/reposerver/repository/repository.go
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import picomatch from 'picomatch'
import { InputError } from '../io/input-error.ts'
import { displayPath, isInside, readText } from '../io/read-file.ts'
import type { Lookup } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { API_VERSION } from '../policy/kinds.ts'

/** `ref.name` is a path or a glob from the checkout's root. */
export function readValueFiles(checkout: string, ref: ObjectRef): Lookup {
  const files = pathsOf(checkout, ref.name).flatMap((path) => {
    const file = displayPath(join(checkout, path))
    if (!existsSync(file) || !statSync(file).isFile()) return []
    if (!isInside(checkout, realpathSync(file))) throw new InputError('it links out of the repository', { file })
    return { path, content: readText(file) }
  })
  if (files.length === 0) return { state: 'missing' }
  return { state: 'found', object: { apiVersion: API_VERSION, kind: ref.kind, metadata: { name: ref.name }, files } }
}

function pathsOf(checkout: string, name: string): string[] {
  if (!/[*?[]/.test(name)) return [name]
  const matches = picomatch(name, { dot: true, noextglob: true, nonegate: true })
  const depth = name.includes('**') ? Infinity : name.split('/').length
  // A folder's own files come before those of its subfolders.
  const below = (folder: string): string[] => {
    const entries = readdirSync(join(checkout, folder), { withFileTypes: true }).filter(
      (entry) => entry.name !== '.git',
    )
    const named = (isFolder: boolean): string[] =>
      entries
        .filter((entry) => entry.isDirectory() === isFolder)
        .map((entry) => join(folder, entry.name))
        .sort()
    const deeper = named(true).filter((path) => path.split('/').length < depth)
    return [...named(false).filter((path) => matches(path)), ...deeper.flatMap(below)]
  }
  const { base } = picomatch.scan(name)
  const start = join(checkout, base)
  return existsSync(start) && statSync(start).isDirectory() ? below(base) : []
}
