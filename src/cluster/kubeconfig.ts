// Finds and merges kubeconfigs as kubectl does. The Kubernetes client library refuses much that kubectl reads, such as
// two files that name one cluster. Mirrors https://github.com/kubernetes/client-go/blob/master/tools/clientcmd/loader.go
import { existsSync, readFileSync } from 'node:fs'
import { isIPv6 } from 'node:net'
import { homedir } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'
import { messageOf } from '../base/errors.ts'
import { InputError } from '../io/input-error.ts'
import { readText } from '../io/read-file.ts'
import { listAt, textAt } from '../values/fields.ts'
import { readValues } from '../values/read.ts'
import { childOf, withValue } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import { KubeconfigError } from './api-error.ts'

export interface ConnectOptions {
  /** Defaults to `KUBECONFIG`, then `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string
  context?: string
}

/** One context's entries, with the fields that a kubeconfig gives them. Their paths are absolute. */
export interface KubeContext {
  server: string
  cluster: ValueMap
  user: ValueMap
  namespace: string | undefined
  inCluster?: true
}

interface ConfigFile {
  folder: string
  config: ValueMap
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount'
const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile', 'token-file']

/** Throws a KubeconfigError. */
export function loadContext({ kubeconfig, context: chosen }: ConnectOptions, env = process.env): KubeContext {
  const listed = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')]
  const files = (kubeconfig === undefined ? listed.filter((file) => existsSync(file)) : [kubeconfig]).map(readConfig)
  const name = chosen ?? files.map(({ config }) => textAt(config, 'current-context')).find(Boolean)
  if (name === undefined) {
    // A kubeconfig that was named and is missing must not lead to another cluster.
    const pod = kubeconfig === undefined && !env.KUBECONFIG ? podContext(env) : undefined
    if (pod) return pod
    throw new KubeconfigError('No cluster is configured. Pass --kubeconfig and --context, or set KUBECONFIG.')
  }
  const context = entryNamed(files, 'context', name)
  const cluster = entryNamed(files, 'cluster', textAt(context, 'cluster'))
  const address = textAt(cluster, 'server') ?? ''
  const server = address.includes('://') ? address : `https://${address}`
  if (!/^https?:/.test(server) || !URL.canParse(server)) {
    throw new KubeconfigError(`The kubeconfig has no context "${name}" with a server's URL.`)
  }
  const user = entryNamed(files, 'user', textAt(context, 'user'))
  return { server, cluster, user, namespace: textAt(context, 'namespace') }
}

function readConfig(file: string): ConfigFile {
  try {
    const { values, problem } = readValues(readText(file), { cache: false })
    // The parser's message may quote the file, which holds credentials.
    if (problem) throw new InputError('it is not valid YAML', { file, line: problem.line })
    return { folder: dirname(resolve(file)), config: values }
  } catch (error) {
    throw new KubeconfigError(`Cannot read the kubeconfig: ${messageOf(error)}`)
  }
}

/** The first file that has the name wins whole, and its paths start at that file. Empty when none has. */
function entryNamed(files: readonly ConfigFile[], kind: string, name: string | undefined): ValueMap {
  for (const { folder, config } of files) {
    const found = childOf(
      listAt(config, `${kind}s`).findLast((one) => textAt(one, 'name') === name),
      kind,
    )
    if (!isMap(found)) continue
    const command = textAt(found, 'exec', 'command') ?? ''
    const paths = [...FILE_FIELDS.map((field) => [field]), ...(/[/\\]/.test(command) ? [['exec', 'command']] : [])]
    return paths.reduce((entry, path) => {
      const file = textAt(entry, ...path)
      return file === undefined ? entry : withValue(entry, path, resolve(folder, file))
    }, found)
  }
  return {}
}

function podContext({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port,
}: NodeJS.ProcessEnv): KubeContext | undefined {
  const [tokenFile, namespaceFile] = [join(SERVICE_ACCOUNT, 'token'), join(SERVICE_ACCOUNT, 'namespace')]
  if (!host || !port || !existsSync(tokenFile)) return undefined
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    cluster: { 'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt') },
    user: { tokenFile },
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined,
    inCluster: true,
  }
}

/** A certificate or key, which an entry gives as `FIELD-data` or as a file. */
export function pemOf(entry: ValueMap, field: string): Buffer | undefined {
  const [data, file] = [textAt(entry, `${field}-data`), textAt(entry, field)]
  if (data !== undefined) return Buffer.from(data, 'base64')
  return file === undefined ? undefined : readFileSync(file)
}
