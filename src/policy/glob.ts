/** `*` is any text and `?` one character; a backslash makes the next character literal. */
export interface Glob {
  /** What every match starts and ends with. */
  prefix: string
  suffix: string
  /** True when the prefix is the only match. */
  exact: boolean
  test(text: string): boolean
}

const TOKEN = /\\[^]|[^]/gu

const isWildcard = (token: string): boolean => token === '*' || token === '?'

export function escapeGlob(text: string): string {
  return text.replace(/[\\*?]/g, '\\$&')
}

export function parseGlob(text: string): Glob {
  const tokens: string[] = text.match(TOKEN) ?? []
  const firstWildcard = tokens.findIndex(isWildcard)
  const exact = firstWildcard < 0
  const prefix = (exact ? tokens : tokens.slice(0, firstWildcard)).map(literalOf).join('')
  const suffix = tokens
    .slice(tokens.findLastIndex(isWildcard) + 1)
    .map(literalOf)
    .join('')
  if (exact) return { prefix, suffix, exact, test: (name) => name === prefix }

  // The pieces between stars have fixed lengths, so the earliest place for each is the best: no backtracking.
  const sources = [[]] as string[][]
  for (const token of tokens) {
    if (token === '*') sources.push([])
    else sources.at(-1)?.push(token === '?' ? '[^]' : literalOf(token).replace(/[\\^$.*+?()[\]{}|]/, '\\$&'))
  }
  const pieces = sources.map(
    (piece, i) => new RegExp(piece.join('') + (i === sources.length - 1 ? '$' : ''), i ? 'g' : 'y'),
  )
  const test = (name: string): boolean => {
    let at = 0
    for (const piece of pieces) {
      piece.lastIndex = at
      if (!piece.test(name)) return false
      at = piece.lastIndex
    }
    return true
  }
  return { prefix, suffix, exact, test }
}

function literalOf(token: string): string {
  return token.length > 1 && token.startsWith('\\') ? token.slice(1) : token
}
