// What must not be copied into a policy, which many people can read. A false alarm only costs a suggested default.
import type { Leaf } from '../values/tree.ts'
import { isMap, type Value } from '../values/value.ts'

/** Matches inside a word too, as in `adminpassword`. */
const TELLING_PART = /passw|passphrase|secret|token|credential|apikey|accesskey|privatekey|licen[sc]e|bearer|webhook/i
/** Words that are written as one, as in `DBPASS`, `bindpw` and `masterauth`. */
const TELLING_END = /(?:(?<!by)pass|pwd?|key|auth|creds?|salt|psk|dsn)$/i
const TELLING_WORD =
  /^(?:pin|otp|pat|keys|auth[nz]|authorization|login|passcode|private|certs?|crt|pem|seed|hash|cookie|jwt|hmac|sig|signature|signing|encryption|community|connection|kubeconfig|dockerconfigjson)$/i

const SHAPES = [
  // A login, in a URL or in a database's address.
  /\/\/[^\s/]{1,512}@|:[^\s:@/]{1,512}@(?!sha\d)/,
  /-----BEGIN |\bENC\[|\$ANSIBLE_VAULT|AGE-SECRET-KEY-/,
  // A password's hash, a JSON Web Token, and the prefixes that issuers give their tokens.
  /\$(?:2[abxy]|apr1|argon2\w{1,2}|[156y])\$|\beyJ[\w-]{8}/,
  /\b(?:A[KS]IA[A-Z\d]{12}|AIza[\w-]{20}|gh[opsur]_\w{8}|github_pat_|glpat-|xox[a-z]-|[rs]k[-_](?:live|test|proj)|hvs\.)/,
  /[\da-f]{20}|[\da-f]{8}(?:-[\da-f]{4}){3}-/i,
]

/** What another tool fills in later: `${NAME}`, `$NAME`, `<path:…>` and `ref+vault://…`. */
const PLACEHOLDER = /\$[{A-Z_]|<[^\s<>]{1,512}>|\bref\+\w+:/

/** Names are made of words of about this length or more, and random text is not. */
const SHORTEST_MEAN_WORD = 2.6

const wordsOf = (text: string): string[] => text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []

function isTelling(text: string): boolean {
  return TELLING_PART.test(text) || wordsOf(text).some((word) => TELLING_WORD.test(word) || TELLING_END.test(word))
}

/** For a key or a name, which is printed unless it is itself like a credential, or not known yet. */
export function isUnfitName(text: string): boolean {
  const isRandom = (run: string): boolean => run.length / wordsOf(run).length < SHORTEST_MEAN_WORD
  return (
    text.includes('${') ||
    SHAPES.some((shape) => shape.test(text)) ||
    (text.match(/[A-Za-z\d]{20,}/g) ?? []).some(isRandom)
  )
}

function isSuspectText(text: string): boolean {
  const isOpaque = (run: string): boolean => run.length >= 24 || /\d/.test(run) || wordsOf(run).length > 4
  const hasQuery = text.includes('://') && text.includes('?')
  const runs = text.match(/[A-Za-z\d]{10,}/g) ?? []
  return isUnfitName(text) || isTelling(text) || PLACEHOLDER.test(text) || hasQuery || runs.some(isOpaque)
}

/** Text counts by its words too, which catches `{name: DB_PASSWORD, value: …}` and `--token=…` in a list. */
function isSuspect(value: Value): boolean {
  if (typeof value === 'string') return isSuspectText(value)
  if (Array.isArray(value)) return value.some(isSuspect)
  return isMap(value) && Object.entries(value).some(([key, child]) => isSuspectEntry([key], child))
}

function isSuspectEntry(keys: readonly string[], value: Value): boolean {
  return keys.some(isUnfitName) || (typeof value !== 'boolean' && keys.some(isTelling)) || isSuspect(value)
}

export function mayBeCredential({ path, value }: Leaf): boolean {
  return isSuspectEntry(path.map(String), value)
}
