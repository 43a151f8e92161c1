// What a change of policies would take out of a stored release.
import { releasesOf } from '../adapters/registry.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { isEqual } from '../values/value.ts'
import { exemptionOf } from './exemption.ts'
import { governanceOf } from './governance.ts'
import type { Context } from './model.ts'
import { readmit } from './mutate.ts'
import { readRecord, type RecordedEdit } from './record.ts'
import { replacing } from './views.ts'

/** Recorded edits by object and place. */
type Edits = Map<string, RecordedEdit>

/**
 * The policies and mirrors, as `Kind/name`, that have a value in a stored release today and would lose it under
 * `policies`. A value that its own author changes is not lost. One that another policy displaces is.
 */
export function withdrawnFrom(object: KubeObject, today: Context, policies: PolicySet): string[] {
  if (isGovernedAlike(object, today, policies) || exemptionOf(refOf(object).namespace, today.objects)) return []
  const { stored, due } = editsUnder(object, { ...today, policies })
  const lost = [...stored].filter(([place, edit]) => !survives(edit, due.get(place)))
  if (lost.length === 0) return []
  // What an earlier change has yet to take out is not this one's doing.
  const kept = editsUnder(object, today).due
  return [...new Set(lost.flatMap(([place, { by }]) => (kept.get(place)?.by === by ? [by] : [])))]
}

function survives(edit: RecordedEdit, next: RecordedEdit | undefined): boolean {
  if (!next) return false
  // A mirror moves an image, and leaves it in the release.
  if (next.by === edit.by || next.by.startsWith('RegistryMirror/')) return true
  return next.hash === edit.hash && isEqual(next.wrote, edit.wrote)
}

function editsUnder(object: KubeObject, context: Context): { stored: Edits; due: Edits } {
  const { steps } = readmit(object, replacing(context, { object, oldObject: object }))
  const editsOf = (members: readonly KubeObject[]): Edits =>
    new Map(
      members.flatMap((member) =>
        (readRecord(member)?.edits ?? []).map((edit) => [JSON.stringify([member.kind, edit.at]), edit] as const),
      ),
    )
  return {
    stored: editsOf(steps.map(({ before }) => before)),
    due: editsOf(steps.map(({ outcome }) => outcome.object)),
  }
}

/** Far cheaper than a mutation, and true of most releases. Two sets share the compiled form of what did not change. */
export function isGovernedAlike(object: KubeObject, today: Context, policies: PolicySet): boolean {
  if (today.policies.broken.length !== policies.broken.length) return false
  return releasesOf(object, today.objects).every((release) => {
    const [before = [], after = []] = [today, { ...today, policies }].map((context): unknown[] => {
      const { bindings, mirrors } = governanceOf(release, context)
      return [...bindings.flatMap(({ policy, excepted }) => [policy, ...excepted]), ...mirrors]
    })
    return before.length === after.length && before.every((part, i) => part === after[i])
  })
}
