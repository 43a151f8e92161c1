import t from 'tap'
import { HELM_RELEASE } from '../../src/adapters/flux/resources.ts'
import { CONFIG_MAP } from '../../src/kube/resources.ts'
import { rewriteText } from '../../src/values/edit-text.ts'
import { inlineProblem } from '../../src/values/inline.ts'
import { readValues } from '../../src/values/read.ts'
import { someSetPath, someSetValue, someValues } from '../generate/values.ts'
import { anyYaml } from '../generate/yaml.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { run } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { titled } from '../values/dialect.ts'
import { CASES, Comparison, effectiveValues, OPTIONS, seeded } from './compare.ts'

t.setTimeout(OPTIONS.timeout)

/** Flux reads these escapes, but cannot print what they stand for. */
const printable = (text) => text.replace(/\\(N|u007f|u0085|u2028)/g, '')

t.test('against flux debug helmrelease', { ...needsControlPlane('flux'), ...OPTIONS }, async (t) => {
  const plane = await ControlPlane.start({ crds: ['flux'] })
  t.teardown(() => plane.stop())
  let releases = 0

  /** Stores a release, and gives the stored objects with the values that Flux makes of them, if it makes any. */
  async function askFlux(values, sources) {
    const name = `case-${releases++}`
    const metadata = { name, namespace: 'default' }
    const data = Object.fromEntries(sources.flatMap(({ text }, i) => (text === undefined ? [] : [[`k${i}`, text]])))
    const valuesFrom = sources.map(({ targetPath, optional }, i) => ({
      kind: 'ConfigMap',
      name,
      valuesKey: `k${i}`,
      targetPath,
      optional,
    }))
    const chart = { spec: { chart: 'print', sourceRef: { kind: 'HelmRepository', name } } }
    const spec = { interval: '1h', chart, values, valuesFrom }
    const objects = [
      await plane.client.create(HELM_RELEASE, {
        apiVersion: `${HELM_RELEASE.group}/v2`,
        kind: 'HelmRelease',
        metadata,
        spec,
      }),
      await plane.client.create(CONFIG_MAP, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data }),
    ]
    const args = [
      'debug',
      'helmrelease',
      name,
      '--show-values',
      '--namespace=default',
      `--kubeconfig=${plane.kubeconfig}`,
    ]
    const { status, stdout } = await run(tool('flux'), args, { env: { HOME: plane.folder } })
    // Flux prints a key named << without quotes.
    const printed = stdout.replace(/^([- ]*)<<:/gm, '$1"<<":')
    return { objects, theirs: status === 0 ? readValues(printed).values : undefined }
  }

  await t.test('valuesFrom, targetPath and inline values combine as in Flux', OPTIONS, async (t) => {
    const random = seeded()
    const comparison = new Comparison()
    const someSource = () => {
      if (random.oneIn(15)) return { optional: !random.oneIn(4) }
      if (random.oneIn(6)) return { text: printable(anyYaml(random)) }
      if (random.oneIn(3)) return { text: printable(rewriteText('', someValues(random, 3)).text) }
      const quote = random.pick(['', '', '', '"', "'"])
      return { targetPath: someSetPath(random), text: quote + someSetValue(random) + quote }
    }
    for (let i = 0; i < CASES; i++) {
      const [values, sources] = [someValues(random, 3, !random.oneIn(5)), random.some(1, 3, someSource)]
      const { objects, theirs } = await askFlux(values, sources)
      comparison.add({ values, sources }, effectiveValues(objects), theirs)
    }
    comparison.conclude(t)
  })

  await t.test('a block scalar on an unterminated last line gets no newline', async (t) => {
    const { objects, theirs } = await askFlux({}, [{ text: 'a: |\n  x' }])
    t.strictSame([effectiveValues(objects), theirs], [{ a: 'x' }, { a: 'x' }])
  })

  await t.test('inline values have a problem exactly when Flux drops or changes them', async (t) => {
    const strings = [...'\x01\x7f\x85\x9f\xa0\ufeff\ufffd\uffff😀'].map((character) => ({ a: `x${character}z` }))
    const keys = ['k'.repeat(1022), 'k'.repeat(1023), 'é'.repeat(1022), '<'.repeat(170), '<'.repeat(171), '<<']
    for (const values of [...strings, ...keys.map((key) => ({ [key]: 1 }))]) {
      const { theirs } = await askFlux(values, [])
      const title = titled(JSON.stringify(values))
      if (inlineProblem(values)) t.strictNotSame(theirs, values, title)
      else t.strictSame(theirs, values, title)
    }
  })
})
