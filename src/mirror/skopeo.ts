// Runs skopeo, which does all the talking to registries.
import { execFile } from 'node:child_process'
import { digestOf } from '../adapters/archive-source.ts'
import { messageOf } from '../base/errors.ts'
import { splitVersion } from '../images/reference.ts'
import { InputError } from '../io/input-error.ts'
import { whileAnswering } from '../io/while-answering.ts'
import { listAt } from '../values/fields.ts'
import { parseJson } from '../values/value.ts'

/** How to reach the registries. Without these, skopeo's own logins and certificates apply. */
export interface RegistryOptions {
  authfile?: string
  certDir?: string
  insecureSkipTlsVerify?: boolean
}

export class SkopeoError extends Error {}

const MAX_OUTPUT = 64 * 2 ** 20
const NOT_FOUND = /(manifest|name) unknown|(artifact|repository) \S+ not found|(StatusCode:|registry) 404/i
/** Only for a question. A copy takes as long as its image needs. */
const ASKING_TIMEOUT = '--command-timeout=2m'
const TIMED_OUT = /(?:handshake|i\/o) timeout|deadline exceeded/
const HEARTBEAT_SECONDS = 30

export class Skopeo {
  readonly #options: RegistryOptions
  readonly #heartbeatSeconds: number

  constructor(options: RegistryOptions, heartbeatSeconds = HEARTBEAT_SECONDS) {
    this.#options = options
    this.#heartbeatSeconds = heartbeatSeconds
  }

  /** The digest of a reference's manifest. Undefined when the registry lacks it. */
  async digest(reference: string): Promise<string | undefined> {
    const manifest = await ifFound(['inspect', '--raw', ...this.#flags(), `docker://${reference}`])
    return manifest && digestOf(manifest)
  }

  /** A registry answers "not found" for a repository whose images all lack a tag. */
  async tags(repository: string): Promise<string[]> {
    const answer = await ifFound(['list-tags', ...this.#flags(), `docker://${repository}`])
    return listAt(answer && parseJson(answer.toString()), 'Tags').filter((tag) => typeof tag === 'string')
  }

  async download(reference: string, folder: string): Promise<void> {
    await this.#copy(reference, 'src-', `docker://${reference}`, `dir:${folder}`)
  }

  async upload(folder: string, reference: string): Promise<void> {
    await this.#copy(reference, 'dest-', `dir:${folder}`, `docker://${reference}`)
  }

  #copy(reference: string, side: string, from: string, to: string): Promise<Buffer> {
    const args = ['copy', '--quiet', '--all', '--preserve-digests', '--retry-times=2', ...this.#flags(side), from, to]
    const answers = (ended: AbortSignal): Promise<boolean> => this.#answers(splitVersion(reference)[0], ended)
    return whileAnswering({ everyMs: this.#heartbeatSeconds * 1000, answers }, (frozen) => run(args, frozen))
  }

  /** Asks for a tag that is not there, so that no pull is counted. A refusal is an answer too. */
  #answers(repository: string, ended: AbortSignal): Promise<boolean> {
    const question = ['inspect', '--raw', ...this.#flags(), `docker://${repository}:valuesguard-heartbeat`]
    return run([`--command-timeout=${this.#heartbeatSeconds}s`, ...question], ended).then(
      () => true,
      (error: unknown) => !TIMED_OUT.test(messageOf(error)),
    )
  }

  #flags(side = ''): string[] {
    const { authfile, certDir, insecureSkipTlsVerify } = this.#options
    return [
      ...(authfile === undefined ? [] : [`--${side}authfile=${authfile}`]),
      ...(certDir === undefined ? [] : [`--${side}cert-dir=${certDir}`]),
      ...(insecureSkipTlsVerify ? [`--${side}tls-verify=false`] : []),
    ]
  }
}

async function ifFound(args: readonly string[]): Promise<Buffer | undefined> {
  try {
    return await run([ASKING_TIMEOUT, ...args])
  } catch (error) {
    if (error instanceof SkopeoError && NOT_FOUND.test(error.message)) return undefined
    throw error
  }
}

function run(args: readonly string[], signal?: AbortSignal): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    execFile('skopeo', args, { encoding: 'buffer', maxBuffer: MAX_OUTPUT, signal }, (error, stdout, stderr) => {
      const said = stderr.toString().trim()
      const reason = /level=fatal msg="(.*)"$/.exec(said)?.[1]?.replaceAll('\\"', '"') ?? said
      if (!error) resolve(stdout)
      else if (signal?.aborted) reject(new SkopeoError('its registry has stopped answering'))
      else if (error.code === 'ENOENT') reject(new InputError('carrying images needs skopeo 1.9 or later on the PATH'))
      else reject(new SkopeoError(reason || `skopeo ended with ${error.signal ?? String(error.code)}`))
    })
  })
}
