import { X509Certificate } from 'node:crypto'
import t from 'tap'
import { DAY_MS } from '../../src/webhook/certificates/issue.ts'
import { certificatesIn, renew } from '../../src/webhook/certificates/renew.ts'

const HOSTS = ['valuesguard.valuesguard.svc', '127.0.0.1']
const NOTHING = { 'ca.crt': '', 'ca.key': '', 'tls.crt': '', 'tls.key': '' }
const start = Date.now()
const first = await renew(NOTHING, HOSTS, start)
const changedKeys = (a, b) => Object.keys(a).filter((key) => a[key] !== b[key])
const after = async (days, material = first, hosts = HOSTS) => renew(material, hosts, start + days * DAY_MS)

t.test('the first certificate names the Service and is signed by a CA of ten years', async (t) => {
  const [ca, leaf] = [first['ca.crt'], first['tls.crt']].map((pem) => new X509Certificate(pem))
  t.ok(leaf.checkIssued(ca) && leaf.verify(ca.publicKey))
  t.equal(leaf.subjectAltName, 'DNS:valuesguard.valuesguard.svc, IP Address:127.0.0.1')
  t.equal(Math.round((Date.parse(ca.validTo) - start) / DAY_MS), 3650)
})

t.test('only the leaf rotates: with 30 days left, when it has expired, or when a name is new', async (t) => {
  t.strictSame(await after(59), first)
  for (const renewed of [await after(61), await after(400), await after(0, first, ['other.valuesguard.svc'])]) {
    t.strictSame(changedKeys(first, renewed), ['tls.crt', 'tls.key'])
  }
})

t.test('a damaged leaf is replaced', async (t) => {
  for (const damage of [{ 'tls.crt': 'nonsense' }, { 'tls.key': first['ca.key'] }]) {
    t.strictSame(changedKeys(first, await after(0, { ...first, ...damage })), ['tls.crt', 'tls.key'])
  }
})

t.test('a CA that ends, lacks its key or is ahead of the clock is replaced, and trusted a little longer', async (t) => {
  const cases = [
    [3600, first],
    [0, { ...first, 'ca.key': '' }],
    [-2, first],
  ]
  for (const [days, material] of cases) {
    const renewed = await after(days, material)
    const [ca, replaced] = certificatesIn(renewed['ca.crt'])
    t.equal(replaced, first['ca.crt'])
    t.ok(new X509Certificate(renewed['tls.crt']).verify(new X509Certificate(ca).publicKey))
    t.strictSame(await after(days + 0.001, renewed), renewed)
    t.strictSame(await after(days + 1, renewed), { ...renewed, 'ca.crt': ca })
  }
})
