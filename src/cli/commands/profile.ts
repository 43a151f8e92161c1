import type { Command } from 'commander'
import { addHelmOptions } from '../helm-options.ts'
import { examples, repeated } from '../input-options.ts'
import type { ProfileOptions } from '../profile.ts'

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
    .option('-q, --quiet', 'show no progress')
    .addHelpText(
      'after',
      examples(
        'valuesguard profile ./charts/web > policies/web-profile.yaml',
        'valuesguard profile web-1.4.0.tgz --set clusterName=example',
        "valuesguard profile ./workloads -f sample.yaml --wildcard 'jobs.*'",
      ) + '\nIt runs helm, 3.16 or later, and does not use the network.',
    )
    .action(async (chart: string, options: ProfileOptions) => {
      await (await import('../profile.ts')).profile(chart, options)
    })
}
