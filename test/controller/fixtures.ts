import { readFileSync } from 'node:fs'
import { packagePath } from '../../src/io/package-root.ts'

export const helmChart = (name, spec = {}, namespace = 'default') => ({
  apiVersion: 'helm.cattle.io/v1',
  kind: 'HelmChart',
  metadata: { name, namespace },
  spec: { chart: name, repo: 'https://charts.example.com', ...spec },
})

export const page = (name = 'controller.md') => readFileSync(packagePath('docs', name), 'utf8')

export const blocksOfPage = (name) => Array.from(page(name).matchAll(/^```\w*\n([^]*?)^```/gm), ([, block]) => block)
