// Makes P-256 certificates.
import { createPrivateKey, generateKeyPairSync, randomUUID, webcrypto, type KeyObject } from 'node:crypto'
import { isIP } from 'node:net'
import type { KeyPair } from './key-pair.ts'

export const DAY_MS = 86_400_000
export const LOOPBACK_NAMES = ['localhost', '127.0.0.1']

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }
/** Nodes' clocks differ, above all on a first boot. */
export const BACKDATED_MS = 3_600_000

export interface Order {
  days: number
  /** The host names and addresses of a server. Without them, the certificate is a CA's. */
  hosts?: readonly string[]
  /** Absent: self-signed. */
  issuer?: KeyPair
  now?: number
}

export async function issue({ days, hosts, issuer, now = Date.now() }: Order): Promise<KeyPair> {
  // Loaded on demand, and in this order: the library throws without the polyfill.
  await import('reflect-metadata')
  const x509 = await import('@peculiar/x509')
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: ALGORITHM.namedCurve })
  const subject = `CN=valuesguard ${hosts ? 'webhook' : `CA ${randomUUID()}`}`
  const extensions = hosts
    ? [
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.SubjectAlternativeNameExtension(
          hosts.map((value) => new x509.GeneralName(isIP(value) ? 'ip' : 'dns', value).toJSON()),
        ),
      ]
    : [
        new x509.BasicConstraintsExtension(true, 0, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      ]
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer ? new x509.X509Certificate(issuer.cert).subjectName : subject,
    notBefore: new Date(now - BACKDATED_MS),
    notAfter: new Date(now + days * DAY_MS),
    publicKey: publicKey.export({ type: 'spki', format: 'der' }),
    signingKey: await signingKeyOf(issuer ? createPrivateKey(issuer.key) : privateKey),
    signingAlgorithm: ALGORITHM,
    extensions,
  })
  return {
    cert: `${certificate.toString('pem')}\n`,
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  }
}

function signingKeyOf(key: KeyObject): Promise<webcrypto.CryptoKey> {
  return webcrypto.subtle.importKey('pkcs8', key.export({ type: 'pkcs8', format: 'der' }), ALGORITHM, false, ['sign'])
}

/** For trying things out: no client trusts it. */
export function throwawayCertificate(): Promise<KeyPair> {
  return issue({ days: 365, hosts: LOOPBACK_NAMES })
}
