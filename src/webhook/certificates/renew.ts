// What the Secret of self-managed certificates should hold, given what it holds.
import { createPrivateKey, X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import { BACKDATED_MS, DAY_MS, issue } from './issue.ts'
import type { KeyPair } from './key-pair.ts'

/** PEM, under the Secret's keys. `ca.crt` is the CA, followed for a while by the one that it replaced. */
export type Material = Record<'ca.crt' | 'ca.key' | 'tls.crt' | 'tls.key', string>

const CA_DAYS = 3650
const LEAF_DAYS = 90
const RENEW_DAYS_LEFT = 30
/** Time for every replica to move to a new CA's certificate. */
const OVERLAP_MS = 600_000

/** Keeps whatever is still good, so a sound Secret comes back unchanged. */
export async function renew(stored: Material, hosts: readonly string[], now = Date.now()): Promise<Material> {
  const [storedCa = '', replacedCa = ''] = certificatesIn(stored['ca.crt'])
  let ca = { cert: storedCa, key: stored['ca.key'] }
  let leaf = { cert: stored['tls.crt'], key: stored['tls.key'] }
  let alsoTrusted = replacedCa

  const authority = usable(ca, LEAF_DAYS, now)
  if (!authority?.ca || authority.publicKey.asymmetricKeyDetails?.namedCurve !== 'prime256v1') {
    alsoTrusted = storedCa
    ca = await issue({ days: CA_DAYS, now })
  } else if (now > Date.parse(authority.validFrom) + BACKDATED_MS + OVERLAP_MS) {
    alsoTrusted = ''
  }

  const server = usable(leaf, RENEW_DAYS_LEFT, now)
  const fits =
    server?.verify(new X509Certificate(ca.cert).publicKey) &&
    hosts.every((host) => (isIP(host) ? server.checkIP(host) : server.checkHost(host)))
  if (!fits) leaf = await issue({ days: LEAF_DAYS, hosts, issuer: ca, now })

  return { 'ca.crt': ca.cert + alsoTrusted, 'ca.key': ca.key, 'tls.crt': leaf.cert, 'tls.key': leaf.key }
}

export function certificatesIn(pem: string): string[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((block) => `${block}\n`)
}

function usable({ cert, key }: KeyPair, daysLeft: number, now: number): X509Certificate | undefined {
  try {
    const parsed = new X509Certificate(cert)
    const inDate = Date.parse(parsed.validFrom) <= now && Date.parse(parsed.validTo) > now + daysLeft * DAY_MS
    return inDate && parsed.checkPrivateKey(createPrivateKey(key)) ? parsed : undefined
  } catch {
    return undefined
  }
}
