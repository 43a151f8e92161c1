// `valuesguard history`: each release's revisions, from Helm's Secrets and its controller's status.
import type { Claim, ControllerName, Revision, Trail } from '../adapters/status.ts'
import { changesBetween, type PathChange } from '../values/changes.ts'
import type { ValueMap } from '../values/value.ts'
import { cadenceOf, type Cadence } from './cadence.ts'
import { identityOf, type Identity } from './identity.ts'
import { adaptersIn, findInstallations } from '../cluster/installed.ts'
import { inParallel, Reader } from '../cluster/reader.ts'
import { inSession, type Inventory, type InventoryOptions, type Session } from './session.ts'
import { open, type Stored } from './storage.ts'
import { survey, type Found } from './survey.ts'

export interface RevisionRow {
  revision: number
  time: string | null
  status: string
  chart: string | null
  version: string | null
  appVersion: string | null
  description: string | null
  source: ControllerName
  valuesChanged: boolean | null
  changes: PathChange[] | null
  omittedChanges: number
}

/** How far back a source reaches. */
export interface Reach {
  source: ControllerName
  revisions: number
  oldestRevision: number
  since: string | null
  complete: boolean
}

/** An entry of `-o json`. */
export interface History extends Identity {
  chart: string | null
  sources: Reach[]
  cadence: Cadence
  revisions: RevisionRow[]
}

export function readHistory(name: string | undefined, options: InventoryOptions): Promise<Inventory<History>> {
  const isWanted = (claim: Claim): boolean => name === undefined || claim.name === name || claim.owner?.name === name
  return inSession(options, async (session) => {
    // A reader of its own, since a history misses nothing by what is refused there.
    const adapters = adaptersIn(await findInstallations(new Reader(session.reader.client)))
    const found = await survey(session, adapters, (object, claim, controller) =>
      isWanted(claim) ? controller.trail?.(object, claim) : undefined,
    )
    return inParallel(found.filter(isWanted), (release) => historyOf(release, session))
  })
}

async function historyOf(release: Found<Trail | undefined>, session: Session): Promise<History> {
  const trails = [await helmTrail(release.stored, session), ...release.details].filter((trail) => trail !== undefined)
  const byNumber = new Map<number, Revision>()
  for (const revision of trails.flatMap((trail) => trail.revisions)) {
    // Helm's record says most, unless it could not be read.
    const known = byNumber.get(revision.revision)
    if (known?.version === undefined) byNumber.set(revision.revision, revision)
    else known.valuesChanged ??= revision.valuesChanged
  }
  const revisions = [...byNumber.values()].sort((a, b) => a.revision - b.revision).map(rowOf)
  const sources = trails.flatMap(reachOf)
  return {
    ...identityOf(release),
    chart: revisions.findLast(({ chart }) => chart !== null)?.chart ?? release.chart ?? null,
    sources,
    cadence: cadenceOf(
      revisions,
      sources.some(({ complete }) => complete),
    ),
    revisions,
  }
}

/** Holds the values of two revisions at a time. */
async function helmTrail(stored: readonly Stored[], session: Session): Promise<Trail> {
  const complete = stored[0]?.revision === 1
  const revisions: Revision[] = []
  let before: ValueMap | undefined
  for (const one of stored) {
    const { revision, values } = await open(one, session)
    if (one.revision === 1) before = {}
    revisions.push({ ...revision, changes: before && values && changesBetween(before, values) })
    before = values ?? (one.revision === 1 ? undefined : before)
  }
  return { source: 'helm', revisions, complete }
}

function reachOf({ source, revisions, complete }: Trail): Reach[] {
  const [oldest] = revisions
  if (!oldest) return []
  return [
    { source, revisions: revisions.length, oldestRevision: oldest.revision, since: oldest.time ?? null, complete },
  ]
}

function rowOf({ revision, status, source, changes, ...known }: Revision): RevisionRow {
  return {
    revision,
    time: known.time ?? null,
    status,
    chart: known.chart ?? null,
    version: known.version ?? null,
    appVersion: known.appVersion ?? null,
    description: known.description ?? null,
    source,
    valuesChanged: changes ? changes.paths.length > 0 : (known.valuesChanged ?? null),
    changes: changes?.paths ?? null,
    omittedChanges: changes?.omitted ?? 0,
  }
}
