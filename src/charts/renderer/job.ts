// The program that does one job. It reads a tenant's files, so it may hang or run out of memory as Helm may.
import { messageOf } from '../../base/errors.ts'
import { pulledByRender, unreadableImages } from '../../images/copy-list.ts'
import { RenderError } from '../helm.ts'
import { learnChart } from '../learn/learn-chart.ts'
import { LocalChart } from '../local-chart.ts'
import { shapeOfChart } from '../read-shape.ts'
import type { Answer, Job } from './protocol.ts'
import type { Assignment } from './run-job.ts'

async function resultOf({ body, limits }: Assignment): Promise<unknown> {
  const job = JSON.parse(body) as Job
  const chart = new LocalChart(Buffer.from(job.archive, 'base64'), limits)
  if (job.task === 'images') {
    const { manifests } = await chart.render(job.values, job.options)
    return [...pulledByRender(manifests, []), ...unreadableImages(manifests).map((image) => ({ image }))]
  }
  const { kubeVersion, apiVersions } = job.options
  if (job.task === 'shape') {
    const { name, version } = chart.facts
    return { name, version, shape: await shapeOfChart(chart, { kubeVersion, apiVersions }) }
  }
  const profile = await learnChart(chart, job.options)
  return { profile, shape: await shapeOfChart(chart, { kubeVersion, apiVersions }) }
}

async function answerTo(assignment: Assignment): Promise<Answer> {
  try {
    return { result: await resultOf(assignment) }
  } catch (error) {
    return { error: error instanceof RenderError ? `Helm cannot render it: ${error.message}` : messageOf(error) }
  }
}

// The renderer is gone, so nobody else would end this process group.
process.on('disconnect', () => process.kill(-process.pid, 'SIGKILL'))
process.on('message', (assignment: Assignment) => {
  void answerTo(assignment).then((answer) => process.send?.(JSON.stringify(answer)))
})
