// Findings as the engine holds them. They carry the offending value, so they never leave it in this form.
import type { Layer } from '../adapters/model.ts'
import { oneLine, shorten } from '../base/text.ts'
import type { Action } from '../policy/model.ts'
import { formatPath } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import type { Value } from '../values/value.ts'
import type { Finding, Location, RuleName, Severity, SkipReason } from './model.ts'
import { locate, type Stack } from './stack.ts'

export interface Note extends Finding {
  steps?: Path
  /** For the ratchet. It may be a Secret's. */
  value?: Value
  /** For the ratchet too: what else it depends on. Many findings share one list, which is read once. */
  basis?: Value[]
  /** True when the next mutation should mend it. */
  pending?: boolean
  /** True when it may only follow from input that cannot be read. It counts, but is shown only without that finding. */
  consequent?: boolean
  /** True when another layer overrides the offending value, so that the effective one complies. */
  dormant?: boolean
}

/** What a rule reports. */
export interface Observation {
  rule: RuleName
  message: string
  path?: Path
  value?: Value
  basis?: Value[]
  layer?: Layer
  topic?: Finding['topic']
  /** Implies `advisory`. */
  skipped?: SkipReason
  location?: Location
  source?: string
  object?: string | undefined
  pending?: boolean
  consequent?: boolean
  dormant?: boolean
  /** Advice, or a change that we made or would make: never a refusal. */
  advisory?: boolean
}

export type Report = (observation: Observation) => void

export interface Author {
  name: string
  action: Action
}

const SEVERITIES: Record<Action, Severity> = { Deny: 'deny', Warn: 'warn', Audit: 'audit' }

export function noteOf(seen: Observation, prefix: Path, author?: Author, advice?: string): Note {
  const { rule, layer, path, value, pending, consequent, skipped, advisory = skipped !== undefined } = seen
  const severity = SEVERITIES[author?.action ?? 'Warn']
  return {
    rule,
    severity: advisory && severity === 'deny' ? 'warn' : severity,
    policy: author?.name,
    path: path?.length ? formatPath([...prefix, ...path]) : undefined,
    source: seen.source ?? layer?.source,
    object: seen.object,
    message: advice === undefined ? seen.message : `${seen.message} ${advice}`,
    location: seen.location ?? (layer && locate(layer, path)),
    violation: !advisory,
    topic: seen.topic,
    skipped,
    steps: path,
    value,
    basis: seen.basis,
    pending,
    consequent,
    dormant: seen.dormant,
  }
}

export function publish(note: Note): Finding {
  const { rule, severity, policy, path, source, message, location, violation, topic, skipped } = note
  const finding = {
    rule,
    severity,
    policy,
    path,
    source,
    message: oneLine(message),
    location,
    violation,
    topic,
    skipped,
  }
  return note.object === undefined ? finding : { ...finding, object: oneLine(note.object) }
}

export function showPath({ prefix }: Stack, path: Path): string {
  return prefix.length + path.length > 0 ? shorten(formatPath([...prefix, ...path])) : 'The values'
}

/** Only for a policy's own values. A message never quotes a team's, since that may be a Secret's. */
export function showValue(value: Value): string {
  return shorten(JSON.stringify(value))
}

export function isRefusal(note: Pick<Note, 'severity'>): boolean {
  return note.severity === 'deny'
}

export function authorOf({ rule, policy }: Finding): string | undefined {
  return policy && `${rule === 'mirror' || rule === 'profile' ? 'RegistryMirror' : 'ValuesPolicy'}/${policy}`
}
