import { levenshtein } from './libraries.ts'

const MAX_QUOTED = 80

/** Users' text as part of a one-line message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text)
}

/** The valid name that a word is probably a typo of. */
export function nearest(word: string, valid: readonly string[]): string | undefined {
  const typed = word.slice(0, MAX_QUOTED).toLowerCase()
  const [best] = valid
    .map((name) => ({ name, lower: name.toLowerCase(), distance: levenshtein().distance(typed, name.toLowerCase()) }))
    .filter(
      ({ lower, distance }) =>
        distance <= Math.max(2, lower.length / 3) ||
        (typed.length > 2 && (lower.startsWith(typed) || typed.startsWith(lower))),
    )
    .sort((a, b) => a.distance - b.distance)
  return best?.name
}

/** Ends a message about a wrong word: the nearest valid one, or else all of them. */
export function suggestion(word: string, valid: readonly string[]): string {
  const near = nearest(word, valid)
  return near === undefined ? `use one of ${valid.join(', ')}` : `did you mean "${near}"?`
}
