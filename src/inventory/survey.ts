// Finds the releases in a cluster: who claims each, and which of Helm's Secrets are its own.
import type { Adapter } from '../adapters/adapter.ts'
import type { Claim, ControllerName, Owner } from '../adapters/status.ts'
import { adaptersOn, type SwitchedOn } from '../adapters/switches.ts'
import { append } from '../base/group-by.ts'
import type { ListOptions } from '../cluster/client.ts'
import { InputError } from '../io/input-error.ts'
import { NO_OBJECTS, type KubeObject } from '../kube/object.ts'
import { resourceName, SECRET, type Resource } from '../kube/resources.ts'
import { inParallel } from '../cluster/reader.ts'
import type { Session } from './session.ts'
import { RELEASE_SECRETS, storedOf, type Stored } from './storage.ts'

export interface Found<Detail> extends Claim {
  /** What `examine` made of its owner, and of an object generated from that. */
  details: Detail[]
  /** Oldest first. */
  stored: Stored[]
  /** False when we could not look for its Secrets. */
  storageRead: boolean
  /** The others that claim the same release. */
  rivals: { controller: ControllerName; owner?: Owner }[]
}

/** Called for each release in scope while its object is at hand. No object is kept. */
export type Examine<Detail> = (object: KubeObject, claim: Claim, adapter: Adapter) => Detail | Promise<Detail>

export async function survey<Detail>(
  session: Session,
  adapters: SwitchedOn,
  examine: Examine<Detail>,
): Promise<Found<Detail>[]> {
  const inScope = ({ namespace, owner, parent }: Claim): boolean =>
    session.namespace === undefined || [namespace, owner?.namespace, parent?.namespace].includes(session.namespace)

  const claimed: Found<Detail>[] = []
  // An owner may be in any namespace, so all are read where that is allowed.
  const reached = await inParallel(adaptersOn(adapters), (adapter) =>
    everywhere(session, adapter.resources[0], {}, async (object) => {
      for (const claim of adapter.claims(object, adapter.releases(object, NO_OBJECTS))) {
        const details = inScope(claim) ? [await examine(object, claim, adapter)] : []
        claimed.push({ ...claim, details, stored: [], storageRead: false, rivals: [] })
      }
    }),
  )
  const owned = withChildrenFolded(claimed)
  const { storage, read } = await readStorage(session, owned.filter(inScope))
  if (read.size === 0 && reached.every((namespace) => namespace === undefined))
    throw new InputError(`you may not read any release: you lack the right to ${session.reader.missingRights ?? ''}`)

  const unowned = new Map(storage)
  for (const release of owned) {
    if (release.storageNamespace === undefined) continue
    const key = `${release.storageNamespace}/${release.name}`
    release.stored = storage.get(key) ?? []
    release.storageRead = read.has('') || read.has(release.storageNamespace)
    unowned.delete(key)
  }
  const all = [...owned, ...[...unowned.values()].map(plainHelm<Detail>)]
  all.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1))
  findRivals(all)
  return all.filter(inScope)
}

/** Resolves to the namespace that could be read: empty for all, undefined for none. */
async function everywhere(
  { reader, home }: Session,
  resource: Resource,
  options: ListOptions,
  visit: (object: KubeObject) => unknown,
): Promise<string | undefined> {
  const outcome = await reader.tryEach(resource, options, visit)
  if (outcome !== 'forbidden') return outcome === 'read' ? '' : undefined
  const atHome = await reader.tryEach(resource, { ...options, namespace: home }, visit)
  reader.refused(resourceName(resource), atHome === 'read' ? `outside namespace ${home}` : `in namespace ${home}`)
  return atHome === 'read' ? home : undefined
}

/** By the namespace of the Secrets and the release's name. */
async function readStorage(
  session: Session,
  claims: readonly Claim[],
): Promise<{ storage: Map<string, Stored[]>; read: Set<string> }> {
  const storage = new Map<string, Stored[]>()
  const visit = (secret: KubeObject): void => {
    const stored = storedOf(secret, session)
    if (stored) append(storage, `${stored.namespace}/${stored.release}`, stored)
  }
  const local = claims.filter(({ cluster }) => cluster === undefined)
  const namespaces = new Set([session.home, ...local.flatMap((one) => [one.namespace, one.storageNamespace ?? ''])])
  const reached =
    session.namespace === undefined
      ? [await everywhere(session, SECRET, RELEASE_SECRETS, visit)]
      : await inParallel([...namespaces].filter(Boolean), async (namespace) =>
          (await session.reader.each(SECRET, { ...RELEASE_SECRETS, namespace }, visit)) === 'read'
            ? namespace
            : undefined,
        )
  for (const revisions of storage.values()) revisions.sort((a, b) => a.revision - b.revision)
  return { storage, read: new Set(reached.filter((namespace) => namespace !== undefined)) }
}

function plainHelm<Detail>(stored: Stored[]): Found<Detail> {
  const { release = '', namespace = '' } = stored[0] ?? {}
  return {
    controller: 'helm',
    name: release,
    namespace,
    storageNamespace: namespace,
    details: [],
    stored,
    storageRead: true,
    rivals: [],
  }
}

/** An object and the one that an operator generated from it are one owner. */
function withChildrenFolded<Detail>(all: Found<Detail>[]): Found<Detail>[] {
  const byOwner = new Map(all.map((one) => [ownerKey(one.owner), one]))
  return all.filter((child) => {
    const parent = child.parent && byOwner.get(ownerKey(child.parent))
    if (parent?.job !== 'unseen') return true
    // Anyone can write the annotation. Once the parent has a status, it names its release.
    if (parent.status && (parent.name !== child.name || parent.namespace !== child.namespace)) return true
    const { name, namespace, storageNamespace, job } = child
    const status = parent.status?.state === 'failed' ? parent.status : (child.status ?? parent.status)
    Object.assign(parent, { name, namespace, storageNamespace, job, status })
    parent.details.push(...child.details)
    return false
  })
}

/** Two owners clash when they install one name in one namespace, or keep their records in the same Secrets. */
function findRivals(all: readonly Found<unknown>[]): void {
  const live = all.filter(({ owner, stored }) => owner ?? stored.at(-1)?.status !== 'uninstalled')
  const keysOf = ({ cluster, namespace, storageNamespace, name }: Claim): string[] => [
    JSON.stringify([cluster, namespace, name]),
    ...(storageNamespace === undefined ? [] : [`${storageNamespace}/${name}`]),
  ]
  const claimants = new Map<string, Claim[]>()
  for (const release of live) for (const key of keysOf(release)) append(claimants, key, release)
  for (const release of live) {
    const sharing = keysOf(release).flatMap((key) => claimants.get(key) ?? [])
    // The releases of one object may share its name.
    const others = new Map(sharing.map(({ controller, owner }) => [ownerKey(owner), { controller, owner }]))
    others.delete(ownerKey(release.owner))
    release.rivals = [...others.values()]
  }
}

function ownerKey(owner: Owner | undefined): string {
  return owner ? `${owner.kind}/${owner.namespace}/${owner.name}` : ''
}

function sortKey({ cluster = '', namespace, name, owner }: Claim): string {
  return [cluster, namespace, name, ownerKey(owner), owner?.part].join('\0')
}
