import type { Command } from 'commander'
import { InputError } from '../../io/input-error.ts'
import { examples } from '../options.ts'

export function register(program: Command): void {
  program
    .command('rules')
    .description("say what a finding's rule means, and what to do about it")
    .argument('[rule...]', 'the rules to explain; without any, list them all')
    .addHelpText('after', examples('valuesguard rules', 'valuesguard rules lock channel'))
    .action(run)
}

async function run(rules: string[]): Promise<void> {
  const [{ readRuleSections }, { quote, suggestion }, { lines }, { packagePath }] = await Promise.all([
    import('../rule-docs.ts'),
    import('../../base/nearest.ts'),
    import('../../base/text.ts'),
    import('../../io/package-root.ts'),
  ])
  const sections = readRuleSections()
  const names = [...sections.keys()]
  const width = Math.max(...names.map(({ length }) => length))
  const explain = (rule: string): string => {
    const section = sections.get(rule)
    if (!section) throw new InputError(`unknown rule ${quote(rule)}; ${suggestion(rule, names)}`)
    return `${rule}: ${section.meaning}\n${section.remedy.replace(/^(?=.)/gm, '  ')}\n`
  }
  const rows =
    rules.length > 0
      ? rules.map(explain)
      : [...Array.from(sections, ([rule, { meaning }]) => `${rule.padEnd(width)}  ${meaning}`), '']
  process.stdout.write(lines([...rows, `The manual is in ${packagePath('docs')}`]))
}
