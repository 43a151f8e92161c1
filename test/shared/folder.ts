import { join } from 'node:path'

const folder = process.env.VALUESGUARD_SHARED

/** Options for a tap test that reads the folder of outside material. */
export const needsShared = { skip: folder ? false : 'Set VALUESGUARD_SHARED to the folder of outside material.' }

export function sharedPath(...segments) {
  return join(folder, ...segments)
}
