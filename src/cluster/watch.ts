// Follows one kind for as long as the process runs, and keeps no object.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../base/errors.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { refTo, type ObjectRef } from '../kube/reference.ts'
import { resourceName, type Resource } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import { hasStatus, KindNotServedError } from './api-error.ts'
import type { ListOptions } from './client.ts'
import type { Installation } from './installation.ts'

/** `absent`: the kind is not installed, so it has no objects. `stale`: we may have missed changes. */
export type WatchState = 'starting' | 'current' | 'absent' | 'forbidden' | 'stale'

export interface WatchOptions extends Omit<ListOptions, 'signal'>, Pick<Installation, 'client' | 'log'> {
  resource: Resource
  /** Once for each version of an object, however often the kind is listed again. */
  onObject: (object: KubeObject) => void
  onDelete: (ref: ObjectRef) => void
  onState?: (state: WatchState) => void
  /** How long one watch request lasts. A connection that outlives it by a quarter is taken for dead. */
  seconds?: number
  /** True when the right may be withheld on purpose. Each refusal is a line in the audit log, so we then ask rarely. */
  optional?: boolean
}

const WATCH_SECONDS = 40
const FIRST_PAUSE_MS = 100
const LONGEST_PAUSE_MS = 5000
const LONGEST_WITHHELD_PAUSE_MS = 60_000

export function longestPauseMs(state: WatchState, optional = false): number {
  return optional && state === 'forbidden' ? LONGEST_WITHHELD_PAUSE_MS : LONGEST_PAUSE_MS
}

/** Starts at once, and runs until `stop`. */
export class Watch {
  readonly #options: WatchOptions
  /** The resourceVersion of each object, by `namespace/name`. */
  readonly #seen = new Map<string, string | undefined>()
  #state: WatchState = 'starting'
  #stopped = false
  #pauseMs = FIRST_PAUSE_MS
  #request = new AbortController()
  #pause = new AbortController()

  constructor(options: WatchOptions) {
    this.#options = options
    void this.#run()
  }

  get state(): WatchState {
    return this.#state
  }

  /** True while the handlers have been told all that there is to know. */
  get current(): boolean {
    return this.#state === 'current' || this.#state === 'absent'
  }

  /** Cuts short the pause after a failure, for a caller who has seen that the API server is back. */
  retryNow(): void {
    this.#pause.abort()
  }

  stop(): void {
    this.#stopped = true
    this.#request.abort()
    this.#pause.abort()
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      try {
        let resourceVersion = await this.#list()
        this.#enter('current')
        for (;;) resourceVersion = await this.#follow(resourceVersion)
      } catch (error) {
        await this.#recover(error)
      }
    }
  }

  async #list(): Promise<string> {
    const gone = new Set(this.#seen.keys())
    let resourceVersion = ''
    await this.#withDeadline(async (signal, extend) => {
      for await (const page of this.#options.client.pages(this.#options.resource, { ...this.#options, signal })) {
        extend()
        resourceVersion = page.resourceVersion
        for (const object of page.items) gone.delete(this.#put(object))
      }
    })
    for (const key of gone) this.#remove(key)
    return resourceVersion
  }

  async #follow(from: string): Promise<string> {
    const { client, resource, seconds = WATCH_SECONDS } = this.#options
    const started = performance.now()
    let resourceVersion = from
    await this.#withDeadline(async (signal) => {
      for await (const event of client.watch(resource, { ...this.#options, resourceVersion, seconds, signal })) {
        resourceVersion = textAt(event.object, 'metadata', 'resourceVersion') ?? resourceVersion
        if (event.type === 'DELETED') this.#remove(keyOf(event.object))
        else if (event.type !== 'BOOKMARK') this.#put(event.object)
      }
    })
    // A server that ends each watch at once must not be asked in a tight loop.
    if (performance.now() - started < 500) throw new Error('the API server ended the watch at once')
    this.#pauseMs = FIRST_PAUSE_MS
    return resourceVersion
  }

  async #withDeadline(work: (signal: AbortSignal, extend: () => void) => Promise<void>): Promise<void> {
    const request = (this.#request = new AbortController())
    if (this.#stopped) request.abort()
    const abort = (): void => {
      request.abort()
    }
    const timer = setTimeout(abort, (this.#options.seconds ?? WATCH_SECONDS) * 1250)
    try {
      await work(request.signal, () => timer.refresh())
    } finally {
      clearTimeout(timer)
    }
  }

  async #recover(error: unknown): Promise<void> {
    if (this.#stopped) return
    if (error instanceof KindNotServedError) {
      for (const key of this.#seen.keys()) this.#remove(key)
      this.#enter('absent')
    } else {
      // What we know is kept: an API server that is starting answers 403 until it has read its roles.
      this.#enter(hasStatus(error, 403) ? 'forbidden' : 'stale', messageOf(error))
    }
    const fullPauseMs = Math.min(this.#pauseMs, longestPauseMs(this.#state, this.#options.optional))
    const pauseMs = fullPauseMs * (0.5 + Math.random() / 2)
    this.#pauseMs = fullPauseMs * 2
    this.#pause = new AbortController()
    await sleep(pauseMs, undefined, { signal: this.#pause.signal }).catch(() => undefined)
  }

  #put(object: KubeObject): string {
    const key = keyOf(object)
    const version = textAt(object, 'metadata', 'resourceVersion')
    if (this.#seen.get(key) !== version) {
      this.#seen.set(key, version)
      this.#tell(key, () => {
        this.#options.onObject(object)
      })
    }
    return key
  }

  #remove(key: string): void {
    const [namespace = '', name = ''] = key.split('/')
    this.#seen.delete(key)
    this.#tell(key, () => {
      this.#options.onDelete(refTo(this.#options.resource, namespace, name))
    })
  }

  /** One object that its handler cannot take must not stop the rest. */
  #tell(object: string, handler: () => void): void {
    try {
      handler()
    } catch (error) {
      this.#options.log.error({ err: error, resource: resourceName(this.#options.resource), object }, 'object skipped')
    }
  }

  #enter(state: WatchState, reason?: string): void {
    if (state === this.#state) return
    const { log, resource, namespace, onState } = this.#options
    const about = { resource: resourceName(resource), namespace, reason }
    if (state === 'current') log[this.#state === 'starting' ? 'debug' : 'info'](about, 'watching')
    else if (state === 'absent') log.info(about, 'kind is not installed; it is picked up when it is')
    else log.warn(about, state === 'forbidden' ? 'not allowed to watch; retrying' : 'watch interrupted; retrying')
    this.#state = state
    onState?.(state)
  }
}

/** One watch of all namespaces, or one for each of the given ones. */
export function watchIn(namespaces: readonly string[] | undefined, options: WatchOptions): Watch[] {
  return (namespaces ?? [undefined]).map((namespace) => new Watch({ ...options, namespace }))
}

function keyOf(object: KubeObject): string {
  const { namespace, name } = refOf(object)
  return `${namespace}/${name}`
}
