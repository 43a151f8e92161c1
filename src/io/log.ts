import { destination, pino, type DestinationStream, type Logger } from 'pino'

/** JSON lines on standard output. */
export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    lossyOutput(),
  )
}

/** Drops what cannot be written, as on a full disk. Left to itself, pino would retry for ever as the process exits. */
function lossyOutput(): DestinationStream {
  let current: DestinationStream | undefined
  let warned = false
  const open = (): DestinationStream => {
    const stream = destination({ sync: false })
    return stream.on('error', (error: NodeJS.ErrnoException) => {
      // Pino itself stops writing to a closed pipe.
      if (error.code === 'EPIPE') return
      stream.destroy()
      current = undefined
      if (!warned) process.stderr.write(`warning: log lines are lost: ${error.message}\n`)
      warned = true
    })
  }
  return {
    write(line) {
      current ??= open()
      current.write(line)
    },
  }
}
