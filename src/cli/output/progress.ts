import { printable, shorten } from '../../base/text.ts'

/** Rewrites one line of a terminal; without text, clears it. Prints nothing to a file or a pipe. */
export function showProgress(text = ''): void {
  const { stderr } = process
  if (!stderr.isTTY) return
  stderr.cursorTo(0)
  stderr.clearLine(0)
  stderr.write(shorten(printable(text), (stderr.columns || 80) - 1))
}
