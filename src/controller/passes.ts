// The policies and mirrors that a release meets. What was not judged never passes. Pure.
import { authorOf, type Finding, type ReleaseReport } from '../engine/index.ts'
import type { Exception } from '../policy/parse.ts'

export interface Pass {
  kind: 'ValuesPolicy' | 'RegistryMirror'
  name: string
  /** The names of the exceptions that free the release from a part of it. */
  exceptions: string[]
}

interface Circumstances {
  changedBy: readonly string[]
  exceptions: readonly Exception[]
  /** Only Helm's deployed record shows what `rendered` rules are about. */
  recordJudged: boolean
}

/** What the examination of a release's chart has shown. */
interface Examined {
  findings: readonly Finding[]
  faults: readonly unknown[]
  unrendered: boolean
}

export function passesOf(
  stored: readonly ReleaseReport[],
  findings: readonly Finding[],
  { changedBy, exceptions, recordJudged }: Circumstances,
): Pass[] {
  const matched = (key: keyof ReleaseReport['matched']): string[] =>
    [...new Set(stored.flatMap((report) => report.matched[key]))].sort()
  const unjudged = recordJudged ? [] : stored.flatMap(({ rendered }) => rendered?.policies ?? [])
  const exceptionsTo = (policy: string): string[] =>
    matched('exceptions').filter((name) => exceptions.some((one) => one.name === name && one.policy === policy))
  const candidates = [
    ...matched('policies')
      .filter((name) => !unjudged.includes(name))
      .map((name): Pass => ({ kind: 'ValuesPolicy', name, exceptions: exceptionsTo(name) })),
    ...matched('mirrors').map((name): Pass => ({ kind: 'RegistryMirror', name, exceptions: [] })),
  ]
  return despite(findings, candidates).filter(({ kind, name }) => !changedBy.includes(`${kind}/${name}`))
}

/** Under `learn`, a mirror is met only once the chart has been rendered. */
export function confirmedBy({ findings, faults, unrendered }: Examined, passes: readonly Pass[]): Pass[] {
  const inDoubt = unrendered || faults.length > 0
  return despite(findings, passes).filter(({ kind }) => !inDoubt || kind !== 'RegistryMirror')
}

function despite(findings: readonly Finding[], passes: readonly Pass[]): Pass[] {
  if (findings.some(leavesAllInDoubt)) return []
  const authors = new Set(findings.map(authorOf))
  return passes.filter(({ kind, name }) => !authors.has(`${kind}/${name}`))
}

function leavesAllInDoubt({ policy, rule, skipped }: Finding): boolean {
  return policy === undefined && (skipped !== undefined || rule === 'input' || rule === 'source')
}
