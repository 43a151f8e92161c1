import { Argument, Command } from 'commander'
import { examples } from '../options.ts'

export function register(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands and flags in a shell')
    .addArgument(new Argument('<shell>', 'your shell').choices(['bash', 'zsh', 'fish', 'powershell']))
    .addHelpText('after', examples('valuesguard completion fish > ~/.config/fish/completions/valuesguard.fish'))
    .action(async (shell: string) => {
      const { script } = await import('@bomb.sh/tab')
      script(shell, program.name(), program.name())
      // The library's script for bash never falls back to file names.
      if (shell === 'bash') process.stdout.write(`compopt -o default ${program.name()}\n`)
    })
  // Those scripts call this one.
  program
    .command('complete', { hidden: true })
    .argument('[word...]')
    .action((words: string[]) => printCandidates(program, words))
}

async function printCandidates(program: Command, words: string[]): Promise<void> {
  const [{ ShellCompDirective }, { default: tab }] = await Promise.all([
    import('@bomb.sh/tab'),
    import('@bomb.sh/tab/commander'),
  ])
  // The library adds a `complete` of its own, so it gets a program without ours.
  const visible = new Command(program.name())
  for (const option of program.options) visible.addOption(option)
  for (const command of program.commands) if (command.name() !== 'complete') visible.addCommand(command)
  const root = tab(visible)
  root.commands.delete('complete')
  // It would also turn file names off everywhere, and most of our arguments are paths.
  const { ShellCompDirectiveDefault: files, ShellCompDirectiveNoFileComp: noFiles } = ShellCompDirective
  Object.defineProperty(root, 'directive', {
    get: () => (root.completions.length > 0 ? noFiles : files),
    set: () => undefined,
  })
  root.parse(words)
}
