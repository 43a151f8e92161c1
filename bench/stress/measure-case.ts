// A process of its own for one case, so that its heap can be capped. Prints a `Cost` for each size that it is given.
import assert from 'node:assert/strict'
import { mutate, patchBetween, refusalMessage, validate, type Context } from '../../src/engine/index.ts'
import type { KubeObject } from '../../src/kube/object.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { policiesWith, WITHIN, type Case } from './cases.ts'
import { ours } from './objects.ts'

export interface Cost {
  cpuMs: number
  allowed: boolean
}

function contextOf({ policy, stored, overlays }: Case, size: number, { kind, metadata }: KubeObject): Context {
  const parsed = policiesWith(policy).map((object) => parseResource(object))
  assert.ok(parsed.every(({ ok }) => ok))
  const layers = (overlays?.(size) ?? []).map((values, i) => {
    const overlay = ours('ValuesOverlay', `o${i}`, { release: { kind, name: metadata.name }, values })
    const result = parseResource({ ...overlay, metadata: { ...metadata, ...overlay.metadata } })
    assert.ok(result.ok && result.kind === 'ValuesOverlay')
    return result.resource
  })
  const configMaps = new Map<string, KubeObject>()
  const get: Context['objects']['get'] = ({ kind, namespace, name }) => {
    if (!stored || kind !== 'ConfigMap') return { state: 'missing' }
    const object = configMaps.get(name) ?? {
      ...{ apiVersion: 'v1', kind, metadata: { namespace, name } },
      data: { 'values.yaml': stored(size, name) },
    }
    configMaps.set(name, object)
    return { state: 'found', object }
  }
  return { policies: new PolicySet(parsed), objects: { get, overlays: () => layers }, now: 0 }
}

function measure(chosen: Case, size: number): Cost {
  const object = JSON.parse(JSON.stringify(chosen.object(size))) as KubeObject
  const context = contextOf(chosen, size, object)
  const before = process.cpuUsage()
  const mutated = mutate({ object }, context).object
  JSON.stringify(patchBetween(object, mutated))
  const verdict = validate({ object: mutated }, context)
  if (!verdict.allowed) console.error(refusalMessage(verdict).slice(0, 300))
  const { user, system } = process.cpuUsage(before)
  return { cpuMs: (user + system) / 1000, allowed: verdict.allowed }
}

const [name, ...sizes] = process.argv.slice(2)
const chosen = WITHIN.find((candidate) => candidate.name === name)
assert.ok(chosen)
for (const size of sizes) console.log(JSON.stringify(measure(chosen, Number(size))))
