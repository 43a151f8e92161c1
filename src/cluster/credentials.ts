// What a request needs to trust the API server, and to be trusted by it.
import { readFileSync } from 'node:fs'
import type { OutgoingHttpHeaders } from 'node:http'
import type { RequestOptions } from 'node:https'
import { textAt, textsAt } from '../values/fields.ts'
import type { Path } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import { ExecPlugin } from './exec-plugin.ts'
import { pemOf, type KubeContext } from './kubeconfig.ts'

type Authentication = Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'> & {
  headers: OutgoingHttpHeaders
}

/** Files are read again this often, since tokens and certificates are rotated in place. */
const REREAD_MS = 60_000

export class Credentials {
  readonly #context: KubeContext
  readonly #plugin: ExecPlugin | undefined
  #provider: Promise<(options: RequestOptions) => Promise<void>> | undefined
  #read: { at: number; authentication: Authentication } | undefined

  constructor(context: KubeContext) {
    this.#context = context
    this.#plugin = isMap(context.user.exec) ? new ExecPlugin(context) : undefined
  }

  async current(): Promise<Authentication> {
    const { user } = this.#context
    if (!this.#read || performance.now() - this.#read.at > REREAD_MS) {
      this.#read = { at: performance.now(), authentication: authenticationOf(this.#context) }
    }
    const result = { ...this.#read.authentication, headers: { ...this.#read.authentication.headers } }
    if (result.headers.authorization !== undefined || result.cert) return result
    const { token, cert, key } = (await this.#plugin?.credential()) ?? {}
    if (token !== undefined) result.headers.authorization = `Bearer ${token}`
    if (isMap(user['auth-provider'])) await (await (this.#provider ??= authProviderOf(user['auth-provider'])))(result)
    return { ...result, cert, key }
  }

  /** After the API server refused them. */
  forget(): void {
    this.#read = undefined
    this.#plugin?.forget()
  }
}

function authenticationOf({ cluster, user }: KubeContext): Authentication {
  const tokenFile = textAt(user, 'tokenFile') ?? textAt(user, 'token-file')
  const token = tokenFile === undefined ? textAt(user, 'token') : readFileSync(tokenFile, 'utf8').trim()
  const [username, password = ''] = [textAt(user, 'username'), textAt(user, 'password')]
  const basic = username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`
  const authorization = token === undefined ? basic : `Bearer ${token}`
  return {
    ca: pemOf(cluster, 'certificate-authority'),
    cert: pemOf(user, 'client-certificate'),
    key: pemOf(user, 'client-key'),
    servername: textAt(cluster, 'tls-server-name'),
    rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
    headers: authorization ? { authorization } : {},
  }
}

/** The headers that ask to act as another user. */
export function impersonationOf({ user }: KubeContext): OutgoingHttpHeaders {
  const texts = (...path: Path): string[] => textsAt(user, ...path)
  const extra = Object.keys(isMap(user['as-user-extra']) ? user['as-user-extra'] : {})
  const headers: [string, string | string[] | undefined][] = [
    ['impersonate-user', textAt(user, 'as')],
    ['impersonate-uid', textAt(user, 'as-uid')],
    ['impersonate-group', texts('as-groups')],
    ...extra.map((key): [string, string[]] => [
      `impersonate-extra-${encodeURIComponent(key)}`,
      texts('as-user-extra', key),
    ]),
  ]
  return Object.fromEntries(headers.filter(([, value]) => value?.length))
}

/** Kubernetes has retired these logins, such as `oidc`. They are all that we take from its very large client library. */
async function authProviderOf(authProvider: ValueMap): Promise<(options: RequestOptions) => Promise<void>> {
  const user = { name: 'user', authProvider }
  const login = [
    new (await import('@kubernetes/client-node/dist/azure_auth.js')).AzureAuth(),
    new (await import('@kubernetes/client-node/dist/gcp_auth.js')).GoogleCloudPlatformAuth(),
    new (await import('@kubernetes/client-node/dist/exec_auth.js')).ExecAuth(),
    new (await import('@kubernetes/client-node/dist/file_auth.js')).FileAuth(),
    new (await import('@kubernetes/client-node/dist/oidc_auth.js')).OpenIDConnectAuth(),
  ].find((one) => one.isAuthProvider(user))
  return async ({ headers }) => login?.applyAuthentication(user, { headers })
}
