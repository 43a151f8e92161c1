// V8 sizes its heap for the node that it runs on, and a server has only its pod's share of that.
// These flags are set here, so that they hold however the server is started.

/** Of each half of the young generation. With less, too much of a large review outlives a collection and is copied. */
const SEMI_SPACE_MIB = 4
/** The worker thread has only large reviews. This is what Node.js 20 lets any thread grow to. */
const WORKER_SEMI_SPACE_MIB = 16

export async function keepHeapSmall(): Promise<void> {
  const { getHeapSpaceStatistics, setFlagsFromString } = await import('node:v8')
  // By default, garbage may grow to three times the live heap.
  setFlagsFromString('--heap-growing-percent=80')
  if (/semi[-_]space/.test([...process.execArgv, process.env.NODE_OPTIONS].join(' '))) return

  // V8 reads its sizes only when a thread starts, but the factor each time that the young generation grows.
  setFlagsFromString(`--min-semi-space-size=${WORKER_SEMI_SPACE_MIB}`)
  let factor: number | undefined
  const limitGrowth = (): void => {
    const young = getHeapSpaceStatistics().find(({ space_name: name }) => name === 'new_space')
    const mebibytes = young ? (young.space_used_size + young.space_available_size) / 2 ** 20 : 0
    // It shrinks when the server is idle, and may then grow again.
    const wanted = mebibytes > SEMI_SPACE_MIB * 0.75 ? 1 : 2
    if (wanted !== factor) setFlagsFromString(`--semi-space-growth-factor=${(factor = wanted)}`)
  }
  new PerformanceObserver(limitGrowth).observe({ type: 'gc' })
  limitGrowth()
}
