// Small repositories in temporary folders, and the objects that go into them.
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { packagePath } from '../../src/io/package-root.ts'
import { runCli } from '../support/cli.ts'
import { writerUnder } from '../support/files.ts'

export function tree(t, files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'valuesguard-')))
  t.teardown(() => rmSync(root, { recursive: true, force: true }))
  const write = writerUnder(root)
  for (const [path, content] of Object.entries(files)) write(path, content)
  const run = (args, options = {}) => runCli(Array.isArray(args) ? args : args.split(' '), { cwd: root, ...options })
  const json = async (args, options = {}) => {
    const result = await run(`${args} -o json`, options)
    return { ...result, releases: result.stdout ? JSON.parse(result.stdout).releases : [] }
  }
  return { root, write, run, json }
}

export const indent = (text, width) => text.replace(/^(?=.)/gm, ' '.repeat(width))

export const ours = (kind, name, spec) =>
  `apiVersion: valuesguard.dev/v1alpha1\nkind: ${kind}\nmetadata: {name: ${name}}\nspec:\n${indent(spec, 2)}\n`

export const policy = (spec, name = 'base') => ours('ValuesPolicy', name, spec)

/** `spec` starts on line 6. */
export const helmRelease = (name, spec = '') =>
  `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ${name}}
spec:
  chart: {spec: {chart: podinfo, sourceRef: {kind: HelmRepository, name: charts}}}
${indent(spec, 2)}
`

/** `values` starts on line 6. */
export const configMap = (name, values) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata:\n  values.yaml: |\n${indent(values, 4)}\n`

export const secret = (name, values) =>
  configMap(name, values).replace('ConfigMap', 'Secret').replace('\ndata:', '\nstringData:')

export const valuesFrom = (name, kind = 'ConfigMap') => `valuesFrom: [{kind: ${kind}, name: ${name}}]`

export const stream = (...documents) => documents.join('---\n')

/** Where the refusals point, as `file:line path`. */
export const denials = (releases) =>
  releases.flatMap(({ findings }) =>
    findings.filter(({ severity }) => severity === 'deny').map(({ file, line, path }) => `${file}:${line} ${path}`),
  )

/** A page's YAML files, each named by its first line, and its commands with what they print. */
export function examplesIn(path) {
  const page = readFileSync(packagePath(path), 'utf8')
  const files = [...page.matchAll(/^```yaml\n(# (\S+)\n[^`]+)```/gm)].map(([, text, name]) => [name, text])
  const commands = [...page.matchAll(/^```console\n\$ valuesguard (.*)\n([^`]*)```/gm)]
  return { files: Object.fromEntries(files), commands: commands.map(([, args, output]) => ({ args, output })) }
}
