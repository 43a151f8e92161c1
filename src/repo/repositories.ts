// Checkouts of Git repositories: the one that an input is in, and those that `--repo URL=DIR` names.
import { spawnSync } from 'node:child_process'
import { existsSync, realpathSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { InputError } from '../io/input-error.ts'
import { accessing, isInside } from '../io/read-file.ts'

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

export function sameUrl(a: string, b: string): boolean {
  return normalise(a) === normalise(b)
}

/** For messages: a URL may hold a password or a token. */
export function withoutLogin(url: string): string {
  return url.replace(/(?<=:\/\/)[^/]*@/, '')
}

function readRemotes(root: string): string[] {
  const args = ['config', '--local', '--get-regexp', '^remote\\..*\\.url$']
  const { status, stdout } = spawnSync('git', args, { cwd: root, encoding: 'utf8' })
  return status === 0 ? (stdout.match(/(?<= ).+/g) ?? []) : []
}

export class Repositories {
  readonly #remotes = new Map<string, string[]>()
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

  /** The folder that `--repo` gives for a URL, or else the checkout round `here` if that has it as a remote. */
  checkoutOf(url: string, here: string): string | undefined {
    const given = this.folderOf(url)
    if (given !== undefined) return given
    return this.remotesAt(here).some((remote) => sameUrl(remote, url)) ? gitRootOf(realpathSync(here)) : undefined
  }

  remotesAt(here: string): string[] {
    const root = gitRootOf(here)
    if (root === undefined) return []
    const remotes = this.#remotes.get(root) ?? readRemotes(root)
    this.#remotes.set(root, remotes)
    return remotes
  }

  /** True when `--repo` says which repository a folder belongs to. */
  names(here: string): boolean {
    return [...this.#folders.values()].some((folder) => isInside(folder, realpathSync(here)))
  }
}
