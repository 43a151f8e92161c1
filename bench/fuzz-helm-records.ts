// Fuzzes Helm's release record through the release gate, whose answer must never quote what the record holds.
import assert from 'node:assert/strict'
import { gzipSync } from 'node:zlib'
import { decodeReleaseRecord, isSameRevision, openRecord } from '../src/charts/release-record.ts'
import { validateRecord } from '../src/engine/index.ts'
import type { KubeObject } from '../src/kube/object.ts'
import { getAt } from '../src/values/tree.ts'
import { parseJson, type Value } from '../src/values/value.ts'
import type { Random } from '../test/generate/random.ts'
import { someValues } from '../test/generate/values.ts'
import { YAML_PIECES } from '../test/generate/yaml.ts'
import { damagedBytes, damagedValue } from './fuzz-damage.ts'
import { contextOf } from './fuzz-record.ts'

const SECRET = 'hunter2hunter2'
const JSON_PIECES = ['"', '\\', ',"data":"', '{', '}', '[', ']', ',', ':', 'null', '"__proto__":1,', '\\u0000']
const CRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  versions:
    - schema:
        openAPIV3Schema:
          default: ${SECRET}
      name: v1
`

const context = contextOf({
  ValuesPolicy: {
    enforce: { a: { b: 'enforced' } },
    lock: ['password'],
    rendered: {
      podSecurity: 'restricted',
      denyKinds: ['Secret'],
      ownNamespace: true,
      validate: [{ rule: "containers.all(c, quantity(c.env[0].value).isLessThan(quantity('1Gi')))" }],
    },
  },
  RegistryMirror: { mirrors: [{ from: 'ghcr.io', to: 'registry.example.com/ghcr' }] },
})

function someDocument(random: Random): string {
  const metadata = { name: 'web', namespace: 'default', annotations: { 'helm.sh/hook': 'test' } }
  const securityContext = { privileged: true, runAsUser: 0, capabilities: { add: ['ALL'] }, seccompProfile: {} }
  const container = { name: 'c', image: 'ghcr.io/a/b:1', env: [{ name: 'E', value: SECRET }], securityContext }
  const spec = { containers: [{ ...container, ports: [{ hostPort: 1 }] }], volumes: [{ name: 'v', hostPath: {} }] }
  const objects: Value[] = [
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { password: SECRET } },
    { apiVersion: 'v1', kind: 'Pod', metadata, spec },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { template: { spec } } },
  ]
  const object = damagedValue(random, random.pick([...objects, { kind: 'List', items: objects }]), YAML_PIECES, 30)
  const text = random.oneIn(5) ? CRD : `${JSON.stringify(object, null, 1)}\n`
  return `---\n# Source: web/templates/a.yaml\n${random.oneIn(5) ? random.damage(text, YAML_PIECES) : text}`
}

function someJson(random: Random): string {
  const data = 'QUJD'.repeat(random.pick([1, 300]))
  const release = {
    name: 'web',
    namespace: 'default',
    version: 1,
    info: { status: 'pending-install' },
    chart: { metadata: { name: 'web', version: '1.0.0' }, templates: [{ name: 'a.yaml', data }] },
    config: { ...someValues(random, 2), password: SECRET, ...(random.oneIn(4) && { data }) },
    manifest: random.some(0, 3, () => someDocument(random)).join(''),
    hooks: random.some(0, 1, () => ({
      events: [random.pick(['test', 'pre-install'])],
      manifest: someDocument(random),
    })),
  }
  const json = JSON.stringify(damagedValue(random, release, YAML_PIECES, 80))
  return random.oneIn(8) ? random.damage(json, JSON_PIECES) : json
}

function stored(bytes: Buffer): KubeObject {
  const labels = { owner: 'helm', name: 'web', version: '1', status: 'pending-install' }
  const metadata = { name: 'sh.helm.release.v1.web.v1', namespace: 'default', labels }
  return { apiVersion: 'v1', kind: 'Secret', metadata, data: { release: btoa(bytes.toString('base64')) } }
}

export function helmRecords(random: Random): { input: Value; check: () => void } {
  const json = Buffer.from(someJson(random))
  const packed = random.oneIn(4) ? json : gzipSync(json)
  const isWhole = !random.oneIn(10)
  const object = stored(isWhole ? packed : damagedBytes(random, packed))
  const before = random.oneIn(3) ? stored(Buffer.from(someJson(random))) : undefined
  const check = (): void => {
    const record = openRecord(object)
    assert.ok(isSameRevision(record, openRecord(object)))
    const verdict = validateRecord({ record, owners: [], deployed: () => before && openRecord(before) }, context)
    assert.ok(!JSON.stringify(verdict).includes(SECRET), JSON.stringify(verdict))
    const decoded = decodeReleaseRecord(object)
    // Cutting the chart's files out of the JSON must not touch the values.
    const plain = isWhole ? parseJson(json.toString()) : undefined
    if (plain && typeof decoded !== 'string') assert.deepEqual(decoded.values, getAt(plain, ['config']) ?? {})
  }
  return { input: { json: json.toString(), object, before: before ?? null }, check }
}
