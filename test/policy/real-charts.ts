// Renders the library's results with real charts, from the folder in VALUESGUARD_CHARTS.
import { join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { packagePath } from '../../src/io/package-root.ts'
import { runCli } from '../support/cli.ts'
import { run, succeeded } from '../support/process.ts'
import { needs, tool } from '../support/tools.ts'

export const needsCharts = process.env.VALUESGUARD_CHARTS ? needs('helm') : { skip: 'VALUESGUARD_CHARTS is not set' }

export const chartPath = (name) => join(process.env.VALUESGUARD_CHARTS, name)
export const libraryPath = (name) => packagePath('policies/library', `${name}.yaml`)

/** The releases that `check` reports for these objects under a file of policies. */
export async function check(policies, objects, flags = []) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects })
  const { status, stdout, stderr } = await runCli(['check', '-p', policies, '-o', 'json', ...flags, '-'], { input })
  if (status === 2) throw new Error(stderr)
  return JSON.parse(stdout).releases
}

export async function template(chart, values) {
  // app-template's schema refers to a URL.
  const flags = chart.startsWith('app-template') ? ['--skip-schema-validation'] : []
  const args = ['template', 'release', chartPath(chart), '--kube-version', '1.34.0', '--values', '-', ...flags]
  const manifests = succeeded(await run(tool('helm'), args, { input: JSON.stringify(values) }))
  return parseAllDocuments(manifests, { uniqueKeys: false }).flatMap((document) => document.toJS() ?? [])
}

function podsOf(objects) {
  return objects.flatMap(({ spec }) => (spec?.jobTemplate?.spec ?? spec)?.template?.spec ?? [])
}

export function containersOf(objects) {
  return podsOf(objects).flatMap((pod) => [...(pod.initContainers ?? []), ...(pod.containers ?? [])])
}

export function helmRelease(chart, values, name = 'release') {
  const source = { chart, sourceRef: { kind: 'HelmRepository', name: 'charts' } }
  const metadata = { name, namespace: 'shop' }
  return {
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata,
    spec: { chart: { spec: source }, values },
  }
}
