import { shorten } from '../base/text.ts'

/** Within what an Event may hold. */
const LONGEST_MESSAGE = 1000

/** Bounded, and as the API server would store it: half a surrogate pair would come back changed, and be written again. */
export function clip(text: string, limit = LONGEST_MESSAGE): string {
  return Buffer.from(shorten(text, limit)).toString()
}
