import t from 'tap'
import { mayBeCredential } from '../../src/suggest/credentials.ts'
import {
  argo,
  config,
  configMap,
  flux,
  FROM_CONFIG_MAP,
  FROM_SECRET,
  helmChart,
  MIRROR,
  parsed,
  secret,
} from '../engine/world.ts'
import { exceptions, starters } from './suggesting.ts'

const named = (name, spec) => flux(spec, { name })
const twice = (values) => ['one', 'two'].map((name) => named(name, { values }))
const policy = (spec) => parsed('ValuesPolicy', 'base', spec)

t.test('it counts the keys of every layer, and shares only what all releases set alike', async (t) => {
  const { text, specs } = await starters([
    named('one', { values: { replicas: 1, tls: { on: true }, gone: null }, valuesFrom: FROM_CONFIG_MAP }),
    named('two', { values: { replicas: 2, tls: { on: true }, gone: null, a: { b: { c: { d: 1 } } } } }),
    configMap('replicas: {overridden: 1}\nfromFile: 1'),
  ])
  t.match(specs, [{ action: 'Audit' }])
  t.same(specs[0].defaults, { tls: { on: true } })
  t.same(
    [...text.matchAll(/^ {4}- (\S+) +# (.*)/gm)].map(([, path, share]) => `${path} ${share}`),
    ['a.b.c 1 of 2', 'fromFile 1 of 2', 'gone 2 of 2', 'replicas 2 of 2', 'tls.on 2 of 2'],
  )
  t.notOk((await starters([flux({ values: { a: 1 } })])).specs[0].defaults, 'one release shares nothing')
})

t.test('keys that each team names itself become a wildcard', async (t) => {
  const many = Array.from({ length: 10 }, (_, i) => named(`r${i}`, { values: { pods: { [`p${i}`]: { cpu: 1 } } } }))
  t.same((await starters(many)).specs[0].allowOnly, ['pods.*.cpu'])
})

t.test('more keys than a policy may list are summed up by their parents', async (t) => {
  const wide = Object.fromEntries(Array.from({ length: 1001 }, (_, i) => [`k${i}`, 1]))
  t.same((await starters([flux({ values: { a: { wide } } })])).specs[0].allowOnly, ['a.wide'])
})

t.test('what may be a credential is told by its key or its shape', async (t) => {
  const byKey = ['password', 'adminPassword', 'DB_PASS', 'api-key', 'auth.user', 'client_secret', 'tls.key', 'pin']
  const asOneWord = ['DBPASS', 'MASTERKEY', 'ROOTPW', 'dbpwd', 'bindpw', 'requirepass', 'authkey', 'login', 'passcode']
  for (const key of [...byKey, ...asOneWord]) t.ok(mayBeCredential({ path: key.split('.'), value: 1234 }), key)
  const byShape = [
    'postgres://app:pw@db/app',
    'https://t0k@example.com',
    'app:pw@tcp(db)/app',
    'https://example.com/feed?k=abc',
    'ENC[AES256_GCM,data:x]',
    '-----BEGIN X-----',
    'x.${DOMAIN}',
    '<path:kv/app#x>',
    'ref+vault://kv/app',
    'c0ffee00c0ffee00c0ffee00',
    'qXzLmKwRtYpVbN',
    'summer2031x',
    '$2y$10$x',
    'user=a\npassword=b',
    ['--token', 'x'],
    ['--dbpass', 'x'],
    'masterauth x',
    [{ name: 'DB_PASSWORD', value: 'x' }],
    [{ user: 'a', pass: 1 }],
  ]
  for (const value of byShape) t.ok(mayBeCredential({ path: ['a'], value }), JSON.stringify(value))
  for (const value of ['IfNotPresent', 'ghcr.io/acme/web', '256Mi', 'Europe/Amsterdam', ['ALL'], 65534])
    t.notOk(mayBeCredential({ path: ['a'], value }), JSON.stringify(value))
  t.notOk(mayBeCredential({ path: ['auth', 'enabled'], value: true }))
})

t.test("neither a Secret's value nor a credential is printed, even as a key", async (t) => {
  const values = { password: 'sesame', url: 'https://a:sesame@b', repos: { 'https://a:sesame@b': 1 }, size: 1 }
  const both = ['one', 'two'].map((name) => named(name, { values, valuesFrom: FROM_SECRET }))
  const { text, specs } = await starters([...both, secret('colour: sesame')])
  t.notMatch(text, 'sesame')
  t.match(text, '# Left out: 3 shared values')
  t.same(specs[0].defaults, { size: 1 })
  t.same(specs[0].allowOnly, ['colour', 'password', 'repos', 'size', 'url'])
  t.same(specs[0].allowChannels, ['unreadableSources'], 'the webhook may have no right to read the Secret')
})

t.test("users' text stays text in keys, values and comments", async (t) => {
  const values = { 'a.b/c': { '*': 'no', 'x\n---\nkind: y': '\u202e# z' } }
  const { text, specs } = await starters([...twice(values), named('l\nkind: x\uffff', { valuesFrom: FROM_SECRET })])
  t.same(specs[0].allowOnly, ['a\\.b/c.\\*', 'a\\.b/c.x\n---\nkind: y'])
  t.same(text.match(/^kind: .*/gm), ['kind: ValuesPolicy'])
  t.same((await starters(twice(values))).specs[0].defaults, { 'a.b/c': { 'x\n---\nkind: y': '\u202e# z' } })
})

t.test('what was not read is said, and what cannot be admitted is excluded', async (t) => {
  const { specs, said } = await starters([
    named('late', { valuesFrom: FROM_SECRET }),
    named('broken', { valuesFrom: FROM_CONFIG_MAP }),
    configMap('a: ['),
    argo({ valueFiles: ['values-prod.yaml'] }),
  ])
  t.match(said.join('\n'), /apps\/late: Secret\/s was not read/)
  t.match(said.join('\n'), /apps\/broken is excluded from .* ConfigMap\/cm cannot be read/)
  t.match(specs, [{ exclude: [{ names: ['broken'] }], allowChannels: ['unreadableSources', 'valueFiles'] }])
})

t.test('a value that only a HelmChartConfig sets is no default, which would be written below it', async (t) => {
  const pair = (name) => [helmChart(), config({ valuesContent: 'a: 1' })].map((one) => ({ ...one, metadata: { name } }))
  const { specs } = await starters([...pair('one'), ...pair('two')])
  t.same([specs[0].allowOnly, specs[0].defaults], [['a'], undefined])
})

t.test('an exception names one release, and the least that frees it', async (t) => {
  const pathsFor = async (spec, values) => (await exceptions([flux({ values })], [policy(spec)])).specs[0].paths
  t.same(await pathsFor({ lock: ['**.host'] }, { list: [{}, { host: 1 }], ok: 1 }), ['list[1].host'])
  t.same(await pathsFor({ action: 'Audit', allowOnly: ['a.b'] }, { a: { b: 1, 'c.d': 1 } }), ['a.c\\.d'])
  t.same(await pathsFor({ enforce: { a: { b: 1 } } }, { a: { b: { c: 1 } } }), ['a.b'])
  t.same(await pathsFor({ enforce: { global: { x: 1 } } }, { sub: { global: { x: 2 } } }), ['global.x'])
  t.same(await pathsFor({ allowOnly: [] }, { a: { '': 1, 'https://a:sesame@b': 1 } }), ['a'])

  const { specs, text } = await exceptions(
    [named('one', { targetNamespace: 'web', postRenderers: [{ kustomize: { patches: [{}] } }] }), named('two', {})],
    [policy({ lock: ['a'] })],
  )
  t.match(specs, { length: 1, 0: { match: [{ kinds: ['HelmRelease'], namespaces: ['apps', 'web'], names: ['one'] }] } })
  t.match(text, /breaks channel\.\n# No path frees it, so the whole policy is lifted/)
})

t.test('what no exception can free is named', async (t) => {
  const { specs, unfreeable } = await exceptions(
    [flux({ values: { a: 1 }, valuesFrom: FROM_SECRET }), secret('image: quay.io/acme/web:1')],
    [policy({ sealed: true, lock: ['a'] }), parsed('RegistryMirror', 'site', MIRROR)],
  )
  t.same(specs, [])
  t.match(unfreeable, [
    /lock at a \[ValuesPolicy\/base\]. A sealed policy/,
    /\[RegistryMirror\/site\]. A mirror takes no/,
  ])
})
