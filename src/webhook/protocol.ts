// AdmissionReview in and out.
import type { Notice } from '../cluster/events.ts'
import { patchBetween, type Finding } from '../engine/index.ts'
import type { KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { textAt } from '../values/fields.ts'
import { isMap, type Value } from '../values/value.ts'
import type { Deadline } from './deadline.ts'
import { parseReviewJson } from './review-json.ts'

const API_VERSION = 'admission.k8s.io/v1'

export type Phase = 'mutate' | 'validate'

/** One call from the API server. */
export interface Call {
  phase: Phase
  body: string
  deadline: Deadline
}

/** A request without its objects. */
export interface Heading {
  uid: string
  ref: ObjectRef
  operation: string
  subResource: string | undefined
  user: string
  /** Not known of a bare envelope. */
  dryRun: boolean | undefined
  /** True when the object has the label of Helm's records. Of a bare envelope: when it may have. */
  ownedByHelm: boolean
}

export interface Request extends Heading {
  /** Absent on a delete. Both objects have their name and namespace filled in. */
  object: KubeObject | undefined
  oldObject: KubeObject | undefined
}

export interface Refusal {
  code: number
  reason: string
  message: string
  details?: { retryAfterSeconds: number }
}

export interface Answer {
  refusal?: Refusal
  /** A JSON Patch in base64. */
  patch?: string
  warnings?: readonly string[]
  /** For metrics and logs, and so without their messages, which may quote values. */
  findings?: readonly Pick<Finding, 'rule' | 'severity' | 'policy' | 'path'>[]
  /** The release objects on which a refusal is to be reported. */
  reportOn?: readonly KubeObject[]
  /** Other Events to write. */
  notices?: readonly { about: KubeObject; notice: Notice }[]
  /** Why no verdict could be reached. */
  failure?: { error: unknown }
}

export const UNTOUCHED: Answer = {}

export class MalformedRequest extends Error {
  readonly statusCode = 400
}

/** Ends a call with no answer. */
export class NoVerdict extends Error {
  readonly statusCode = 503
}

export function denial(message: string): Refusal {
  return { code: 403, reason: 'Forbidden', message }
}

export function parseRequest(body: string): Request {
  const review = parseReviewJson(body)
  if (review === undefined) throw new MalformedRequest('The body is not JSON.')
  if (!isMap(review) || review.apiVersion !== API_VERSION || review.kind !== 'AdmissionReview') {
    throw new MalformedRequest(`The body must be an AdmissionReview of ${API_VERSION}.`)
  }
  const { request } = review
  if (!isMap(request)) throw new MalformedRequest('The review has no request.')
  const operation = required(request, 'operation')
  const kind = required(request, 'kind', 'kind')
  const namespace = textAt(request, 'namespace')
  const object = objectOf(request.object, namespace)
  const oldObject = objectOf(request.oldObject, namespace)
  if ((operation === 'CREATE' || operation === 'UPDATE') && !object) {
    throw new MalformedRequest('request.object must be a Kubernetes object.')
  }
  const subject = object ?? oldObject
  return {
    uid: required(request, 'uid'),
    ref: {
      group: textAt(request, 'kind', 'group') ?? '',
      kind,
      namespace: textAt(subject, 'metadata', 'namespace') ?? '',
      name: textAt(request, 'name') ?? subject?.metadata.name ?? '',
    },
    operation,
    subResource: textAt(request, 'subResource'),
    user: textAt(request, 'userInfo', 'username') ?? '',
    dryRun: request.dryRun === true,
    ownedByHelm: textAt(object, 'metadata', 'labels', 'owner') === 'helm',
    object,
    oldObject,
  }
}

export function headingOf({ uid, ref, operation, subResource, user, dryRun, ownedByHelm }: Request): Heading {
  return { uid, ref, operation, subResource, user, dryRun, ownedByHelm }
}

/** A request with an empty object in place of its own, which the API server sends last. Nothing for another layout. */
export function parseEnvelope(body: string): Request | undefined {
  const end = body.indexOf(',"object":')
  if (end < 0) return undefined
  try {
    const envelope = parseRequest(`${body.slice(0, end)},"object":{"apiVersion":"","kind":""}}}`)
    // Helm keeps its records in core kinds, so no other body is searched.
    const ownedByHelm = envelope.ref.group === '' && body.includes('"owner":"helm"', end)
    return { ...envelope, dryRun: undefined, ownedByHelm }
  } catch {
    return undefined
  }
}

export function encodePatch(before: KubeObject, after: KubeObject): string | undefined {
  const patch = patchBetween(before, after)
  return patch.length > 0 ? Buffer.from(JSON.stringify(patch)).toString('base64') : undefined
}

export function formatResponse(uid: string, { refusal, patch, warnings }: Answer): string {
  let response = `"uid":${JSON.stringify(uid)},"allowed":${String(!refusal)}`
  if (refusal) response += `,"status":${JSON.stringify(refusal)}`
  if (warnings?.length) response += `,"warnings":${JSON.stringify(warnings)}`
  if (patch !== undefined) response += `,"patchType":"JSONPatch","patch":"${patch}"`
  return `{"apiVersion":"${API_VERSION}","kind":"AdmissionReview","response":{${response}}}`
}

function required(request: Value, ...path: string[]): string {
  const text = textAt(request, ...path)
  if (text === undefined) throw new MalformedRequest(`request.${path.join('.')} must be a string.`)
  return text
}

function objectOf(value: Value | undefined, namespace: string | undefined): KubeObject | undefined {
  if (!isMap(value) || typeof value.apiVersion !== 'string' || typeof value.kind !== 'string') return undefined
  const metadata = isMap(value.metadata) ? value.metadata : (value.metadata = {})
  // The API server generates a name only after mutation. Its prefix stands in.
  metadata.name = textAt(metadata, 'name') ?? textAt(metadata, 'generateName') ?? ''
  if (namespace !== undefined) metadata.namespace = textAt(metadata, 'namespace') ?? namespace
  return value as KubeObject
}
