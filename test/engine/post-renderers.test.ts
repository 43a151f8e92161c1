import t from 'tap'
import { admit, flux, MIRROR, withRecordOf, world } from './world.ts'

const MOVED = 'm.example.com/ghcr.io/acme/web'
const PIN = { name: 'ghcr.io/acme/web', newTag: 'hotfix' }
const VALUES = { image: { repository: 'ghcr.io/acme/web' } }
const renderers = (...images) => [{ kustomize: { images } }]
const pinning = (values, ...images) => flux({ values, postRenderers: renderers(...images) })
const imagesOf = ({ spec }) => spec.postRenderers[0].kustomize.images
const mirrored = world({ mirror: { ...MIRROR, action: 'Deny' } })

t.test("a post-renderer's name follows its image, once, and comes back with it", async (t) => {
  const cases = [
    ['the whole name moves', VALUES, [{ ...PIN, name: MOVED }]],
    ['a registry moves', { image: { registry: 'ghcr.io' } }, [PIN, { ...PIN, name: MOVED }]],
    ['another image moves', { image: { repository: 'quay.io/acme/web' } }, [PIN]],
    ['nothing moves', {}, [PIN]],
  ]
  for (const [what, values, expected] of cases) {
    const request = pinning(values, PIN)
    const { stored, allowed } = admit(request, mirrored)
    t.same([allowed, imagesOf(stored)], [true, expected], what)
    t.same(admit(stored, mirrored).stored, stored, `${what}: our own output`)
    t.same(admit(withRecordOf(stored, request), mirrored, stored).stored, stored, `${what}: applied again`)
    t.same(admit(stored, world()).stored.spec, request.spec, `${what}: without the mirror`)
  }
})

t.test('a new name moves too, and one that no rule covers is refused', async (t) => {
  const request = pinning(VALUES, { name: PIN.name, newName: 'quay.io/acme/fork' })
  t.same(imagesOf(admit(request, mirrored).stored), [{ name: MOVED, newName: 'm.example.com/quay.io/acme/fork' }])
  const narrow = world({ mirror: { mirrors: [{ from: 'ghcr.io', to: 'm.example.com' }], action: 'Deny' } })
  t.same(admit(request, narrow).denied, ['mirror spec.postRenderers[0].kustomize.images[0].newName'])
})

t.test('a post-renderer that a policy enforces stays, with a warning', async (t) => {
  const policy = { object: { enforce: { postRenderers: renderers(PIN) } } }
  const { stored, allowed, findings } = admit(flux({ values: VALUES }), world({ mirror: MIRROR, policy }))
  t.same([allowed, imagesOf(stored)], [true, [PIN]])
  t.ok(findings.some(({ message }) => message.includes(`Name ${MOVED} in that policy`)))
})

t.test('a stored post-renderer that a policy does not allow still only warns once its name has moved', async (t) => {
  const context = world({ mirror: MIRROR, policy: { lock: ['hostNetwork'] } })
  for (const values of [VALUES, { image: { registry: 'ghcr.io' } }]) {
    const old = pinning(values, PIN)
    t.same(admit(pinning({ ...values, replicas: 2 }, PIN), context, old).denied, [])
  }
})
