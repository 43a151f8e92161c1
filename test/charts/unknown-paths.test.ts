import t from 'tap'
import { shapeOf } from '../../src/charts/shape.ts'
import { unknownPaths } from '../../src/charts/unknown-paths.ts'

const faults = (files, spec) =>
  unknownPaths(spec, shapeOf(new Map(Object.entries(files))), 'web').map(({ message }) => message.split(', but ')[1])
const lacks = (path, meant) => `the chart web has no ${path}${meant ? `; did you mean ${meant}?` : ''}`

const WEB = {
  'Chart.yaml': 'dependencies: [{name: redis, alias: cache, condition: cache.enabled}, {name: far}]',
  'values.yaml': 'image: {tag: v1}\nsecurityContext: {runAsUser: 1}\nenv: []',
  'templates/pod.yaml': `{{ if .Values.image }}{{ .Values.image.digest }}{{ end }} {{ index .Values "extra-args" }}
    {{ toYaml .Values.securityContext }} {{ $.Values.priorityClassName }}`,
  'charts/redis/Chart.yaml': 'name: redis',
  'charts/redis/values.yaml': 'memory: 1Gi',
  'charts/redis/templates/pod.yaml': '{{ .Values.port }}',
}

t.test('a key that a template or a subchart takes is known', async (t) => {
  const known = 'image.digest extra-args securityContext.privileged priorityClassName cache.port cache.enabled far.x'
  t.same(faults(WEB, { lock: known.split(' ') }), [])
  t.same(faults(WEB, { lock: ['image.registry', 'securityContext.runAsUsr', 'cache.memroy', 'hostPID'] }), [
    lacks('image.registry'),
    lacks('securityContext.runAsUsr', 'securityContext.runAsUser'),
    lacks('cache.memroy', 'cache.memory'),
    lacks('hostPID'),
  ])
})

t.test("the keys in a rule's schema are paths too, and a wrong one is named once", async (t) => {
  const schema = { allOf: [{ properties: { imgae: { properties: { tag: {} } }, image: { required: ['tga'] } } }] }
  t.same(faults(WEB, { validate: [{ schema }] }), [lacks('imgae', 'image'), lacks('image.tga', 'image.tag')])
  const [{ field }] = unknownPaths({ validate: [{ schema }] }, shapeOf(new Map(Object.entries(WEB))), 'web')
  t.same(field, ['validate', 0, 'schema', 'allOf', 0, 'properties', 'imgae'])
})

t.test('a chart with no defaults is known by its schema, below wildcards too', async (t) => {
  const schema = {
    properties: { controllers: { additionalProperties: { $ref: '#/$defs/controller' } } },
    $defs: { controller: { additionalProperties: false, properties: { replicas: {} }, allOf: [{ $ref: '#/$defs/controller' }] } },
  }
  const files = { 'values.schema.json': JSON.stringify(schema) }
  t.same(faults(files, { lock: ['controllers.main.replicas', 'controllers.*.replicas', 'sidecars'] }), [])
  t.same(faults(files, { lock: ['controlers', 'controllers.*.size'] }), [
    lacks('controlers', 'controllers'),
    lacks('controllers.*.size'),
  ])
})

t.test('the keys that a CEL rule names are paths too', async (t) => {
  const validate = [{ path: 'image', rule: "self.tga != '' || values.cache.?memroy.hasValue()" }]
  t.same(faults(WEB, { validate }), [lacks('image.tga', 'image.tag'), lacks('cache.memroy', 'cache.memory')])
})
