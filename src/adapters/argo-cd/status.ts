// Argo CD runs `helm template`, so its Application's status is the only record.
import { namespaceOf, NO_OBJECTS, type KubeObject } from '../../kube/object.ts'
import { changesBetween } from '../../values/changes.ts'
import { countAt, listAt, textAt, timeAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { ValuesError, type Value, type ValueMap } from '../../values/value.ts'
import { chartAt } from '../chart-name.ts'
import type { Release } from '../model.ts'
import { MAX_SOURCES } from '../sources.ts'
import { ownerOf, type Claim, type Revision, type Status, type Trail } from '../status.ts'
import { argoReleases, LOCAL_CLUSTER } from './releases.ts'
import { repositoryChart, specSources } from './sources.ts'

interface Source {
  source: Value
  /** Its place among the Application's sources. */
  index: number
  part?: string
}

interface Deployment {
  revision: Revision
  source: Value
}

export function argoClaims(app: KubeObject, declared: readonly Release[]): Claim[] {
  return sourcesOf(app).flatMap((one): Claim[] => {
    const { source, index, part } = one
    const release = declared.find((candidate) => candidate.part === part && !candidate.presumed)
    // Only Argo CD can tell that a folder or an artifact holds a chart.
    const type = part ? textAt(app, 'status', 'sourceTypes', index) : textAt(app, 'status', 'sourceType')
    if (!release && type !== 'Helm') return []
    const destination = (key: string): string | undefined => textAt(app, 'spec', 'destination', key)
    const cluster = destination('name') ?? destination('server')?.replace(/\/$/, '')
    return [
      {
        controller: 'argo-cd',
        owner: ownerOf(app, part),
        name: textAt(source, 'helm', 'releaseName') ?? app.metadata.name,
        namespace: textAt(source, 'helm', 'namespace') ?? destination('namespace') ?? namespaceOf(app),
        cluster: cluster === undefined || LOCAL_CLUSTER.includes(cluster) ? undefined : cluster,
        chart: chartOf(source),
        wanted: textAt(source, 'targetRevision'),
        status: statusOf(app),
        latest: deploymentsOf(app, one).at(-1)?.revision,
      },
    ]
  })
}

export function argoTrail(app: KubeObject, { owner }: Claim): Trail {
  const source = sourcesOf(app).find(({ part }) => part === owner?.part)
  const deployments = source ? deploymentsOf(app, source) : []
  const complete = countAt(app, 'status', 'history', 0, 'id') === 0
  let before: ValueMap | undefined = complete ? {} : undefined
  const revisions = deployments.map(({ revision, source }) => {
    const values = inlineValues(app, source)
    const changes = before && values && changesBetween(before, values)
    before = values ?? before
    return { ...revision, changes }
  })
  return { source: 'argo-cd', revisions, complete }
}

function sourcesOf(app: KubeObject): Source[] {
  return specSources(app)
    .slice(0, MAX_SOURCES)
    .map((at) => ({
      source: getAt(app, at) ?? null,
      index: typeof at[2] === 'number' ? at[2] : 0,
      part: at[1] === 'source' ? undefined : formatPath(at),
    }))
}

function chartOf(source: Value | undefined): string | undefined {
  const locations = [repositoryChart(source), textAt(source, 'path'), textAt(source, 'repoURL')]
  return locations.map((location) => chartAt(location ?? '').name).find(Boolean)
}

function statusOf(app: KubeObject): Status | undefined {
  const at = (...path: Path): string | undefined => textAt(app, 'status', ...path)
  const error = listAt(app, 'status', 'conditions').find((condition) => textAt(condition, 'type')?.endsWith('Error'))
  if (error) return { state: 'failed', reason: textAt(error, 'message') }
  const [phase, sync, health] = [at('operationState', 'phase'), at('sync', 'status'), at('health', 'status')]
  const reason = at('operationState', 'message')
  if (phase === 'Running' || phase === 'Terminating') return { state: 'pending', reason }
  if (phase === 'Failed' || phase === 'Error') return { state: 'failed', reason }
  if (health === 'Degraded') return { state: 'degraded', reason: at('health', 'message') }
  if (sync === 'OutOfSync') return { state: 'out-of-sync' }
  if (sync === 'Synced') return { state: health === 'Progressing' ? 'pending' : 'deployed' }
  return sync === undefined ? undefined : { state: 'unknown' }
}

/** The syncs that included this source. Sources get reordered and repositories move, so the chart's name leads. */
function deploymentsOf(app: KubeObject, current: Source): Deployment[] {
  const alone = sourcesOf(app).length === 1
  const releaseName = (source: Value): string | undefined => textAt(source, 'helm', 'releaseName')
  const history = listAt(app, 'status', 'history')
  return history.flatMap((entry, position): Deployment[] => {
    const several = listAt(entry, 'sources')
    const sources = several.length > 0 ? several : [getAt(entry, ['source']) ?? null]
    const all = sources.map((source, index) => ({ source, index }))
    const ofChart = all.filter(({ source }) => chartOf(source) === chartOf(current.source))
    const named = ofChart.filter(({ source }) => releaseName(source) === releaseName(current.source))
    const found =
      named.find(({ index }) => index === current.index) ?? named[0] ?? (alone ? (ofChart[0] ?? all[0]) : undefined)
    if (!found) return []
    const user = textAt(entry, 'initiatedBy', 'username')
    const automated = getAt(entry, ['initiatedBy', 'automated']) === true
    const revision: Revision = {
      revision: countAt(entry, 'id') ?? 0,
      source: 'argo-cd',
      time: timeAt(entry, 'deployedAt'),
      status: position === history.length - 1 ? 'deployed' : 'superseded',
      chart: chartOf(found.source) ?? chartOf(current.source),
      version: several.length > 0 ? textAt(entry, 'revisions', found.index) : textAt(entry, 'revision'),
      description: automated ? 'Automated sync' : user && `Synced by ${user}`,
    }
    return [{ revision, source: found.source }]
  })
}

/** What the source's `values`, `valuesObject` and `parameters` set. Its value files are in Git. */
function inlineValues({ apiVersion, kind, metadata }: KubeObject, source: Value): ValueMap | undefined {
  const [release] = argoReleases({ apiVersion, kind, metadata, spec: { source } }, NO_OBJECTS)
  if (!release) return {}
  const layers = release.layers()
  if (layers.some(({ unread }) => unread?.state === 'invalid')) return undefined
  try {
    return release.compose(layers)
  } catch (error) {
    if (error instanceof ValuesError) return undefined
    throw error
  }
}
