// A bundled profile knows images that a release's render does not show, such as those whose names an operator builds.
import { chooseProfile } from '../../images/choice.ts'
import type { ImageSpec } from '../../images/profile.ts'
import type { Profile } from '../../policy/kinds.ts'
import { textAt } from '../../values/fields.ts'
import { isConcrete, parsePattern } from '../../values/pattern.ts'
import type { ValueMap } from '../../values/value.ts'

/**
 * The bundled entries whose defaults the chart's values bear out, so that another publisher's chart of the same name
 * gets none. An entry that a render proved counts only for the versions on which it did.
 */
export function inheritedEntries(
  bundled: readonly Profile[],
  { name, version }: { name: string; version: string },
  values: ValueMap,
): ImageSpec[] {
  const profile = chooseProfile({ profilesFor: () => bundled.filter(({ chart }) => chart === name) }, [name], version)
  const isVerified = profile?.isVerifiedOn(version) === true
  return (profile?.source.images ?? [])
    .filter((entry) => (isVerified || entry.verified === false) && isBorneOut(entry, values))
    .map((entry) => ({ ...entry, verified: false }))
}

function isBorneOut(entry: ImageSpec, values: ValueMap): boolean {
  const agreements = [entry, ...(entry.rest ?? [])].flatMap((part) => {
    const path = part.path === undefined ? undefined : parsePattern(part.path)
    const text = path && isConcrete(path) ? textAt(values, ...path) : undefined
    return text === undefined ? [] : [text === part.default]
  })
  return agreements.length > 0 && agreements.every(Boolean)
}
