// Which release a record belongs to. Where it is stored decides that, and never what it says of itself alone.
import type { RecordStorage } from '../../adapters/adapter.ts'
import { plainRelease, standInFor } from '../../adapters/plain-helm.ts'
import type { Identity, Release } from '../../adapters/model.ts'
import { releasesOf, storageOf } from '../../adapters/registry.ts'
import type { KubeObject } from '../../kube/object.ts'
import { govern, governanceOf, unite, type Governance } from '../governance.ts'
import type { Context } from '../model.ts'
import type { HelmRecord, RecordContent, RecordReview } from './model.ts'

export interface RecordSubject {
  release: Release
  governance: Governance
  /** Absent for plain Helm. `otherChart`: the record is not of the chart that the owner names. */
  owner?: { object: KubeObject; storage: RecordStorage; otherChart: boolean }
}

export function contentOf(record: HelmRecord | undefined): RecordContent | undefined {
  return record && !('problem' in record.content) ? record.content : undefined
}

/** Nothing stops two objects from naming one release, and then it answers to both. */
export function subjectsOf(review: RecordReview, context: Context): RecordSubject[] {
  const owned = review.owners.flatMap((object) => asOwnedBy(object, review, context) ?? [])
  return owned.length > 0 ? owned : [asPlainHelm(review.record, context)]
}

function asOwnedBy(object: KubeObject, { record, user }: RecordReview, context: Context): RecordSubject | undefined {
  const storage = storageOf(object, context.objects)
  const content = contentOf(record)
  const isTheirs =
    storage?.kind === record.ref.kind &&
    storage.namespace === record.ref.namespace &&
    storage.name === record.release &&
    (!content || content.namespace === storage.targetNamespace)
  const [release] = isTheirs ? releasesOf(object, context.objects) : []
  if (!storage || !release) return undefined

  const governance = governanceOf(release, context)
  const { identity, chart } = release
  const isControllers = storage.writer !== undefined && storage.writer === user
  if (!content || isControllers || chart.name === undefined || chart.inAdmission || chart.name === content.chart)
    return { release, governance, owner: { object, storage, otherChart: false } }
  const real: Identity = { ...identity, charts: [content.chart], chartVersion: content.version }
  return {
    release: { ...release, vendored: false, bootstrap: false },
    governance: unite([governance, govern([real], context)]),
    owner: { object, storage, otherChart: true },
  }
}

function asPlainHelm(record: HelmRecord, context: Context): RecordSubject {
  const { release: name, ref } = record
  const { chart = name, version, namespace: targetNamespace = ref.namespace } = contentOf(record) ?? {}
  const plain = plainRelease(standInFor({ name, namespace: ref.namespace, chart, version, values: {} }))
  // A target elsewhere brings that namespace's policies in, and takes none away.
  const alias = targetNamespace === ref.namespace ? undefined : { ...plain.identity, targetNamespace }
  const release = { ...plain, alias }
  return { release, governance: governanceOf(release, context) }
}
