// How far long work has come. The command line listens, and nothing else does.
export interface Progress {
  /** Such as `Fetching charts`. */
  activity: string
  /** How many items are finished. The total may grow, as one item leads to others. */
  count?: { done: number; total: number }
  /** What is being worked on. */
  item?: string
}

export type ReportProgress = (progress: Omit<Progress, 'activity'>) => void

/** Called with nothing when the work ends. */
type Listener = (progress?: Progress) => void

let listener: Listener | undefined

export function listenToProgress(next: Listener): void {
  listener = next
}

export async function withProgress<T>(activity: string, work: (report: ReportProgress) => Promise<T>): Promise<T> {
  // Parts of the work may go on after one has failed, and must not write over its error.
  let ended = false
  try {
    return await work((progress) => {
      if (!ended) listener?.({ activity, ...progress })
    })
  } finally {
    ended = true
    listener?.()
  }
}

/** Works on one item after another. */
export async function eachWithProgress<T>(
  activity: string,
  items: readonly T[],
  nameOf: (item: T) => string,
  work: (item: T) => Promise<void>,
): Promise<void> {
  await withProgress(activity, async (report) => {
    for (const [done, item] of items.entries()) {
      report({ count: { done, total: items.length }, item: nameOf(item) })
      await work(item)
    }
  })
}

/** Starts the work on all items at once, and counts them as they finish. */
export async function allWithProgress<T>(
  activity: string,
  items: readonly T[],
  work: (item: T) => Promise<void>,
): Promise<void> {
  if (items.length === 0) return
  await withProgress(activity, async (report) => {
    const total = items.length
    let done = 0
    report({ count: { done, total } })
    await Promise.all(
      items.map(async (item) => {
        await work(item)
        report({ count: { done: ++done, total } })
      }),
    )
  })
}
