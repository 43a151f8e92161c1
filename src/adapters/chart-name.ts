import type { Advice, AdviceRule, Chart } from './model.ts'

export interface ChartLocation {
  name?: string
  version?: string
  /** Everything before the last segment. */
  parent: string
}

const MAX_SEGMENT = 512

/** Reads a chart's name, and any version, from the last segment of a URL or path. */
export function chartAt(location: string): ChartLocation {
  if (/^[a-z][a-z_-]{0,99}$/.test(location)) return { name: location, parent: '' }
  const segments = (location.split(/[?#]/, 1)[0] ?? '').split('/')
  while (segments.at(-1) === '' || segments.at(-1) === '.') segments.pop()
  const escaped = segments.pop()?.slice(0, MAX_SEGMENT) ?? ''
  const last = escaped.replace(/%([0-7][\da-f])/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
  const [untagged = '', tag] = (last.split('@', 1)[0] ?? '').split(':')
  const file = untagged.replace(/\.(tgz|tar\.gz|git)$/, '')
  const versionAt = file.search(/\.t(ar\.)?gz$/.test(untagged) ? /-v?\d+(\.\d|$)/ : /-v?\d+\.\d+\.\d/)
  const name = versionAt < 0 ? file : file.slice(0, versionAt)
  const version = tag ?? (versionAt < 0 ? undefined : file.slice(versionAt + 1))
  return { name: name === '' || name === '..' ? undefined : name, version, parent: segments.join('/') }
}

/** Without a leading `v` or build metadata. Nothing for a range. */
export function exactVersion(text = ''): string | undefined {
  return /^v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)(?:\+[\w.-]+)?$/.exec(text)?.[1]
}

/** The chart's name or, while that is unknown, the names that stand in for it. */
export function chartNames(name: string | undefined, ...standIns: (string | undefined)[]): string[] {
  return name === undefined ? [...new Set(standIns)].filter((standIn) => standIn !== undefined) : [name]
}

/** For a chart whose Chart.yaml, seen in a checkout, gives a name that a cluster does not know it by. */
export function folderAdvice({ name, place }: Chart, knownAs: readonly string[]): Advice[] {
  if (name === undefined || knownAs.includes(name)) return []
  const known = knownAs.join(' or ')
  const message = `Chart.yaml names this chart ${name}, but a cluster cannot read that file and knows it as ${known}. There, a policy or profile for the chart ${name} does not apply. Select ${known} too, or put the chart in a folder named ${name}.`
  return [{ rule: 'chartFolder' as AdviceRule, place, message }]
}
