// One policy over every app-template release of the corpus, rendered with the real chart.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { parse } from 'yaml'
import { getAt, leavesOf } from '../../src/values/tree.ts'
import { isEqual } from '../../src/values/value.ts'
import { check, containersOf, helmRelease, libraryPath, needsCharts, template } from '../policy/real-charts.ts'

const shared = process.env.VALUESGUARD_SHARED

/** Many name their chart only in an OCIRepository that the corpus lacks, so they are known by their values. */
function corpusReleases() {
  const folder = join(shared, 'corpus/flux')
  return readdirSync(folder).flatMap((file) => {
    const text = readFileSync(join(folder, file), 'utf8')
    if (!text.includes('app-template')) return []
    const { chart, values } = parse(text, { merge: true }).spec
    if (values?.controllers) return [{ file, chart: 'app-template', values }]
    return chart?.spec.chart === 'app-template' ? [{ file, chart: 'app-template-1', values }] : []
  })
}

const options = shared ? needsCharts : { skip: 'VALUESGUARD_SHARED is not set' }
const isPrivilege = ({ path, value }) =>
  value === true && ['privileged', 'allowPrivilegeEscalation'].includes(path.at(-1))
const isHardened = ({ securityContext, resources }) =>
  securityContext?.allowPrivilegeEscalation === false &&
  securityContext.privileged === false &&
  resources?.requests?.cpu &&
  resources.requests.memory

// The chart renders its controllers in the random order of a Go map.
const identity = ({ name, image, command, args }) => JSON.stringify([name, image, command, args])
const inOrder = (containers) => containers.toSorted((a, b) => identity(a).localeCompare(identity(b)))

t.test('every container gets a security context and requests, and loses only its privileges', options, async (t) => {
  const releases = corpusReleases()
  const objects = releases.map(({ values }, i) => helmRelease('app-template', values, `r${i}`))
  const policy = libraryPath('hardened-app-template')
  const folder = t.testdir({ 'override.yaml': `${readFileSync(policy, 'utf8')}  onConflict: Override\n` })
  const [asShipped, overriding] = [await check(policy, objects), await check(folder, objects)]
  const counts = { releases: releases.length, containers: 0, privileged: 0 }
  for (const [i, { file, chart, values }] of releases.entries()) {
    const [shipped, overridden] = [asShipped, overriding].map((reports) => reports.find(({ name }) => name === `r${i}`))
    const before = inOrder(containersOf(await template(chart, values)))
    const after = inOrder(containersOf(await template(chart, (shipped.allowed ? shipped : overridden).values)))
    const lost = before.flatMap((container, c) =>
      leavesOf(container).filter(({ path, value }) => !isEqual(getAt(after[c], path), value)),
    )
    t.same([after.length > 0, after.filter((container) => !isHardened(container))], [true, []], file)
    t.same(
      [lost.filter((leaf) => !isPrivilege(leaf)), shipped.allowed, overridden.allowed],
      [[], lost.length === 0, true],
    )
    counts.containers += after.length
    if (!shipped.allowed) counts.privileged++
  }
  t.ok(counts.containers > 0, JSON.stringify(counts))
})
