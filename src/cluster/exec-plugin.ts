// Runs a kubeconfig's credential plugin as kubectl does:
// https://kubernetes.io/docs/reference/access-authn-authz/authentication/#client-go-credential-plugins
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { isatty } from 'node:tty'
import { messageOf } from '../base/errors.ts'
import { listAt, textAt } from '../values/fields.ts'
import { childOf } from '../values/tree.ts'
import { parseJson } from '../values/value.ts'
import { pemOf, type KubeContext } from './kubeconfig.ts'

interface ExecCredential {
  token?: string
  cert?: string
  key?: string
  /** Milliseconds since the epoch. */
  expires: number
}

export class ExecPlugin {
  readonly #context: KubeContext
  /** Requests that start together share one run. */
  #latest: Promise<ExecCredential> | undefined

  constructor(context: KubeContext) {
    this.#context = context
  }

  /** One with no expiry holds until `forget`. */
  async credential(): Promise<ExecCredential> {
    const earlier = this.#latest
    const known = await earlier?.catch(() => undefined)
    if (known && known.expires > Date.now()) return known
    if (!this.#latest || this.#latest === earlier) this.#latest = run(this.#context)
    return this.#latest
  }

  forget(): void {
    this.#latest = undefined
  }
}

async function run({ server, cluster, user: { exec } }: KubeContext): Promise<ExecCredential> {
  const command = textAt(exec, 'command') ?? ''
  const interactive = textAt(exec, 'interactiveMode') !== 'Never' && isatty(0)
  const extension = listAt(cluster, 'extensions').find(
    (one) => textAt(one, 'name') === 'client.authentication.k8s.io/exec',
  )
  const clusterInfo = (): object => ({
    server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'proxy-url': cluster['proxy-url'],
    'certificate-authority-data': pemOf(cluster, 'certificate-authority')?.toString('base64'),
    config: childOf(extension, 'extension'),
  })
  const spec = { interactive, cluster: childOf(exec, 'provideClusterInfo') === true ? clusterInfo() : undefined }
  const env = { ...process.env }
  for (const one of listAt(exec, 'env')) env[textAt(one, 'name') ?? ''] = textAt(one, 'value') ?? ''
  env.KUBERNETES_EXEC_INFO = JSON.stringify({ apiVersion: textAt(exec, 'apiVersion'), kind: 'ExecCredential', spec })
  const args = listAt(exec, 'args').map((arg) => (typeof arg === 'string' ? arg : JSON.stringify(arg)))
  // Its prompts go to standard error, where the user must see them.
  const child = spawn(command, args, { env, stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'] })
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    const hint = textAt(exec, 'installHint') ?? ''
    throw new Error(`the credential plugin ${command} cannot be run (${messageOf(error)}). ${hint}`.trim())
  })
  if (child.exitCode !== 0) throw new Error(`the credential plugin ${command} failed`)
  const status = childOf(parseJson(output), 'status')
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
    (field) => textAt(status, field),
  )
  if (token === undefined && cert === undefined) throw new Error(`the credential plugin ${command} gave no credential`)
  return { token, cert, key, expires: expiry === undefined ? Infinity : Date.parse(expiry) }
}
