import type { Release } from '../../adapters/model.ts'
import { shorten } from '../../base/text.ts'
import { placeChart } from '../../images/mirror.ts'
import type { ChartRule } from '../../policy/model.ts'
import type { Check } from './check.ts'

export function checkChart({ binding, required, report }: Check, release: Release): void {
  const { allowCharts } = binding.rules
  if (!allowCharts) return
  const { chart } = release
  const { name, version } = chart.inAdmission ?? chart
  const byRepository = allowCharts.some((rule) => rule.repository !== undefined)
  const repositories = byRepository || name === undefined ? chart.repositories() : []
  if (repositories === 'pending' && name === undefined) return

  const mirrors = required.mirrors.filter((mirror) => mirror.charts)
  const fits = (rule: ChartRule): boolean => {
    // The repository is judged when its object arrives.
    if (repositories === 'pending') return rule.allows({ name, version, repository: rule.repository })
    const mirrored = rule.repository === undefined ? undefined : placeChart(rule.repository, mirrors)
    return [undefined, ...repositories].some((repository) => {
      const moved =
        mirrored?.state === 'moved' && repository?.replace(/\/$/, '') === mirrored.reference.replace(/\/$/, '')
      return rule.allows({ name, version, repository: moved ? rule.repository : repository })
    })
  }
  if (allowCharts.some(fits)) return

  const from = repositories === 'pending' ? undefined : repositories[0]
  const allowed = shorten(allowCharts.map(describe).join('; '), 400) || 'none'
  const message = `The chart ${shorten(describe({ name: name ?? '(name unknown)', version: version ?? '(version unknown)', repository: from }))} is not allowed. Use one of: ${allowed}.`
  const source = `${chart.place.object.kind}/${chart.place.object.name}`
  report({
    rule: 'allowCharts',
    message,
    value: [name ?? null, version ?? null, from ?? null],
    source,
    location: chart.place,
  })
}

function describe({ name = '*', version, repository }: Omit<ChartRule, 'allows'>): string {
  // A URL may carry a password.
  const from = repository?.replace(/\/\/[^/]*@/, '//')
  return [name, version, from && `from ${from}`].filter(Boolean).join(' ')
}
