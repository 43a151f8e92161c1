import { join } from 'node:path'
import { learnChart } from '../../src/charts/learn/learn-chart.ts'
import { mirrored } from '../../src/charts/learn/verify.ts'
import { LocalChart } from '../../src/charts/local-chart.ts'
import { pulledByRender } from '../../src/images/copy-list.ts'
import { tree } from '../cli/tree.ts'
import { chart } from './charts.ts'

export const pod = (...images) =>
  `kind: Pod\nspec:\n  containers:\n${images.map((image, i) => `    - {name: c${i}, image: "${image}"}\n`).join('')}`

export function open(t, values, templates, files = {}) {
  const local = new LocalChart(join(tree(t, { ...chart('web', values, templates), ...files }).root, 'charts/web'))
  t.teardown(() => local.close())
  const pulled = async (profile, given = {}) => {
    const { manifests } = await local.render(mirrored(given, profile), {})
    return pulledByRender(manifests, []).map(({ image }) => image.replace('mirror.invalid/', 'moved '))
  }
  return { local, pulled, learn: (seeds, known) => learnChart(local, { seeds, known }) }
}
