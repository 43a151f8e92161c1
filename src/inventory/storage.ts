// Helm's release Secrets. Their labels say which there are; one is opened only when it is needed.
import type { Revision } from '../adapters/status.ts'
import { maskDescription } from '../charts/mask.ts'
import { decodeReleaseRecord } from '../charts/release-record.ts'
import { namespaceOf, type KubeObject } from '../kube/object.ts'
import { HELM_RELEASE_SECRET, SECRET } from '../kube/resources.ts'
import { textAt, timeAt } from '../values/fields.ts'
import type { Path } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import type { Session } from './session.ts'

const LONGEST_NAME = 253

export const RELEASE_SECRETS = {
  labelSelector: 'owner=helm',
  fieldSelector: `type=${HELM_RELEASE_SECRET}`,
  metadataOnly: true,
}

/** A release Secret, by its metadata. */
export interface Stored {
  namespace: string
  secret: string
  release: string
  revision: number
  status: string
  created?: string
}

export interface Opened {
  revision: Revision
  /** Secret content: for comparing and masking only. Absent when the Secret cannot be read. */
  values?: ValueMap
}

export function storedOf(secret: KubeObject, { diagnostics }: Session): Stored | undefined {
  const label = (name: string): string | undefined => textAt(secret, 'metadata', 'labels', name)
  const [release, version = '', status = 'unknown'] = ['name', 'version', 'status'].map(label)
  const [namespace, created] = [namespaceOf(secret), timeAt(secret, 'metadata', 'creationTimestamp')]
  if (release !== undefined && /^\d{1,15}$/.test(version)) {
    return { namespace, secret: secret.metadata.name, release, revision: Number(version), status, created }
  }
  diagnostics.warn(`Secret ${namespace}/${secret.metadata.name} is left out: it lacks Helm's name and version labels`)
  return undefined
}

export function warnUnreadable({ namespace, secret }: Stored, problem: string, { diagnostics }: Session): void {
  diagnostics.warn(`Secret ${namespace}/${secret} cannot be read as a Helm release: ${problem}`)
}

/** A Secret that cannot be read still stands for a revision, as far as its labels tell. */
export async function open(stored: Stored, session: Session): Promise<Opened> {
  const labelled: Revision = { revision: stored.revision, source: 'helm', status: stored.status, time: stored.created }
  const secret = await session.reader.find(SECRET, stored.namespace, stored.secret)
  if (!secret) return { revision: labelled }
  const decoded = decodeReleaseRecord(secret)
  if (typeof decoded === 'string') {
    warnUnreadable(stored, decoded, session)
    return { revision: labelled }
  }
  const { release, values } = decoded
  const name = (...path: Path): string | undefined => {
    const text = textAt(release, ...path)
    return text !== undefined && text.length <= LONGEST_NAME ? text : undefined
  }
  const description = textAt(release, 'info', 'description')
  const revision: Revision = {
    ...labelled,
    time: timeAt(release, 'info', 'last_deployed') ?? labelled.time,
    status: name('info', 'status') ?? labelled.status,
    chart: name('chart', 'metadata', 'name'),
    version: name('chart', 'metadata', 'version'),
    appVersion: name('chart', 'metadata', 'appVersion'),
    description: description && maskDescription(description, values, stored.release),
  }
  return { revision, values }
}
