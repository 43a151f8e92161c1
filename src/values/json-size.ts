// Three characters of JSON can take 64 bytes once they are parsed, so a limit on its length does not bound memory.

/** Maps, lists, and the entries of both. */
export const MAX_JSON_ITEMS = 1_000_000

export function hasTooManyItems(json: string): boolean {
  if (json.length <= MAX_JSON_ITEMS) return false
  let items = 0
  for (let at = 0; at < json.length && items <= MAX_JSON_ITEMS; at++) {
    const character = json[at]
    if (character === '"') at = closingQuote(json, at)
    else if (character === ',' || character === '{' || character === '[') items++
  }
  return items > MAX_JSON_ITEMS
}

function closingQuote(json: string, opening: number): number {
  for (let at = json.indexOf('"', opening + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0
    while (json[at - 1 - backslashes] === '\\') backslashes++
    if (backslashes % 2 === 0) return at
  }
  return json.length
}
