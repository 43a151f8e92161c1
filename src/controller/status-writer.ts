import { messageOf } from '../base/errors.ts'
import { hasStatus } from '../cluster/api-error.ts'
import type { Installation } from '../cluster/installation.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { trimmed } from '../kube/trim.ts'
import { KINDS } from '../policy/kinds.ts'
import type { StoredResource } from '../policy/policy-store.ts'
import { getAt } from '../values/tree.ts'
import { isEqual, isMap, type Value, type ValueMap } from '../values/value.ts'
import type { Announcer } from './announcer.ts'
import { progressOf, rolloutNotice } from './rollout/progress.ts'
import type { Survey } from './rollout/situation.ts'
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
  async write(
    all: Iterable<StoredResource>,
    statuses: Statuses,
    survey: Survey,
    mayWrite: () => boolean,
  ): Promise<boolean> {
    const { client, log } = this.#scope
    // All are worked out before the first write, while the objects and the counts still belong together.
    const updates = [...all]
      .flatMap((stored) => {
        const object = this.#written.get(stored.object) ?? stored.object
        const progress = progressOf({ ...stored, object }, survey, Date.now())
        if (!progress) return []
        const status = { ...statuses.of({ ...stored, object }, progress.claims), ...progress.fields }
        return [{ watched: stored.object, object, status }]
      })
      .filter(({ object, status }) =>
        Object.entries(status).some(([field, value]) => !isEqual(getAt(object, ['status', field]) ?? null, value)),
      )
    let complete = true
    for (const { watched, object, status } of updates) {
      const ref = refOf(object)
      const resource = KINDS.find(({ kind }) => kind === ref.kind)
      if (!resource || !mayWrite()) return false
      // With the version, a step of a rollout is never stored on top of a spec or a step that we have not seen.
      const metadata = { resourceVersion: object.metadata.resourceVersion ?? '' }
      const patch = { metadata, status: replacing(object.status, status) }
      try {
        const stored = await client.patch(resource, ref.namespace, ref.name, patch, { subresource: 'status' })
        this.#written.set(watched, trimmed(stored))
        const notice = rolloutNotice(object, stored)
        if (notice) await this.#announcer.announce(object, notice)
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

/** A merge patch that puts each of these fields in place whole. */
function replacing(stored: Value | undefined, fields: ValueMap): ValueMap {
  const entries = Object.entries(fields).map(([field, value]): [string, Value] => {
    const old = getAt(stored, [field])
    if (!isMap(old) || !isMap(value)) return [field, value]
    return [field, { ...Object.fromEntries(Object.keys(old).map((key) => [key, null])), ...value }]
  })
  return Object.fromEntries(entries)
}
