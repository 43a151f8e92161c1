// The manual's section on each rule of a finding. The page ships in the package, so it needs no network.
import { readFileSync } from 'node:fs'
import { packagePath } from '../io/package-root.ts'

const PAGE = 'docs/findings.md'

export interface RuleSection {
  /** One sentence. */
  meaning: string
  /** Plain text, with each link spelt as a path in the package. */
  remedy: string
}

/** A path in the package, with the anchor that Markdown gives the rule's heading. */
export function linkTo(rule: string): string {
  return `${PAGE}#${rule.toLowerCase()}`
}

export function readRuleSections(): Map<string, RuleSection> {
  const [, ...sections] = readFileSync(packagePath(PAGE), 'utf8').replaceAll('\r\n', '\n').split(/^## /m)
  return new Map(
    sections.map((section) => {
      const [rule = '', meaning = '', ...rest] = section.trim().split('\n\n')
      return [rule, { meaning, remedy: rest.join('\n\n').replace(/\[([^\]]+)\]\(([^)]+)\)/g, '$1 (docs/$2)') }]
    }),
  )
}
