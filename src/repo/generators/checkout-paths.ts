// The paths in a checkout, and the two kinds of pattern that Argo CD's Git generator matches them with.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { accessing } from '../../io/read-file.ts'

export interface CheckoutPaths {
  /** Without hidden ones, which Argo CD passes over. */
  folders: string[]
  files: string[]
}

/** Links are not followed, as Git does not follow them. */
export function pathsIn(checkout: string): CheckoutPaths {
  const found: CheckoutPaths = { folders: [], files: [] }
  const pending = ['']
  for (const folder of pending) {
    const here = join(checkout, folder)
    for (const entry of accessing(here, () => readdirSync(here, { withFileTypes: true }))) {
      if (entry.name === '.git' || entry.name === 'node_modules') continue
      ;(entry.isDirectory() ? pending : found.files).push(join(folder, entry.name))
    }
  }
  return { folders: pending.filter((path) => !/^$|(?:^|\/)\./.test(path)).sort(), files: found.files.sort() }
}

/** Go's `path.Match`: a star stays within one name, and two mean no more than one. */
export function folderMatcher(pattern: string): (path: string) => boolean {
  const matchers = pattern.split('/').map((segment) => wildcard(segment, /^\^/))
  return (path) => {
    const names = path.split('/')
    return names.length === matchers.length && names.every((name, i) => matchers[i]?.(name))
  }
}

/** A pathspec of `git ls-files`: a star crosses folders, and a folder's name takes all that is in it. */
export function fileMatcher(written: string): (path: string) => boolean {
  const pattern = written.replace(/^(?:\.\/)+/, '')
  const matches = wildcard(pattern, /^[!^]/)
  return (path) => path.startsWith(pattern.replace(/\/?$/, '/')) || matches(path)
}

/** Not a regular expression, which a run of stars would keep busy for hours. */
function wildcard(pattern: string, negation: RegExp): (text: string) => boolean {
  const tokens = (pattern.match(/\\.|\[[^\]]{1,100}\]|./gs) ?? []).map((token) => {
    if (token === '*') return undefined
    if (!token.startsWith('[') || token.length === 1) return (one: string) => token === '?' || one === token.at(-1)
    const members = token.slice(1, -1).replace(negation, '')
    const ranges = [...members.matchAll(/\\?(.)(?:-\\?(.))?/gs)]
    const wanted = members.length === token.length - 2
    return (one: string) => ranges.some(([, low = '', high = low]) => low <= one && one <= high) === wanted
  })
  return (text) => {
    let [token, at, star, resume] = [0, 0, -1, 0]
    while (at < text.length) {
      if (token < tokens.length && !tokens[token]) [star, resume] = [token++, at]
      else if (tokens[token]?.(text.charAt(at))) [token, at] = [token + 1, at + 1]
      else if (star >= 0) [token, at] = [star + 1, ++resume]
      else return false
    }
    return tokens.slice(token).every((rest) => !rest)
  }
}
