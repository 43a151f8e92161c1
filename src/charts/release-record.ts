// The record of a revision that Helm keeps in a Secret. Mirrors decodeRelease in
// https://github.com/helm/helm/blob/main/pkg/storage/driver/util.go
import { gunzipSync } from 'node:zlib'
import type { KubeObject } from '../kube/object.ts'
import { textAt } from '../values/fields.ts'
import { limitProblem } from '../values/limits.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'

const MAX_EXPANDED_MIB = 32

/** The release, or what is wrong with it. The libraries' own messages would quote the Secret. */
export function decodeReleaseRecord(secret: KubeObject): { release: ValueMap; values: ValueMap } | string {
  // Helm encodes in base64, and the API server does so again.
  const helmText = Buffer.from(textAt(secret, 'data', 'release') ?? '', 'base64').toString()
  let release: Value
  try {
    const json = gunzipSync(Buffer.from(helmText, 'base64'), { maxOutputLength: MAX_EXPANDED_MIB * 2 ** 20 })
    release = JSON.parse(json.toString()) as Value
  } catch (error) {
    return error instanceof RangeError ? `it expands past the limit of ${MAX_EXPANDED_MIB} MiB` : 'it is corrupt'
  }
  const values = getAt(release, ['config']) ?? {}
  if (!isMap(release) || !isMap(release.info) || !isMap(values)) return 'it is corrupt'
  return limitProblem(values)?.message ?? { release, values }
}
