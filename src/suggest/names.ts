// How suggested objects name paths, releases and themselves.
import type { Settings } from '../engine/index.ts'
import { escapeGlob } from '../policy/glob.ts'
import { TEXT } from '../policy/schema/common.ts'
import { formatPath, MAX_STEPS } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { isUnfitName } from './credentials.ts'

const LONGEST_NAME = 57

/** As much of a path as a policy can spell, and may show. */
export function nameablePart(path: Path): Path {
  const end = path.findIndex(
    (step, i) =>
      i >= MAX_STEPS ||
      formatPath(path.slice(0, i + 1)).length > TEXT.maxLength ||
      (typeof step === 'string' && (step === '' || /\p{Cs}/u.test(step) || isUnfitName(step))),
  )
  return end < 0 ? path : path.slice(0, end)
}

/** A variable, and a character that selectors refuse, become wildcards. */
export function globFor(name: string): string {
  return escapeGlob(name)
    .replace(/\$\{[^}]*\}/g, '*')
    .replace(/^!|[[\]{}|^$,]/g, '?')
}

/** As few releases besides this one as a selector can tell apart. */
export function selectorFor({ identities, chart }: Settings): ValueMap {
  const globs = (names: readonly string[]): string[] => [...new Set(names.map((name) => globFor(name) || '*'))]
  return {
    kinds: globs(identities.map(({ kind }) => kind)),
    namespaces: globs(identities.flatMap(({ namespace, targetNamespace }) => [namespace, targetNamespace])),
    names: globs(identities.flatMap(({ names }) => names.slice(0, 1))),
    // Names that stand in for the chart's would stop fitting once the real one is known.
    ...(chart !== undefined && { charts: globs(identities.flatMap(({ charts }) => charts)) }),
  }
}

/** A valid name of an object, and of a file, that is not yet among `taken`. It is added there. */
export function claimName(wanted: string, taken: Set<string>): string {
  const words = wanted.toLowerCase().match(/[a-z\d]+/g) ?? []
  const stem = words.join('-').slice(0, LONGEST_NAME).replace(/-$/, '')
  let name = stem
  for (let i = 2; taken.has(name); i++) name = `${stem}-${i}`
  taken.add(name)
  return name
}
