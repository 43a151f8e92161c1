#!/usr/bin/env node
import { Command, CommanderError } from 'commander'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { listenToProgress } from '../io/progress.ts'
import { sweepScratchAfterKill } from '../io/scratch.ts'
import { register as bootstrap } from './commands/bootstrap.ts'
import { register as check } from './commands/check.ts'
import { register as completion } from './commands/completion.ts'
import { register as controller } from './commands/controller.ts'
import { register as diff } from './commands/diff.ts'
import { register as doctor } from './commands/doctor.ts'
import { register as explain } from './commands/explain.ts'
import { register as exportCommand } from './commands/export.ts'
import { register as history } from './commands/history.ts'
import { register as images } from './commands/images.ts'
import { register as mirror } from './commands/mirror.ts'
import { register as profile } from './commands/profile.ts'
import { register as pull } from './commands/pull.ts'
import { register as releases } from './commands/releases.ts'
import { register as render } from './commands/render.ts'
import { register as renderer } from './commands/renderer.ts'
import { register as rules } from './commands/rules.ts'
import { register as serve } from './commands/serve.ts'
import { register as suggest } from './commands/suggest.ts'
import { register as test } from './commands/test.ts'
import { register as values } from './commands/values.ts'
import { examples } from './options.ts'
import { showProgress } from './output/progress.ts'
import { printDiagnostics } from './output/terminal.ts'
import { version } from './version.ts'

const COMMANDS = [
  check,
  render,
  explain,
  diff,
  test,
  suggest,
  rules,
  values,
  profile,
  pull,
  images,
  mirror,
  releases,
  history,
  exportCommand,
  doctor,
  serve,
  controller,
  renderer,
  bootstrap,
  completion,
]

// A reader such as `head` may leave early. The exit status still tells the verdict.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return
    process.exitCode = 2
    if (stream === process.stdout) printDiagnostics([{ level: 'error', reason: `cannot write: ${error.message}` }])
  })
}

listenToProgress(showProgress)
sweepScratchAfterKill()

const program = new Command('valuesguard')
  .description('Policy for Helm values: base values, locks and image mirrors, whichever controller runs Helm')
  .version(version())
  .showHelpAfterError('(add --help for usage)')
  .exitOverride()
  .addHelpText(
    'after',
    examples(
      'valuesguard check -p policies/ apps/',
      'valuesguard explain -p policies/ release.yaml',
      'valuesguard help check',
    ) + '\nExit status: 0 admitted, 1 something denied, 2 unreadable input or wrong usage.',
  )
for (const register of COMMANDS) register(program)

try {
  await program.parseAsync()
} catch (error) {
  // Even a crash exits 2, since 1 would read as a verdict.
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2
  if (error instanceof InputError) {
    const diagnostics = new Diagnostics()
    diagnostics.keep(error)
    printDiagnostics(diagnostics.all)
  } else if (!(error instanceof CommanderError)) console.error(error)
}
