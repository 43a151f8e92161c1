// Each entry must trust the webhook's certificate, and that must be in date and for the name that the entry calls.
import { X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import type { Installed } from '../cluster/installed.ts'
import { SECRET } from '../kube/resources.ts'
import { listAt, textAt } from '../values/fields.ts'
import { certificatesIn } from '../webhook/certificates/renew.ts'
import type { Examination } from './examination.ts'
import { entriesOf, isSwitchedOff, readLog, serverOf, SWITCHED_OFF, titleOf, type Entry } from './parts.ts'

/** Both we and cert-manager renew with a third of the lifetime left. */
const OVERDUE_SHARE = 1 / 6

export async function checkCertificates(exam: Examination, installed: Installed): Promise<string> {
  if (await isSwitchedOff(exam, installed, 'webhook')) return SWITCHED_OFF
  const remedy = installed.webhook?.flags.has('tls-cert')
    ? "Renew the certificate, and give its CA in certificates.caBundle. With cert-manager, read the Certificate's status."
    : `A running webhook mends this by itself. Its log says why it does not: ${readLog(installed, 'webhook')}`
  const entries = (await entriesOf(exam, installed)) ?? []
  const chain = (await exam.attempt(() => storedChain(exam, installed, remedy))) ?? []
  const [leaf] = chain
  if (leaf) checkDates(exam, "The webhook's certificate", leaf, remedy)

  const untrusting: string[] = []
  const bare: string[] = []
  for (const entry of entries) {
    const bundle = parse(textAt(entry.spec, 'clientConfig', 'caBundle'))
    const signers = bundle.filter(
      (ca) => !leaf || chain.some((one) => one.raw.equals(ca.raw) || one.verify(ca.publicKey)),
    )
    const [longest] = signers.sort((a, b) => Date.parse(b.validTo) - Date.parse(a.validTo))
    if (longest) checkDates(exam, 'The CA in caBundle', longest, remedy)
    else (bundle.length > 0 ? untrusting : bare).push(titleOf(entry))
    const host = hostOf(entry)
    if (leaf && !(isIP(host) ? leaf.checkIP(host) : leaf.checkHost(host, { subject: 'never' }))) {
      exam.fault(`The webhook's certificate is not valid for ${host}.`, remedy)
    }
  }
  if (bare.length > 0) exam.fault(`caBundle holds no certificate in: ${bare.join(', ')}.`, remedy)
  if (untrusting.length > 0)
    exam.fault(`caBundle lacks the CA of the webhook's certificate in: ${untrusting.join(', ')}.`, remedy)
  return leaf ? `valid until ${timeOf(leaf.validTo)}` : "no Secret holds the webhook's own, so only caBundle was read"
}

/** Empty for a webhook that keeps its certificate in no Secret. */
async function storedChain(exam: Examination, installed: Installed, remedy: string): Promise<X509Certificate[]> {
  const server = await serverOf(exam, installed, 'webhook')
  const volume = listAt(server?.workload, 'spec', 'template', 'spec', 'volumes').find(
    (one) => textAt(one, 'name') === 'tls',
  )
  const mounted = textAt(volume, 'secret', 'secretName')
  const name = mounted ?? `${installed.name}-tls`
  const secret = await exam.find(SECRET, installed.namespace, name)
  const chain = parse(textAt(secret, 'data', 'tls.crt'))
  if (chain.length === 0 && (mounted !== undefined || server?.flags.has('manage-certificates'))) {
    exam.fault(`The Secret ${installed.namespace}/${name} ${secret ? 'holds no certificate' : 'is missing'}.`, remedy)
  }
  return chain
}

function checkDates(exam: Examination, title: string, { validFrom, validTo }: X509Certificate, remedy: string): void {
  const [from, to, now] = [Date.parse(validFrom), Date.parse(validTo), Date.now()]
  if (now > to) exam.fault(`${title} expired at ${timeOf(validTo)}.`, remedy)
  else if (now < from) exam.fault(`${title} is not valid before ${timeOf(validFrom)}.`, "Compare the machines' clocks.")
  else if (to - now < (to - from) * OVERDUE_SHARE) exam.warn(`${title} expires at ${timeOf(validTo)}.`, remedy)
}

function parse(base64 = ''): X509Certificate[] {
  return certificatesIn(Buffer.from(base64, 'base64').toString()).flatMap((pem) => {
    try {
      return [new X509Certificate(pem)]
    } catch {
      return []
    }
  })
}

function hostOf({ spec }: Entry): string {
  const url = textAt(spec, 'clientConfig', 'url')
  if (url !== undefined && URL.canParse(url)) return new URL(url).hostname.replace(/^\[|\]$/g, '')
  return [...['name', 'namespace'].map((field) => textAt(spec, 'clientConfig', 'service', field)), 'svc'].join('.')
}

function timeOf(date: string): string {
  return new Date(date).toISOString().replace('.000', '')
}
