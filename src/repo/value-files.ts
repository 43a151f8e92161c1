// Argo CD's value files, read from a checkout.
// Mirrors https://github.com/argoproj/argo-cd/blob/master/reposerver/repository/repository.go
import { readdirSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import picomatch from 'picomatch'
import { InputError } from '../io/input-error.ts'
import { displayPath, isFile, isFolder, isInside, readText } from '../io/read-file.ts'
import type { Lookup } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { API_VERSION } from '../policy/kinds.ts'

/** `ref.name` is a path or a glob from the checkout's root. */
export function readValueFiles(checkout: string, ref: ObjectRef): Lookup {
  const files = pathsOf(checkout, ref.name).flatMap((path) => {
    const file = displayPath(join(checkout, path))
    if (!isFile(file)) return []
    if (!isInside(checkout, realpathSync(file))) throw new InputError('it links out of the repository', { file })
    return { path, content: readText(file) }
  })
  if (files.length === 0) return { state: 'missing' }
  return { state: 'found', object: { apiVersion: API_VERSION, kind: ref.kind, metadata: { name: ref.name }, files } }
}

/** In the order of Go's doublestar: segment by segment, each in lexical order. */
function pathsOf(checkout: string, name: string): string[] {
  if (!/[*?[]/.test(name)) return [name]
  const paths = withoutFolderChoices(name).flatMap((pattern) =>
    pattern
      .replace(/(^|\/)\*\*$/, '$1**/*')
      .split('/')
      .reduce((folders, segment) => folders.flatMap((folder) => matchesIn(checkout, folder, segment)), ['']),
  )
  return [...new Set(paths)]
}

/** Spells out braces that span folders, as in `{base,env/prod}`. */
function withoutFolderChoices(pattern: string): string[] {
  const [, before, choices, after] = /^(.*?)\{([^{}/]*\/[^{}]*)\}(.*)$/.exec(pattern) ?? []
  if (choices === undefined) return [pattern]
  return choices
    .split(',')
    .sort()
    .flatMap((choice) => withoutFolderChoices([before, choice, after].join('')))
}

function matchesIn(checkout: string, folder: string, segment: string, above: readonly string[] = []): string[] {
  const here = join(checkout, folder)
  if (!isFolder(here)) return []
  const real = realpathSync(here)
  if (!isInside(checkout, real)) throw new InputError('it links out of the repository', { file: displayPath(here) })
  const names = readdirSync(here)
    .filter((entry) => entry !== '.git')
    .sort()
  if (segment === '**') {
    // A link may lead back up.
    if (above.includes(real)) return []
    return [folder, ...names.flatMap((entry) => matchesIn(checkout, join(folder, entry), segment, [...above, real]))]
  }
  // Go gives no meaning to the characters of a regular expression's groups.
  const pattern = segment.replace(/(?<!\\)[()|]/g, '[$&]')
  const matches = picomatch(pattern, { dot: true, posix: true, noextglob: true, nonegate: true })
  return names.filter((entry) => matches(entry)).map((entry) => join(folder, entry))
}
