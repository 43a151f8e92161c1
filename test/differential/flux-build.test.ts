// The objects that we build from a generated repository are those that `flux build kustomization` prints.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { parseAllDocuments } from 'yaml'
import { Diagnostics } from '../../src/io/diagnostics.ts'
import { loadInputs } from '../../src/repo/inputs.ts'
import { Repositories } from '../../src/repo/repositories.ts'
import { isEqual } from '../../src/values/value.ts'
import { tree } from '../cli/tree.ts'
import { fluxTree, SOURCE_URL } from '../generate/flux-tree.ts'
import { run } from '../support/process.ts'
import { needs, tool } from '../support/tools.ts'
import { CASES, OPTIONS, seeded } from './compare.ts'

t.setTimeout(OPTIONS.timeout)

async function builtByUs(root) {
  const diagnostics = new Diagnostics()
  const repositories = new Repositories([`${SOURCE_URL}=${root}`])
  const { manifests } = await loadInputs([join(root, 'cluster')], { diagnostics, repositories })
  const built = manifests.filter(
    (manifest) => !['first.yaml', 'source.yaml'].some((name) => manifest.scope.at(-1) === name),
  )
  return { error: diagnostics.errors[0]?.reason, objects: built.map(({ document }) => document.value) }
}

async function builtByFlux(root, ignored) {
  const args = `build kustomization k0 --dry-run --recursive --path apps/k0 --kustomization-file cluster/first.yaml
    --local-sources GitRepository/flux-system/fleet=.`.split(/\s+/)
  const ignoring = ignored.map((pattern) => `--ignore-paths=${pattern}`)
  const { status, stdout, stderr } = await run(tool('flux'), [...args, ...ignoring], { cwd: root })
  const objects = parseAllDocuments(stdout, { version: '1.1' }).flatMap((document) => document.toJS() ?? [])
  return { error: status === 0 ? undefined : stderr, objects }
}

const lacking = (some, others) => some.filter((one) => !others.some((other) => isEqual(one, other)))

t.test('generated trees build as Flux builds them', { ...needs('flux', 'kustomize'), ...OPTIONS }, async (t) => {
  const random = seeded()
  const counts = { same: 0, refusedByBoth: 0, different: 0, objects: 0 }
  for (let i = 1; i <= CASES; i++) {
    const { files, ignored } = fluxTree(random)
    const { root } = tree(t, files)
    // Flux edits the folder while it builds, so the two take turns.
    const ours = await builtByUs(root)
    const theirs = await builtByFlux(root, ignored)
    rmSync(root, { recursive: true })
    const [extra, missing] = [lacking(ours.objects, theirs.objects), lacking(theirs.objects, ours.objects)]
    const isSame = extra.length + missing.length === 0 && ours.objects.length === theirs.objects.length
    if (ours.error && theirs.error) counts.refusedByBoth++
    else if (isSame && !ours.error && !theirs.error) {
      counts.same++
      counts.objects += ours.objects.length
    } else {
      counts.different++
      const errors = { ours: ours.error, theirs: theirs.error }
      t.comment(`tree ${i}: ${JSON.stringify({ errors, extra: extra[0], missing: missing[0], ignored, files })}`)
    }
    if (i % 50 === 0 || i === CASES) t.comment(`after ${i} trees: ${JSON.stringify(counts)}`)
  }
  t.equal(counts.different, 0, 'no disagreement')
  t.ok(counts.same > 0.8 * CASES, 'most trees build')
})
