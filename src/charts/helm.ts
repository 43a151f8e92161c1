import { execFile } from 'node:child_process'
import { devNull } from 'node:os'

const TIMEOUT_SECONDS = 120
const MAX_OUTPUT_MIB = 256

/** Helm is missing or cannot be run, or the chart is no chart. Unlike a RenderError, other values would not help. */
export class HelmError extends Error {}

/** Helm refuses to render the chart with these values. The message is Helm's. */
export class RenderError extends Error {}

/** What a chart may assume about the cluster. */
export interface Capabilities {
  kubeVersion?: string
  apiVersions?: readonly string[]
}

export interface TemplateOptions extends Capabilities {
  releaseName?: string
  namespace?: string
  schema?: boolean
}

/** Runs `helm template` on a folder. The values go through a pipe, since they may hold a Secret's. */
export function helmTemplate(folder: string, valuesJson: string, options: TemplateOptions): Promise<string> {
  const args = [
    'template',
    '--values=-',
    `--namespace=${options.namespace ?? 'default'}`,
    ...(options.kubeVersion === undefined ? [] : [`--kube-version=${options.kubeVersion}`]),
    ...(options.apiVersions ?? []).map((version) => `--api-versions=${version}`),
    ...(options.schema ? [] : ['--skip-schema-validation']),
    ...['--', options.releaseName ?? 'release', folder],
  ]
  const settings = {
    env: { ...process.env, KUBECONFIG: devNull, HELM_DEBUG: 'false' },
    timeout: TIMEOUT_SECONDS * 1000,
    maxBuffer: MAX_OUTPUT_MIB * 2 ** 20,
  }
  return new Promise((resolve, reject) => {
    const child = execFile('helm', args, settings, (error, stdout, stderr) => {
      if (!error) resolve(stdout)
      else if (error.code === 'ENOENT') reject(new HelmError('rendering a chart needs helm 3.16 or later on the PATH'))
      else if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
        reject(new HelmError(`helm printed more than ${MAX_OUTPUT_MIB} MiB`))
      else if (error.killed) reject(new HelmError(`helm took more than ${TIMEOUT_SECONDS} seconds`))
      else if (typeof error.code !== 'number')
        reject(new HelmError(`helm could not be run (${error.code ?? error.signal ?? ''})`))
      else if (stderr.includes('unknown flag')) reject(new HelmError('rendering a chart needs helm 3.16 or later'))
      else reject(new RenderError(reasonIn(stderr).replaceAll(folder, '.')))
    })
    child.stdin?.on('error', () => undefined).end(valuesJson)
  })
}

function reasonIn(stderr: string): string {
  const reason = /^Error: ([^]*)/m.exec(stderr)?.[1] ?? stderr
  return reason.replace(/^Use --debug flag.*$/m, '').trim()
}
