// Real manifests under a base policy and a mirror. Each file goes through the commands' own code in this process.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { parseAllDocuments } from 'yaml'
import { findingsOf } from '../../src/check/results.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { printManifest } from '../../src/repo/print.ts'
import { ours, policy, stream, tree } from '../cli/tree.ts'
import { needsShared, sharedPath } from './folder.ts'

const POLICIES = stream(
  policy(`defaults: {resources: {requests: {cpu: 10m}}}
enforce: {podLabels: {platform: 'yes'}}
lock: [hostPID]
allowChannels: [postRenderers, valueFiles, preserveValues, jobImage, unmanaged, unreadableSources, manifests]`),
  ours(
    'RegistryMirror',
    'all',
    "mirrors: [{from: '*', to: 'mirror.example.com/{registry}'}]\nimagePullSecrets: [mirror]\ncharts: true",
  ),
)

const namesIn = (text) =>
  parseAllDocuments(text, { version: '1.1', uniqueKeys: false, schema: 'failsafe' })
    .filter((document) => document.has('kind'))
    .map((document) => `${document.get('kind')}/${document.getIn(['metadata', 'name'])}`)

t.setTimeout(900_000)

for (const corpus of ['flux', 'k3s', 'argo']) {
  t.test(`every file of corpus/${corpus} is judged, and renders to the same bytes twice`, needsShared, async (t) => {
    t.setTimeout(300_000)
    const { root, write, json, run } = tree(t, { 'p.yaml': POLICIES })
    const folder = sharedPath('corpus', corpus)
    const pass = async (file) => {
      const { releases, manifests, stored, diagnostics } = await reviewPaths(
        [file],
        { policies: [join(root, 'p.yaml')] },
        { needsRelease: false },
      )
      return {
        errors: diagnostics.errors,
        text: manifests.map((manifest) => printManifest(manifest, stored.get(manifest))).join(''),
        outcomes: releases.map(({ report }) => [report.allowed, report.values()]),
        unplaced: releases.flatMap(findingsOf).filter((finding) => finding.file !== file || !(finding.line > 0)),
      }
    }
    let releases = 0
    for (const name of readdirSync(folder)) {
      const first = await pass(join(folder, name))
      write('rendered.yaml', first.text)
      t.strictSame(await pass(join(root, 'rendered.yaml')), { ...first, errors: [], unplaced: [] }, name)
      t.same(
        [first.errors, first.unplaced, namesIn(first.text)],
        [[], [], namesIn(readFileSync(join(folder, name), 'utf8'))],
        name,
      )
      const lacking = first.outcomes.filter(([allowed, values]) => allowed && values.podLabels?.platform !== 'yes')
      t.same(lacking, [], `${name}: what is admitted has the enforced value`)
      releases += first.outcomes.length
    }
    const checked = await json(`check -p p.yaml ${folder}`)
    t.ok(
      checked.status < 2 && checked.releases.length > releases / 2,
      `the folder at once has ${checked.releases.length} releases`,
    )
    t.equal((await run(`render -p p.yaml ${folder}`)).status, checked.status)
  })
}
