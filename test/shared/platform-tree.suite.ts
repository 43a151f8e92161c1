// A real repository of kustomizations, against what Flux itself makes of it.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { parse } from 'yaml'
import { policy, tree } from '../cli/tree.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { objectsIn } from '../support/crds.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { needsShared, sharedPath } from './folder.ts'

const APPLIED = ['ConfigMap', 'HelmRelease', 'OCIRepository']

t.test(
  "each release's values are what flux debug helmrelease prints",
  needsShared.skip ? needsShared : needsControlPlane('flux', 'kustomize'),
  async (t) => {
    const platform = sharedPath('corpus/trees/platform')
    const { json, run: cli } = tree(t, { 'p.yaml': policy('lock: [nothing]') })
    const { status, releases } = await json(`check -p p.yaml ${platform}`)
    t.same([status, releases.length, releases.flatMap(({ findings }) => findings)], [0, 5, []], 'every source is found')

    const plane = await ControlPlane.start({ crds: ['flux'] })
    t.teardown(() => plane.stop())
    await plane.apply(
      objectsIn(succeeded(await cli(`render ${platform}`))).filter(({ kind }) => APPLIED.includes(kind)),
    )
    for (const { namespace, name, values } of releases) {
      const args = [
        'debug',
        'helmrelease',
        name,
        '--show-values',
        '--namespace',
        namespace,
        '--kubeconfig',
        plane.kubeconfig,
      ]
      t.ok(Object.keys(values).length > 0)
      t.strictSame(values, parse(succeeded(await run(tool('flux'), args))), name)
    }
  },
)

t.test('a broken lock is reported in the values.yaml behind the generator', needsShared, async (t) => {
  const { json } = tree(t, { 'p.yaml': policy('lock: [kubeProxyReplacement]') })
  const { releases } = await json(`check -p p.yaml ${sharedPath('corpus/trees/platform')}`)
  const [{ file, line }] = releases.flatMap(({ findings }) => findings)
  t.match(file, /cilium\/app\/values\.yaml$/)
  t.match(readFileSync(file, 'utf8').split('\n')[line - 1], /^kubeProxyReplacement:/)
})
