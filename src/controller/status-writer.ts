import { messageOf } from '../base/errors.ts'
import { hasStatus } from '../cluster/api-error.ts'
import type { Installation } from '../cluster/installation.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { trimmed } from '../kube/trim.ts'
import { KINDS } from '../policy/kinds.ts'
import type { StoredResource } from '../policy/policy-store.ts'
import { getAt } from '../values/tree.ts'
import { isEqual } from '../values/value.ts'
import type { Announcer } from './announcer.ts'
import { UNKNOWN_PATHS, unknownPathsIn, type Statuses } from './status.ts'

export class StatusWriter {
  readonly #scope: Installation
  readonly #announcer: Announcer
  /** What we made of an object, until the watch has caught up and dropped that version. */
  readonly #written = new WeakMap<KubeObject, KubeObject>()

  constructor(scope: Installation, announcer: Announcer) {
    this.#scope = scope
    this.#announcer = announcer
  }

  /** Writes the statuses that differ, for as long as `mayWrite` holds. False when some are left to write. */
  async write(all: Iterable<StoredResource>, statuses: Statuses, mayWrite: () => boolean): Promise<boolean> {
    const { client, log } = this.#scope
    // All are worked out before the first write, while the objects and the counts still belong together.
    const updates = Array.from(all, (stored) => {
      const object = this.#written.get(stored.object) ?? stored.object
      return { watched: stored.object, object, status: statuses.of({ ...stored, object }) }
    }).filter(({ object, status }) =>
      Object.entries(status).some(([field, value]) => !isEqual(getAt(object, ['status', field]) ?? null, value)),
    )
    let complete = true
    for (const { watched, object, status } of updates) {
      const ref = refOf(object)
      const resource = KINDS.find(({ kind }) => kind === ref.kind)
      if (!resource || !mayWrite()) return false
      const patch = { metadata: { resourceVersion: object.metadata.resourceVersion ?? '' }, status }
      try {
        const stored = await client.patch(resource, ref.namespace, ref.name, patch, { subresource: 'status' })
        this.#written.set(watched, trimmed(stored))
        const message = unknownPathsIn(status)
        if (message !== undefined && message !== unknownPathsIn(object.status)) {
          await this.#announcer.announce(object, { reason: UNKNOWN_PATHS, message })
        }
      } catch (error) {
        if (hasStatus(error, 404)) continue
        if (!hasStatus(error, 409)) log.warn({ ...ref, reason: messageOf(error) }, 'cannot write a status')
        complete = false
      }
    }
    return complete
  }
}
