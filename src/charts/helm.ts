import { execFile } from 'node:child_process'
import { devNull } from 'node:os'

/** What one run of Helm may use. */
export interface HelmLimits {
  seconds: number
  outputMiB: number
  /** False if Helm must not read a values schema, even one that refers to nothing outside itself. */
  schemas: boolean
  /** True if it may take more memory, to spend less of a short run on collecting garbage. */
  spareMemory?: boolean
}

const DEFAULT_LIMITS: HelmLimits = { seconds: 120, outputMiB: 256, schemas: true, spareMemory: true }
const NO_FOLDER = '/nonexistent'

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
export function helmTemplate(folder: string, valuesJson: string, options: TemplateOptions, limits = DEFAULT_LIMITS): Promise<string> {
  const args = [
    'template',
    '--values=-',
    '--include-crds',
    `--namespace=${options.namespace ?? 'default'}`,
    ...(options.kubeVersion === undefined ? [] : [`--kube-version=${options.kubeVersion}`]),
    ...(options.apiVersions ?? []).map((version) => `--api-versions=${version}`),
    ...(options.schema && limits.schemas ? [] : ['--skip-schema-validation']),
    ...['--', options.releaseName ?? 'release', folder],
  ]
  const settings = {
    env: { ...bareEnvironment(), ...(limits.spareMemory && { GOGC: '400' }) },
    timeout: limits.seconds * 1000,
    maxBuffer: limits.outputMiB * 2 ** 20,
    killSignal: 'SIGKILL',
  } as const
  return new Promise((resolve, reject) => {
    const child = execFile('helm', args, settings, (error, stdout, stderr) => {
      if (!error) resolve(stdout)
      else if (error.code === 'ENOENT') reject(new HelmError('rendering a chart needs helm 3.16 or later on the PATH'))
      else if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
        reject(new HelmError(`helm printed more than ${limits.outputMiB} MiB`))
      else if (error.killed) reject(new HelmError(`helm took more than ${limits.seconds} seconds`))
      else if (error.signal === 'SIGKILL') reject(new HelmError('helm was killed, as it is when memory runs out'))
      else if (/^fatal error: /m.test(stderr)) reject(new HelmError('helm crashed, as it does when memory runs out'))
      else if (typeof error.code !== 'number')
        reject(new HelmError(`helm could not be run (${error.code ?? error.signal ?? ''})`))
      else if (/^Error: unknown flag/m.test(stderr)) reject(new HelmError('rendering a chart needs helm 3.16 or later'))
      else reject(new RenderError(reasonIn(stderr).replaceAll(folder, '.')))
    })
    child.stdin?.on('error', () => undefined).end(valuesJson)
  })
}

/** No cluster, plugins, logins or proxy. Version managers need HOME to find the real binary. */
function bareEnvironment(): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    KUBECONFIG: devNull,
    HELM_NO_PLUGINS: '1',
    HELM_CACHE_HOME: NO_FOLDER,
    HELM_CONFIG_HOME: NO_FOLDER,
    HELM_DATA_HOME: NO_FOLDER,
    DOCKER_CONFIG: NO_FOLDER,
  }
}

function reasonIn(stderr: string): string {
  const reason = /^Error: ([^]*)/m.exec(stderr)?.[1] ?? stderr
  return reason.replace(/^Use --debug flag.*$/m, '').trim()
}
