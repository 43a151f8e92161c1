import t from 'tap'
import { parseReviewJson } from '../../src/webhook/review-json.ts'

const fieldsOf = (...keys) => [
  {
    manager: 'kubectl',
    fieldsV1: Object.fromEntries(
      [...Array.from({ length: 50 }, (_, i) => `f:key${i}`), ...keys].map((key) => [key, {}]),
    ),
  },
]
const objectOf = (managedFields, values = {}) => ({ metadata: { managedFields, name: 'web' }, spec: { values } })
const bodyOf = (object, oldObject) => JSON.stringify({ request: { object, oldObject } })

t.test('managedFields stay text in a create and an update', async (t) => {
  const values = { list: [1], text: '"managedFields":[' }
  for (const [old, expected] of [
    [null, null],
    [objectOf(fieldsOf('f:old')), objectOf(JSON.stringify(fieldsOf('f:old')))],
  ]) {
    const parsed = parseReviewJson(bodyOf(objectOf(fieldsOf(), values), old))
    t.strictSame(parsed, { request: { object: objectOf(JSON.stringify(fieldsOf()), values), oldObject: expected } })
  }
})

t.test('nothing else is ever left out or changed', async (t) => {
  const lists = [undefined, [], 'text', fieldsOf(), fieldsOf('f:a]'), fieldsOf('f:a]},'), [[1], ...fieldsOf()]]
  const values = [
    {},
    { managedFields: fieldsOf(), hostNetwork: true },
    { 'a"managedFields': fieldsOf() },
    { metadata: { managedFields: fieldsOf() } },
  ]
  const objects = lists.flatMap((list) => values.map((one) => objectOf(list, one)))
  const rest = (review) => {
    for (const object of Object.values(review.request)) delete object?.metadata.managedFields
    return JSON.stringify(review)
  }
  const bodies = objects.flatMap((object) => [null, ...objects].map((old) => bodyOf(object, old)))
  t.same(
    bodies.filter((body) => rest(parseReviewJson(body)) !== rest(JSON.parse(body))),
    [],
  )
})

t.test('a body that is cut short is not JSON', async (t) => {
  t.equal(parseReviewJson(bodyOf(objectOf(fieldsOf()), null).slice(0, -1)), undefined)
})
