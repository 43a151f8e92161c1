// V8 sizes its heap for the node that it runs on, and a server has only its pod's share of that.
// The flags are set here, so that they hold however the server is started.

/** Sizes of a semi-space, which is half of the young generation. */
const USUAL_MIB = 4
/** In less, large reviews outlive two collections and fill the old generation, which costs memory as well as time. */
const ROOMY_MIB = 8
const WORKER_MIB = 16

let wantsRoom = false

/** Lets the young generation grow further, for as long as this is called between any two collections. */
export function allowLargerHeap(): void {
  wantsRoom = true
}

export async function keepHeapSmall(): Promise<void> {
  const { getHeapSpaceStatistics, setFlagsFromString } = await import('node:v8')
  // By default the heap may grow to four times what is alive. Much less than this costs large reviews CPU, and saves nothing.
  setFlagsFromString('--heap-growing-percent=80')
  const userChoseSize = /semi[-_]space/.test([...process.execArgv, process.env.NODE_OPTIONS].join(' '))
  if (userChoseSize) return

  // V8 reads a size only when a thread starts, so this one is for the worker thread, which has only large reviews.
  setFlagsFromString(`--min-semi-space-size=${WORKER_MIB}`)
  // It reads the factor each time that it grows the young generation, which shrinks again when the server is idle.
  let factor: number | undefined
  const limitGrowth = (): void => {
    const young = getHeapSpaceStatistics().find(({ space_name: name }) => name === 'new_space')
    const mebibytes = young ? Math.round((young.space_used_size + young.space_available_size) / 2 ** 20) : 0
    const wanted = mebibytes < (wantsRoom ? ROOMY_MIB : USUAL_MIB) ? 2 : 1
    if (wanted !== factor) setFlagsFromString(`--semi-space-growth-factor=${wanted}`)
    factor = wanted
    wantsRoom = false
  }
  new PerformanceObserver(limitGrowth).observe({ type: 'gc' })
  limitGrowth()
}

/** For a process that nobody waits for. What it keeps of each release is scattered among garbage, and pins its pages. */
export async function compactHeapOften(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8')
  setFlagsFromString('--optimize-for-size')
  setFlagsFromString('--heap-growing-percent=40')
}
