import type { Command } from 'commander'
import { count } from '../../base/text.ts'
import type { ProfileOptions } from '../../charts/profile.ts'
import { withProgress } from '../../io/progress.ts'
import { addHelmOptions, examples, repeated } from '../options.ts'
import { say } from '../output/terminal.ts'

export function register(program: Command): void {
  addHelmOptions(program.command('profile'))
    .description("learn where a chart's values name its images, and print its ChartProfile")
    .argument('<chart>', "the chart's folder or archive, with its subcharts")
    .option(
      '-f, --values <file>',
      'values that the chart needs to render, or that turn more of it on (repeatable)',
      repeated,
    )
    .option('--set <path=value>', 'the same, as for helm --set (repeatable)', repeated)
    .option('--wildcard <path>', 'write the keys learned under this path with its wildcards (repeatable)', repeated)
    .option('--unless <path>', 'a value with which the chart picks other default images (repeatable)', repeated)
    .option('--versions <range>', "the chart versions to describe (default: from this one's minor to the next major)")
    .option('--name <name>', "the ChartProfile's name (default: the chart's)")
    .option('-q, --quiet', 'show no progress and no summary')
    .addHelpText(
      'after',
      examples(
        'valuesguard profile ./charts/web > policies/web-profile.yaml',
        'valuesguard profile web-1.4.0.tgz --set clusterName=example',
        "valuesguard profile ./workloads -f sample.yaml --wildcard 'jobs.*'",
      ) + '\nIt runs helm, 3.16 or later, and does not use the network.',
    )
    .action(run)
}

async function run(path: string, { quiet, ...options }: ProfileOptions & { quiet?: boolean }): Promise<void> {
  const { profileChart } = await import('../../charts/profile.ts')
  const { spec, text } = await withProgress('Learning', (report) =>
    profileChart(path, options, (chart, step, renders) => {
      if (!quiet) report({ item: `${chart}: ${step}${renders > 0 ? ` (${count(renders, 'render')} so far)` : ''}` })
    }),
  )
  process.stdout.write(text)
  const { chart, images = [], unreachable = [], pullSecrets } = spec
  const guessed = images.filter(({ verified }) => verified === false).length
  const unverified = guessed > 0 ? `, ${guessed} of them not verified by a render` : ''
  if (!quiet) say(`${chart}: ${count(images.length, 'image key')}${unverified}`)
  if (!quiet && !pullSecrets) say(`${chart}: no value takes a pull secret`)
  const when = { default: '', optional: ' (with an option on)', test: ' (tests only)' }
  for (const { image, use = 'default' } of unreachable) say(`${chart}: no value moves ${image}${when[use]}`)
}
