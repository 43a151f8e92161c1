// A team applies the output of `render`, and later goes back to its own manifest.
import t from 'tap'
import { RECORD_ANNOTATION } from '../../src/engine/index.ts'
import { LAST_APPLIED } from '../../src/kube/trim.ts'
import { withValue } from '../../src/values/tree.ts'
import { admit, flux, world } from './world.ts'

const withDefaults = (defaults) => world({ policy: { defaults } })

/** How each kind of apply leaves its mark on an object. */
const MARKS = {
  'client-side': (object, manifest) =>
    withValue(object, ['metadata', 'annotations', LAST_APPLIED], JSON.stringify(manifest)),
  'server-side': (object, { metadata }) => {
    const fieldsV1 = metadata.annotations
      ? { 'f:metadata': { 'f:annotations': { [`f:${RECORD_ANNOTATION}`]: {} } } }
      : {}
    return withValue(object, ['metadata', 'managedFields'], [{ operation: 'Apply', fieldsV1 }])
  },
}

for (const [mode, mark] of Object.entries(MARKS)) {
  t.test(`what we added after a ${mode} apply of our output stays ours`, async (t) => {
    const manifest = flux({ values: { own: 1 } })
    const output = admit(manifest, withDefaults({ early: 1 })).stored
    const both = withDefaults({ early: 1, late: 1 })
    const { stored } = admit(mark(output, output), both)
    // The apply takes out what the output had, the record too, and knows nothing of `late`.
    const next = admit(mark(flux({ values: { own: 1, late: 1 } }), manifest), both, stored).stored
    t.strictSame(admit(next, withDefaults({ late: 2 }), next).stored.spec.values, { own: 1, late: 2 })
  })
}
