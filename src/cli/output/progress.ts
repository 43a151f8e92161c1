import { printable, shorten } from '../../base/text.ts'
import type { Progress } from '../../io/progress.ts'

/** A count alone is redrawn no more often than this. */
const REDRAW_MS = 100

let shown: { subject: string; at: number } | undefined

/** Rewrites one line of a terminal; with no progress, clears it. Prints nothing to a file or a pipe. */
export function showProgress(progress?: Progress): void {
  const { stderr } = process
  if (!stderr.isTTY || process.env.TERM === 'dumb' || !(progress ?? shown)) return
  const now = progress && { subject: `${progress.activity} ${progress.item ?? ''}`, at: performance.now() }
  if (now && now.subject === shown?.subject && now.at - shown.at < REDRAW_MS) return
  shown = now
  stderr.cursorTo(0)
  stderr.clearLine(0)
  if (progress) stderr.write(shorten(printable(describe(progress)), (stderr.columns || 80) - 1))
}

function describe({ activity, count, item }: Progress): string {
  return `${activity}${count ? `, ${count.done} of ${count.total} done` : ''}${item ? `: ${item}` : ''}`
}
