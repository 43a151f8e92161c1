import { DAY } from '../../../inventory/cadence.ts'

export interface Axis {
  end: number
  /** Where a time lies, in percent of the width. */
  at(time: number): number
  ticks: { at: number; label: string }[]
}

const MINUTE = 60_000
const MAX_TICKS = 8
const STEPS = [1, 2, 5, 15, 30, 60, 180, 360, 720].map((n) => n * MINUTE).concat([1, 2, 7, 14].map((n) => n * DAY))
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120]

/** From a little before the earliest time until now. */
export function axisOver(times: readonly number[], now: number): Axis {
  const earliest = times.reduce((least, time) => Math.min(least, time), now - 2 * MINUTE)
  const start = earliest - (now - earliest) * 0.02
  // One wrong clock must not squeeze every other release.
  const at = (time: number): number => Math.min(100, ((time - start) / (now - start)) * 100)
  const ticks = ticksBetween(start, now).map(([time, label]) => ({ at: at(time), label }))
  return { end: now, at, ticks: ticks.filter((tick) => tick.at > 2 && tick.at < 97) }
}

function ticksBetween(start: number, end: number): [number, string][] {
  const labelled = (options: Intl.DateTimeFormatOptions, timeOf: (i: number) => number): [number, string][] => {
    const format = new Intl.DateTimeFormat('en', { timeZone: 'UTC', ...options })
    return Array.from({ length: MAX_TICKS + 2 }, (_, i) => [timeOf(i), format.format(timeOf(i))])
  }
  const rough = (end - start) / MAX_TICKS
  const step = STEPS.find((one) => one >= rough)
  if (step !== undefined) {
    const clock = { weekday: 'short', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const
    return labelled(
      step < DAY ? clock : { month: 'short', day: 'numeric' },
      (i) => (Math.ceil(start / step) + i) * step,
    )
  }
  const months = MONTH_STEPS.find((one) => one * 30 * DAY >= rough) ?? 120
  const date = new Date(start)
  const first = Math.ceil(date.getUTCMonth() / months) * months
  const options = { year: 'numeric', month: months < 12 ? 'short' : undefined } as const
  return labelled(options, (i) => Date.UTC(date.getUTCFullYear(), first + i * months))
}
