// Reads scripts/profiles.yaml.
import type { ImageSpec } from '../../src/images/profile.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { readText } from '../../src/io/read-file.ts'
import { listAt, textAt } from '../../src/values/fields.ts'
import { readValues } from '../../src/values/read.ts'
import { getAt } from '../../src/values/tree.ts'
import { isMap, type ValueMap } from '../../src/values/value.ts'

export interface Source {
  /** Of the file in policies/profiles/, and of the folder that holds the archives. */
  name: string
  chart: string
  repository: string
  learnOnly: boolean
  seed: ValueMap
  wildcards: string[]
  unless: string[]
  /** Added to each profile that is learnt. A test checks the result against the schema. */
  images: ImageSpec[]
}

export function readSources(): Source[] {
  const sources = readValues(readText(packagePath('scripts', 'profiles.yaml'))).values
  return Object.entries(sources).map(([name, source]) => {
    const texts = (key: string): string[] => listAt(source, key).filter((item) => typeof item === 'string')
    const seed = getAt(source, ['values'])
    return {
      name,
      chart: textAt(source, 'chart') ?? name,
      repository: textAt(source, 'repository') ?? '',
      learnOnly: getAt(source, ['learnOnly']) === true,
      seed: isMap(seed) ? seed : {},
      wildcards: texts('wildcards'),
      unless: texts('unless'),
      images: listAt(source, 'images') as unknown as ImageSpec[],
    }
  })
}
