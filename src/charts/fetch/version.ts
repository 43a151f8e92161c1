import { shorten } from '../../base/text.ts'
import { pickVersion } from '../../policy/versions.ts'
import { ValuesError } from '../../values/value.ts'
import { FetchError } from './fetch-error.ts'

/** `chart` names the chart and its repository in errors. */
export function chooseVersion(wanted: string, versions: readonly string[], chart: string): string {
  try {
    const version = pickVersion(wanted, versions)
    if (version !== undefined) return version
  } catch (error) {
    if (error instanceof ValuesError) throw new FetchError(`${chart} has no version ${shorten(wanted)}, which ${error.message}`)
    throw error
  }
  throw new FetchError(`${chart} has no version ${shorten(wanted)}`)
}
