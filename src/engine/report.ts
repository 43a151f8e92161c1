import type { Release } from '../adapters/model.ts'
import { isRefusal, publish, type Note } from './findings.ts'
import type { Finding, ReleaseFindings, ReleaseName, Verdict } from './model.ts'

export interface Noted {
  release: Release
  notes: readonly Note[]
}

export function nameOf({ identity, base, chart, part }: Release): ReleaseName {
  return {
    kind: identity.kind,
    namespace: base.namespace,
    name: base.name,
    chart: chart.name ?? identity.charts[0],
    part,
  }
}

const ORDER = { deny: 0, warn: 1, audit: 2 }

/** Refusals first. Two rules of a policy, or two objects of a release, can find the same thing; it is said once. */
export function publishAll(notes: readonly Note[]): Finding[] {
  const unreadable = new Set(notes.flatMap(({ rule, severity }) => (rule === 'input' ? [severity] : [])))
  const shown = notes.filter(({ consequent, severity }) => !consequent || !unreadable.has(severity))
  const distinct = new Map(
    shown.map((note) => [`${note.severity} ${note.policy ?? ''} ${note.path ?? ''} ${note.message}`, note]),
  )
  return [...distinct.values()].map(publish).sort((a, b) => ORDER[a.severity] - ORDER[b.severity])
}

export function findingsOf(all: readonly Noted[]): ReleaseFindings[] {
  return all
    .filter(({ notes }) => notes.length > 0)
    .map(({ release, notes }) => ({ ...nameOf(release), findings: publishAll(notes) }))
}

export function verdictOf(all: readonly Noted[]): Verdict {
  return { allowed: !all.some(({ notes }) => notes.some(isRefusal)), releases: findingsOf(all) }
}
