import { join } from 'node:path'
import t from 'tap'
import { preloadWarnings } from '../../src/bootstrap/preloaded-images.ts'
import { readPolicyFiles } from '../../src/repo/policies.ts'
import { BY_HOST, object } from '../images/support.ts'

t.test("a mirror that renames the CNI's images is a warning", async (t) => {
  const specs = {
    all: {},
    kept: { keep: ['docker.io/rancher'] },
    audit: { action: 'Audit' },
    elsewhere: { match: [{ namespaces: ['apps'] }] },
  }
  const files = Object.entries(specs).map(([name, spec]) => [
    `${name}.json`,
    JSON.stringify(object('RegistryMirror', { ...BY_HOST, ...spec }, name)),
  ])
  const folder = t.testdir(Object.fromEntries(files))
  const warnings = (name) => preloadWarnings(readPolicyFiles([join(folder, `${name}.json`)]))
  t.match(warnings('all'), [{ reason: /^all renames .* system-default-registry .* docker\.io\/rancher to keep$/ }])
  t.strictSame(['kept', 'audit', 'elsewhere'].flatMap(warnings), [])
})
