// Fuzzes `check` on a repository: Flux Kustomizations, generators and a fleet.yaml. No damage spells a remote address.
import assert from 'node:assert/strict'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseAllDocuments, stringify } from 'yaml'
import { reviewPaths } from '../src/check/review-paths.ts'
import type { Value } from '../src/values/value.ts'
import { fluxTree, SOURCE_URL } from '../test/generate/flux-tree.ts'
import type { Random } from '../test/generate/random.ts'
import { writerUnder } from '../test/support/files.ts'
import { damagedValue } from './fuzz-damage.ts'

type Files = Record<string, string>

const SECRET = 'hunter2hunter2'
const PIECES = [
  '{{',
  '}}',
  '<<',
  '>>',
  '${',
  '}',
  ' | quote',
  '.',
  '../',
  '*',
  '**',
  '[',
  '"',
  ': ',
  '\n',
  '- ',
  '\0',
  '\\',
  '&a ',
  '*a',
]

const POLICY = `apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: p}
spec: {enforce: {a: enforced}, lock: [b, password, "deep.*"]}
`

const GENERATORS: Files = {
  'cluster/applications.yaml': `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set, namespace: argocd}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list: {elements: [{env: dev, size: one}], elementsYaml: "- {env: test, size: two}"}
      selector: {matchExpressions: [{key: env, operator: NotIn, values: [old]}]}
    - matrix:
        generators:
          - git: {repoURL: "${SOURCE_URL}", files: [{path: "envs/**/env.yaml"}], values: {from: "{{ .path.basename }}"}}
          - list: {elements: [{size: "{{ .env }}-big"}], template: {metadata: {labels: {a: b}}}}
    - git: {repoURL: "${SOURCE_URL}", directories: [{path: "envs/*"}, {path: "envs/*", exclude: true}]}
  template:
    metadata: {name: "web-{{ .env }}"}
    spec:
      project: default
      destination: {namespace: "{{ .env }}"}
      source:
        repoURL: charts.example.com
        chart: web
        targetRevision: 1.0.0
        helm: {values: "b: {{ .size | quote }}", valuesObject: {a: "{{ .size }}"}, parameters: [{name: deep.x, value: "{{ .env }}"}]}
  templatePatch: "spec: {source: {helm: {releaseName: '{{ .env }}'}}}"
`,
  'envs/prod/env.yaml': 'env: prod\n',
  'cluster/resources.yaml': `apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: set, namespace: default}
spec:
  commonMetadata: {labels: {team: a}}
  inputs: [{tenant: red, size: 1}, {tenant: blue, size: {x: 2}}]
  resources:
    - apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: web, namespace: << inputs.tenant >>}
      spec: {chart: {spec: {chart: web}}, values: {b: << inputs.size >>}, valuesFrom: [{kind: Secret, name: login}]}
  resourcesTemplate: |
    apiVersion: v1
    kind: Secret
    metadata: {name: login, namespace: << inputs.tenant | quote >>}
    stringData: {values.yaml: "password: ${SECRET}"}
`,
}

const FLEET: Files = {
  'cluster/web/fleet.yaml': `name: web
defaultNamespace: web
labels: {team: a}
helm:
  chart: ./chart
  releaseName: web
  values: {a: 1, b: "\${ .ClusterLabels.env }"}
  valuesFiles: [more.yaml]
  valuesFrom: [{secretKeyRef: {name: login, namespace: web, key: values.yaml}}]
kustomize: {dir: post}
targetCustomizations:
  - {name: prod, clusterSelector: {matchLabels: {env: prod}}, helm: {values: {deep: {x: 1}}, valuesFiles: [more.yaml]}}
  - {clusterName: edge, namespace: edge, helm: {chart: other, version: 1.x}, yaml: {overlays: [edge]}}
  - {clusterGroup: old, doNotDeploy: true}
`,
  'cluster/web/more.yaml': 'deep: {y: [1]}\n',
  'cluster/web/chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
}

function fluxFiles(random: Random): Files {
  const { files } = fluxTree(random)
  const secret = `apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\nstringData: {password: ${SECRET}}\n`
  return { ...files, 'apps/k0/web.yaml': `${files['apps/k0/web.yaml'] ?? ''}---\n${secret}` }
}

function damagedFile(random: Random, path: string, text: string): string {
  if (path.endsWith('.sourceignore') || random.oneIn(5)) return random.damage(text, PIECES)
  const documents = parseAllDocuments(text).map((document) => document.toJS() as Value)
  return documents.map((value) => stringify(damagedValue(random, value, PIECES, 20))).join('---\n')
}

export function trees(random: Random): { input: Value; check: () => Promise<void> } {
  // Only Flux trees start kustomize, and each takes as long as many of the others.
  const whole = random.oneIn(4) ? fluxFiles(random) : random.pick([GENERATORS, FLEET])
  const files = { ...whole }
  for (const [path, text] of random.some(1, 3, () => random.pick(Object.entries(whole))))
    files[path] = damagedFile(random, path, text)
  const check = async (): Promise<void> => {
    const root = realpathSync(mkdtempSync(join(tmpdir(), 'valuesguard-fuzz-')))
    try {
      const write = writerUnder(root)
      for (const [path, text] of Object.entries({ ...files, '.git/HEAD': '', 'policy.yaml': POLICY })) write(path, text)
      const options = { policies: [join(root, 'policy.yaml')], repo: [`${SOURCE_URL}=${root}`] }
      const { releases, diagnostics } = await reviewPaths([join(root, 'cluster')], options)
      assert.ok(releases.length + diagnostics.all.length > 0, 'it passed in silence')
      assert.ok(!JSON.stringify(diagnostics.all).includes(SECRET), JSON.stringify(diagnostics.all))
      assert.deepEqual(Object.keys(Object.prototype), [])
    } finally {
      rmSync(root, { recursive: true, force: true })
    }
  }
  return { input: Object.fromEntries(Object.entries(files).filter(([path, text]) => whole[path] !== text)), check }
}
