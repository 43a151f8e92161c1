// What the controller remembers of each subject: names and digests, never an object.
import type { Identity } from '../adapters/model.ts'
import { ReverseIndex } from '../base/reverse-index.ts'
import type { Labels } from '../policy/label-selector.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { namesOf, type Summary } from './assess.ts'
import type { Obstacle } from './plan.ts'

export interface CachedReview extends Summary {
  /** Of the principal object that was reviewed. */
  generation: number
  /** True when a re-admission would change it. */
  outOfDate: boolean
  /** True while its chart has yet to be learnt, which may change it again. */
  learning: boolean
  /** True from a change of policies that concerns it until its next review. */
  stale?: boolean
  obstacle?: Obstacle
  /** Digests of the Events that its present state has had. Absent until this leader has told its team. */
  announced?: readonly string[]
  /** True when it has a report, or would have one if the cluster served reports. */
  reported: boolean
  /** The paths of its policies that its chart lacks. Absent until the chart has been examined. */
  unknownPaths?: readonly { policy: string; message: string }[]
}

export interface PolicyChange {
  /** The objects that changed, as `Kind/name`. */
  names: Set<string>
  /** The charts whose profiles changed. */
  charts: Set<string>
  /** True when withdrawing our old values was stopped or resumed, by a policy that does not compile. */
  withdrawal: boolean
}

export class ReviewCache {
  readonly entries = new Map<string, CachedReview>()
  /** The subjects, by the `refKey` of each object that their last review read. */
  readonly readers = new ReverseIndex<string>()

  /** The subjects that a change matched, or selects now. `labelsOf` is undefined for a namespace that it cannot see. */
  concernedBy(
    change: PolicyChange,
    policies: PolicySet,
    labelsOf: (namespace: string) => Labels | undefined,
    now: number,
  ): string[] {
    const mirrorChanged = [...change.names].some((name) => name.startsWith('RegistryMirror/'))
    // Which releases are told of a broken policy is not remembered.
    const rulesChanged = mirrorChanged || [...change.names].some((name) => name.startsWith('ValuesPolicy/'))
    if (rulesChanged && (change.withdrawal || policies.broken.length > 0)) return [...this.entries.keys()]
    const concerns = ({ identities, matched, changedBy, edited }: CachedReview): boolean => {
      if (change.withdrawal && edited) return true
      if (identities.length === 0) return mirrorChanged
      if ([...matched, ...changedBy].some((name) => change.names.has(name))) return true
      const mirrored = matched.some((name) => name.startsWith('RegistryMirror/'))
      if (mirrored && identities.flat().some(({ charts }) => charts.some((one) => change.charts.has(one)))) return true
      const selected = select(identities, policies, labelsOf, now)
      const before = matched.filter((name) => !name.startsWith('ChartProfile/'))
      return selected?.size !== before.length || before.some((name) => !selected.has(name))
    }
    return [...this.entries].filter(([, entry]) => concerns(entry)).map(([key]) => key)
  }
}

/** Undefined when the answer depends on labels that are not known. */
function select(
  identities: readonly Identity[][],
  set: PolicySet,
  labelsOf: (namespace: string) => Labels | undefined,
  now: number,
): Set<string> | undefined {
  const unknown: string[] = []
  const labels = (namespace: string): Labels => {
    const known = labelsOf(namespace)
    if (!known) unknown.push(namespace)
    return known ?? {}
  }
  const names = identities.flatMap((group) => {
    const { policies, mirrors, exceptions } = set.select(group, labels, now)
    return namesOf({
      policies: policies.map(({ policy }) => policy.name),
      mirrors: mirrors.map(({ name }) => name),
      exceptions: [...exceptions],
    })
  })
  return unknown.length === 0 ? new Set(names) : undefined
}
