import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { readChartCredentials } from '../../src/charts/fetch/credentials.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { indent, tree } from '../cli/tree.ts'

const read = (text) => Object.fromEntries(readChartCredentials(join(tree(t, { 'c.yaml': text }).root, 'c.yaml')))

t.test('the file reads the same however it was saved', async (t) => {
  const expected = { 'oci://r.example': { username: 'no', password: '0123' } }
  const text = 'oci://R.example:443/:\n  username: no\n  password: 0123\n'
  for (const saved of [text, `\ufeff# ours\n---\n${text}---\n`.replaceAll('\n', '\r\n'), JSON.stringify(expected)])
    t.strictSame(read(saved), expected)
  t.same(read('# none yet\n'), {})
})

t.test('a fault is named with its line, and nothing is quoted', async (t) => {
  for (const [text, message] of [
    ['- hunter2', ':1: must be a map'],
    ['https://me:hunter2@a: {}', ':1: this key is not an origin'],
    ['https://a: hunter2', ':1: https://a must hold a map'],
    ['https://a:\n  pasword: hunter2', ':2: unknown field; did you mean "password"'],
    ['https://a:\n  password: hunter2', ':1: https://a: give username and password together'],
    ['https://a:\n  token: !hunter2 x', ':2: is not valid YAML'],
    ['https://a:\n  token: [hunter2]', ':2: token must be text'],
    ['https://a:\n  ca: /hunter2/ca.crt', 'ca must be the text of PEM certificates'],
    ['https://a: {cert: hunter2, key: hunter2}', 'must be a PEM pair'],
    ['https://a: {}\nhttps://a/: {}', ':2: https://a is given twice'],
  ])
    t.throws(() => read(text), { message: new RegExp(`^(?!.*hunter2).*${message}`) })
})

t.test("the manual's example is read", async (t) => {
  const [, example] = /```yaml\n(# credentials.yaml[^`]+)```/.exec(readFileSync(packagePath('docs/charts.md'), 'utf8'))
  const { cert } = await throwawayCertificate()
  t.match(read(example.replace(/ *-----BEGIN[^]*END CERTIFICATE-----\n/, indent(cert, 4))), {
    'oci://registry.example.com': { username: 'reader', ca: cert },
    'https://charts.example.com': { token: String },
  })
})
