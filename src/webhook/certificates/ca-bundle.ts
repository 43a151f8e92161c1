import { setTimeout as sleep } from 'node:timers/promises'
import type { ClusterClient } from '../../cluster/client.ts'
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, type Resource } from '../../kube/resources.ts'
import { listAt, textAt } from '../../values/fields.ts'

/** Mutating first: a write that is validated but was not mutated loses its defaults. */
export const WEBHOOK_CONFIGURATIONS: readonly Resource[] = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS]

/** API servers learn of a change from a watch of their own. */
const PROPAGATION_MS = 250

/** Makes every entry of the configurations that exist trust `pem`. True if any had to change. */
export async function publishCaBundle(client: ClusterClient, name: string, pem: string): Promise<boolean> {
  const value = Buffer.from(pem).toString('base64')
  let changed = false
  for (const resource of WEBHOOK_CONFIGURATIONS) {
    const configuration = await client.find(resource, '', name)
    const additions = listAt(configuration, 'webhooks').flatMap((entry, i) =>
      textAt(entry, 'clientConfig', 'caBundle') === value
        ? []
        : [{ op: 'add', path: `/webhooks/${i}/clientConfig/caBundle`, value }],
    )
    if (!configuration || additions.length === 0) continue
    // Makes the patch conflict if the entries have changed since we read them.
    const version = {
      op: 'replace',
      path: '/metadata/resourceVersion',
      value: configuration.metadata.resourceVersion ?? '',
    }
    await client.patch(resource, '', name, [version, ...additions], { type: 'json' })
    await sleep(PROPAGATION_MS)
    changed = true
  }
  return changed
}
