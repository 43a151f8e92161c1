// When a release's chart version changed, and how often.

export const DAY = 86_400_000

type Dated = Record<'time' | 'chart' | 'version', string | null> & { status: string }

export interface Cadence {
  versionChanges: number
  lastChange: string | null
  /** The median time that a version ran before another replaced it. */
  medianDays: number | null
}

/** The revisions that brought a version in. One that failed, or has not finished, brought none. */
export function arrivalsOf<Row extends Dated>(revisions: readonly Row[]): Row[] {
  const ran = revisions.filter(({ status, version }) => version !== null && !/^(failed|pending-|unknown)/.test(status))
  return ran.filter(({ chart, version }, i) => version !== ran[i - 1]?.version || chart !== ran[i - 1]?.chart)
}

/** The oldest version that we know of may have come in long before; `complete` says that it did not. */
export function cadenceOf(revisions: readonly Dated[], complete: boolean): Cadence {
  const arrivals = arrivalsOf(revisions)
  const times = arrivals.slice(complete ? 0 : 1).map(({ time }) => Date.parse(time ?? ''))
  const spans = times
    .map((time, i) => time - (times[i - 1] ?? NaN))
    .filter((span) => span >= 0)
    .sort((a, b) => a - b)
  const median = medianOf(spans)
  return {
    versionChanges: Math.max(0, arrivals.length - 1),
    lastChange: arrivals.slice(1).at(-1)?.time ?? null,
    medianDays: median === undefined ? null : Number((median / DAY).toPrecision(4)),
  }
}

export function medianOf(sorted: readonly number[]): number | undefined {
  const middle = (sorted.length - 1) / 2
  const [low, high] = [sorted[Math.floor(middle)], sorted[Math.ceil(middle)]]
  return low === undefined || high === undefined ? undefined : (low + high) / 2
}
