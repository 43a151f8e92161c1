import type { Path } from '../values/tree.ts'
import { ValuesError } from '../values/value.ts'
import { escapeGlob, parseGlob } from './glob.ts'
import type { ChartChoice, ChartRule } from './model.ts'
import type { Problems } from './problems.ts'
import { readable, type Expansion, type Template } from './variables.ts'
import { parseVersionRange, type VersionRange } from './versions.ts'

const ORIGIN = /^(?:[^/]*:\/\/)?[^/]*/
/** A server would resolve `..`, and so leave the path that a glob allows. */
const DOT_SEGMENT = /(?:^|[/\\]|%2f|%5c)(?:\.|%2e){2}(?:$|[/\\]|%2f|%5c)/i

function normalised(repository: string): string {
  let end = repository.length
  while (repository[end - 1] === '/') end--
  return repository
    .slice(0, end)
    .replace(/\.git$/, '')
    .replace(ORIGIN, (origin) => origin.toLowerCase())
}

/** A star in the host stays in the host, so that `https://*.example.com` is not met by `https://evil.io/.example.com`. */
function repositoryTest(glob: string): (repository: string) => boolean {
  const pattern = normalised(glob)
  const whole = parseGlob(pattern)
  const origin = pattern.includes('://') ? parseGlob(ORIGIN.exec(pattern)?.[0] ?? '') : undefined
  return (repository) => {
    const url = normalised(repository)
    const host = ORIGIN.exec(url)?.[0] ?? ''
    if (whole.exact) return whole.test(url)
    return whole.test(url) && !DOT_SEGMENT.test(url) && (!origin || (origin.test(host) && !/[?#\\]/.test(host)))
  }
}

/** A variable stands for one version, never for an operator. */
function expandedRange(version: string, expansion: Expansion): VersionRange | undefined {
  try {
    return parseVersionRange(
      expansion.text(version, (value) => (/^v?\d+(\.\d+)*([-+][\w.+-]+)?$/.test(value) ? value : '?')),
    )
  } catch {
    return undefined
  }
}

export function readChartRule(
  spec: ChartChoice,
  field: Path,
  declared: Expansion,
  problems: Problems,
): Template<ChartRule> {
  const { name, repository, version } = spec
  if (Object.keys(spec).length === 0) throw new ValuesError('an empty entry would allow every chart')
  if (version !== undefined && declared.uses(version) === 0)
    problems.read([...field, 'version'], version, parseVersionRange)
  return (expansion) => {
    const nameGlob = name === undefined ? undefined : parseGlob(expansion.text(name, escapeGlob))
    const isRepository = repository === undefined ? undefined : repositoryTest(expansion.text(repository, escapeGlob))
    const range = version === undefined ? undefined : expandedRange(version, expansion)
    const shown = Object.entries({ name, repository, version }).flatMap(([key, text]) =>
      text === undefined ? [] : [[key, readable(expansion.text(text))] as const],
    )
    return {
      ...Object.fromEntries(shown),
      allows: (chart) =>
        (!nameGlob || (chart.name !== undefined && nameGlob.test(chart.name))) &&
        (!isRepository || (chart.repository !== undefined && isRepository(chart.repository))) &&
        (version === undefined || range?.contains(chart.version) === true),
    }
  }
}
