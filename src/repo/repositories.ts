// Checkouts of Git repositories: the one that an input is in, and those that `--repo URL=DIR` names.
import { existsSync, realpathSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { InputError } from '../io/input-error.ts'
import { accessing } from '../io/read-file.ts'

/** The nearest folder at or above a path that passes a test. */
export function nearestAbove(path: string, test: (folder: string) => boolean): string | undefined {
  for (let folder = path; ; folder = dirname(folder)) {
    if (test(folder)) return folder
    if (folder === dirname(folder)) return undefined
  }
}

export function gitRootOf(path: string): string | undefined {
  return nearestAbove(path, (folder) => existsSync(join(folder, '.git')))
}

/** One spelling for the HTTPS and SSH forms of a URL, with or without `.git`. */
function normalise(url: string): string {
  return url
    .toLowerCase()
    .replace(/^[a-z+]+:\/\//, '')
    .replace(/^[^@/]*@/, '')
    .replace(/^([^/:]+):(?:\d+\/)?/, '$1/')
    .replace(/(\.git)?\/?$/, '')
}

export class Repositories {
  readonly #folders = new Map<string, string>()
  readonly #unused = new Map<string, string>()

  constructor(pairs: readonly string[] = []) {
    for (const pair of pairs) {
      const [, url, folder] = /^([^=]+)=(.+)$/.exec(pair) ?? []
      if (!url || !folder) throw new InputError(`--repo takes URL=DIR, not ${pair}`)
      if (!accessing(folder, () => statSync(folder).isDirectory()))
        throw new InputError('not a folder', { file: folder })
      this.#folders.set(normalise(url), realpathSync(folder))
      this.#unused.set(normalise(url), url)
    }
  }

  /** The URLs that nothing has asked for: most likely misspelt. */
  get unused(): string[] {
    return [...this.#unused.values()]
  }

  folderOf(url: string): string | undefined {
    this.#unused.delete(normalise(url))
    return this.#folders.get(normalise(url))
  }
}
