// Writes through the API server and the webhook. Each resolves once the webhook's watches have seen it.
import { readFileSync } from 'node:fs'
import { stringify } from 'yaml'
import { planReadmission } from '../../src/controller/plan.ts'
import { preview } from '../../src/engine/index.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { refOf } from '../../src/kube/object.ts'
import { refKey } from '../../src/kube/reference.ts'
import { PolicyStore } from '../../src/policy/policy-store.ts'
import { objectsIn } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { helmRelease, ours, policy, resourceOf, through } from '../webhook/fixtures.ts'
import { chartSource } from './manifests.ts'

/** A policy with this label is stored unchecked, as any is while the webhook is down. */
export const UNCHECKED = { unchecked: 'true' }

/** The shipped webhook configurations, but for that label. */
export function configurations() {
  const objects = objectsIn(readFileSync(packagePath('deploy', 'webhooks.yaml'), 'utf8'))
  const entry = objects.flatMap(({ webhooks }) => webhooks).find(({ name }) => name === 'policies.valuesguard.dev')
  entry.objectSelector = { matchExpressions: [{ key: 'unchecked', operator: 'DoesNotExist' }] }
  return objects.map((object) => stringify(object)).join('---\n')
}

const ONLY_PROBE = [{ names: ['probe'] }]
const PROBE = helmRelease('probe', {
  chartRef: { kind: 'OCIRepository', name: 'probe' },
  values: { image: 'quay.io/acme/probe:1' },
})

/** For each watched kind: an object that carries a number, and how that shows in the values of the probe. */
const STAMPS = {
  ValuesPolicy: {
    write: (n) => policy('probe', { match: ONLY_PROBE, defaults: { policy: n } }),
    shows: (values, n) => values.policy === n,
  },
  RegistryMirror: {
    write: (n) => ours('RegistryMirror', 'probe', { match: ONLY_PROBE, mirrors: [{ from: '*', to: `s${n}.example` }] }),
    shows: (values, n) => values.image.startsWith(`s${n}.`),
  },
  ValuesOverlay: {
    write: (n) => {
      const spec = { release: { kind: 'HelmRelease', name: 'probe' }, values: { overlay: n } }
      return ours('ValuesOverlay', 'probe', spec, { namespace: 'default' })
    },
    shows: (values, n) => values.overlay === n,
  },
  OCIRepository: {
    write: (n) => chartSource('probe', n % 2 ? 'odd' : 'even'),
    shows: (values, n) => Boolean(values.odd) === Boolean(n % 2),
  },
}

/** Gives a function that resolves once the webhook has seen every write so far to objects of one kind. */
export async function watchBarrier(plane) {
  const { apply } = through(plane)
  const counts = {}
  // One watch delivers a kind's changes in order, so once the stamp shows, so has every earlier change.
  async function arrived(kind) {
    if (!STAMPS[kind]) return
    const n = (counts[kind] = (counts[kind] ?? 0) + 1)
    await apply(STAMPS[kind].write(n))
    await eventually(`the webhook has every ${kind}`, async () => {
      const { spec } = await plane.client.create(resourceOf(PROBE), PROBE, { dryRun: true })
      return STAMPS[kind].shows(spec.values, n)
    })
  }
  await apply(policy('odd', { match: [{ charts: ['odd'] }], defaults: { odd: true } }))
  for (const kind of Object.keys(STAMPS)) await arrived(kind)
  return arrived
}

/** The objects that one sequence has stored. Nobody else writes to them, so the server's answers are their state. */
export class Cluster {
  #objects = new Map()
  #store = new PolicyStore({})
  #plane
  #api
  #arrived

  constructor(plane, arrived) {
    this.#plane = plane
    this.#api = through(plane)
    this.#arrived = arrived
  }

  get hasBrokenPolicy() {
    return this.#store.policies.broken.length > 0
  }

  find(object) {
    return this.#objects.get(refKey(refOf(object)))
  }

  async send(mode, object) {
    const { client } = this.#plane
    const stored = this.find(object)
    const metadata = { resourceVersion: stored?.metadata.resourceVersion, ...object.metadata }
    if (mode === 'client-side') await this.#note(object, await this.#kubectlApply(object))
    else if (mode === 'server-side') await this.#note(object, await this.#api.apply(object))
    else if (stored) await this.#note(object, await client.replace(resourceOf(object), { ...object, metadata }))
    else await this.#note(object, await client.create(resourceOf(object), object))
  }

  async patch(object, patch) {
    await this.#note(object, await this.#api.patch(object, patch))
  }

  async remove(object) {
    if (!this.find(object)) return
    await this.#api.remove(object)
    await this.#note(object, undefined)
  }

  async clear() {
    for (const object of [...this.#objects.values()]) await this.remove(object)
  }

  /** The controller's plan, carried out as the controller does. Resolves with the number of objects written. */
  async readmit(principal) {
    const { changes, obstacle } = planReadmission(this.find(principal), this.#context([]), 'valuesguard')
    if (obstacle) return 0
    for (const { before } of changes) await this.patch(before, {})
    return changes.length
  }

  /** What `render` prints for a release's manifests, and whether a cluster that never saw them would admit them. */
  admitAfresh(manifests) {
    const { objects, releases } = preview(manifests[0], this.#context(manifests))
    return {
      objects: Object.fromEntries(objects.map(({ after }) => [after.kind, after])),
      allowed: releases.every(({ allowed }) => allowed),
    }
  }

  #context(replacements) {
    const get = (ref) => {
      const key = refKey(ref)
      const object = replacements.find((one) => refKey(refOf(one)) === key) ?? this.#objects.get(key)
      return object ? { state: 'found', object } : { state: 'missing' }
    }
    return { policies: this.#store.policies, objects: { get, overlays: this.#store.overlays }, now: Date.now() }
  }

  async #kubectlApply(input) {
    const flags = ['--validate=false', '--openapi-patch=false', '--output=json', '--filename=-']
    const { status, stdout, stderr } = await this.#plane.kubectl(['apply', ...flags], { input })
    if (status !== 0) throw new Error(stderr)
    return JSON.parse(stdout)
  }

  async #note(object, stored) {
    const ref = refOf(object)
    if (stored) this.#objects.set(refKey(ref), stored)
    else this.#objects.delete(refKey(ref))
    if (ref.group === 'valuesguard.dev') this.#store.update(ref, stored)
    await this.#arrived(object.kind)
  }
}
