// The files of a Flux source, and how an ArtifactGenerator copies them.
// Mirrors internal/builder/builder.go in https://github.com/fluxcd/source-watcher
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import picomatch from 'picomatch'
import type { SkipReason } from '../../engine/index.ts'
import { isFile, isFolder, isInside } from '../../io/read-file.ts'
import { listAt, textAt } from '../../values/fields.ts'
import type { Value } from '../../values/value.ts'

export interface Artifact {
  /** The real path of the checkout. */
  root: string
  /** Real paths by path in the artifact. Absent when the artifact is the checkout as it stands. */
  files?: ReadonlyMap<string, string>
}

/** Why the files of a source are not at hand. */
export class Unfollowed extends Error {
  readonly why: SkipReason

  constructor(why: SkipReason, message: string) {
    super(message)
    this.why = why
  }
}

/** A path from the root of an artifact, which `..` cannot leave. The root itself is `.`. */
export function withinArtifact(path: string): string {
  return join('.', join('/', path)).replace(/\/$/, '')
}

/** The files at or below a path, each as its path in the artifact and its real path. */
export function filesAt({ root, files }: Artifact, path: string): [string, string][] {
  if (files) return [...files].filter(([name]) => path === '.' || name === path || name.startsWith(`${path}/`))
  const at = join(root, path)
  if (basename(path) === '.git' || !existsSync(at)) return []
  const real = realpathSync(at)
  if (!isInside(root, real)) return []
  if (isFile(real)) return [[path, real]]
  return isFolder(at) && real === at ? readdirSync(at).flatMap((name) => filesAt({ root }, join(path, name))) : []
}

/** The part of a pattern before its first wildcard. */
export function literalPart(pattern: string): string {
  return withinArtifact(pattern.replace(/[^/]*[*?[].*/, ''))
}

/** Adds to `files` what one entry of `copy` takes from a source. */
export function copyInto(files: Map<string, string>, source: Artifact, pattern: string, copy: Value): void {
  const to = (textAt(copy, 'to') ?? '').replace(/^@artifact/, '')
  const strategy = textAt(copy, 'strategy')
  if (strategy === 'Extract') throw new Unfollowed('generator', 'its ArtifactGenerator extracts an archive')
  const base = literalPart(pattern)
  const isExcluded = excluder(listAt(copy, 'exclude'), base)
  // Go's glob knows no `**`: each step matches one name, and a folder that matches is copied whole.
  const steps = withinArtifact(pattern).split('/').length
  const matches = picomatch(withinArtifact(pattern).replace(/\*+/g, '*'), { dot: true, nobrace: true, noextglob: true })
  const placeOf = (name: string): string | undefined => {
    if (/[*?[]/.test(pattern)) {
      if (!matches(name.split('/', steps).join('/'))) return undefined
      return join(to, withinArtifact(pattern) === `${base}/**` ? relative(base, name) : name)
    }
    const intoFolder = name !== base || to.endsWith('/') || filesAt({ root: '', files }, withinArtifact(to)).length > 1
    return intoFolder ? join(to, relative(dirname(base), name)) : to
  }
  for (const [name, real] of filesAt(source, base)) {
    const place = isExcluded(name) ? undefined : placeOf(name)
    if (place === undefined) continue
    if (strategy === 'Merge' && files.has(withinArtifact(place)))
      throw new Unfollowed('generator', 'its ArtifactGenerator merges files')
    files.set(withinArtifact(place), real)
  }
}

function excluder(patterns: readonly Value[], base: string): (name: string) => boolean {
  const matches = picomatch(
    patterns.flatMap((pattern) => textAt(pattern) ?? []),
    { dot: true },
  )
  const isExcluded = (name: string): boolean =>
    [name, relative(base, name), basename(name)].some((form) => matches(form)) ||
    (name !== base && dirname(name) !== base && isExcluded(dirname(name)))
  return isExcluded
}
