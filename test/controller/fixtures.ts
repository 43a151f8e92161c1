import { readFileSync } from 'node:fs'
import { packagePath } from '../../src/package-root.ts'

export const helmChart = (name, spec = {}, namespace = 'default') => ({
  apiVersion: 'helm.cattle.io/v1',
  kind: 'HelmChart',
  metadata: { name, namespace },
  spec: { chart: name, repo: 'https://charts.example.com', ...spec },
})

export const page = () => readFileSync(packagePath('docs', 'controller.md'), 'utf8')

export const blocksOfPage = () => Array.from(page().matchAll(/^```\w*\n([^]*?)^```/gm), ([, block]) => block)
