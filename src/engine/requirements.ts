import type { Mirror } from '../policy/model.ts'
import { baselineOf, type Baseline } from './baseline.ts'
import { demandsOn } from './demands.ts'
import type { Governance } from './governance.ts'
import type { Settled } from './priority.ts'
import type { Subject } from './subjects.ts'

/** What a set of policies and mirrors wants of one stack. Mutation carries it out; validation checks it. */
export interface Requirements extends Subject, Settled {
  baseline: Baseline
  mirrors: readonly Mirror[]
}

export function requirementsOf(subject: Subject, { bindings, mirrors }: Governance): Requirements {
  const { stack, images } = subject
  const { winners, seconded, ties, outsealed } = demandsOn(
    stack,
    bindings,
    (plain) => baselineOf(subject, plain, mirrors).wouldWrite,
  )
  return { stack, images, winners, seconded, ties, outsealed, mirrors, baseline: baselineOf(subject, winners, mirrors) }
}
