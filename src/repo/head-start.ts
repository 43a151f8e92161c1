// Lets builds run side by side, while what they have to say comes in the order in which they are used.
import { Diagnostics } from '../io/diagnostics.ts'
import type { LoadOptions } from './units.ts'

/** Gives the result of the work or throws its error, and only then passes on its diagnostics. */
export type Started<T> = () => Promise<T>

export function headStart<T>(options: LoadOptions, work: (options: LoadOptions) => Promise<T>): Started<T> {
  const diagnostics = new Diagnostics()
  const result = work({ ...options, diagnostics })
  // Nobody may ever ask for it.
  result.catch(() => undefined)
  return () =>
    result.finally(() => {
      options.diagnostics.adopt(diagnostics)
    })
}
