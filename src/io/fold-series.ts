// Keeps a gauge within a number of series, without changing its total.
export type Sample = [labels: Record<string, string>, value: number]

/** No Kubernetes object has this name. */
const OTHER = '_other'

/** Adds up the samples that have the same labels. */
function summed(samples: readonly Sample[]): Sample[] {
  const sums = new Map<string, Sample>()
  for (const [labels, value] of samples) {
    const key = JSON.stringify(labels)
    sums.set(key, [labels, value + (sums.get(key)?.[1] ?? 0)])
  }
  return [...sums.values()]
}

/**
 * Past the limit, the largest series take half of it. In the rest, the first of `open` becomes `_other`, and so on
 * with the next label until they fit. The labels outside `open` must have few values.
 */
export function folded(samples: readonly Sample[], limit: number, open: readonly string[]): Sample[] {
  const series = summed(samples)
  const [label, ...further] = open
  if (series.length <= limit || label === undefined) return series
  // Ties go by the labels, so that a series does not come and go with the order of the samples.
  const ranked = series
    .map((sample) => ({ sample, key: JSON.stringify(sample[0]) }))
    .sort((a, b) => b.sample[1] - a.sample[1] || (a.key < b.key ? -1 : 1))
    .map(({ sample }) => sample)
  const kept = Math.floor(limit / 2)
  const rest = ranked.slice(kept).map(([labels, value]): Sample => [{ ...labels, [label]: OTHER }, value])
  return [...ranked.slice(0, kept), ...folded(rest, limit - kept, further)]
}
