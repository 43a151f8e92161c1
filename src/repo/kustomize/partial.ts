// Kustomize fails on a patch, replacement or merge that names an object which is not there. When part of a build was
// left out, such as a remote base, that is no fault of the files. This makes those steps optional.
import { dirname, join } from 'node:path'
import { groupOf } from '../../kube/object.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { readValues } from '../../values/read.ts'
import { getAt, withValue } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import { parseDocuments } from '../documents.ts'
import { GENERATOR_KINDS } from './kustomization.ts'
import type { Generator } from './provenance.ts'
import type { Staging } from './staging.ts'

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob']

/** The files of a staging, with each kustomization rewritten. `dropped` is told of the steps that are taken out. */
export function withOptionalSteps(staging: Staging, dropped: (step: string) => void): Map<string, string | Buffer> {
  const resources = [...staging.resources.values()].flat().map(({ value }) => ({
    kind: textAt(value, 'kind'),
    name: textAt(value, 'metadata', 'name') ?? '',
  }))
  // By the time that it is asked for, an object may have the prefixes and suffixes of the kustomizations on its way.
  const isNamed = (wanted: string, name: string): boolean =>
    [...staging.kustomizations.values()].reduce((current, value) => {
      const next = `${textAt(value, 'namePrefix') ?? ''}${current}${textAt(value, 'nameSuffix') ?? ''}`
      return wanted.includes(next) ? next : current
    }, name) === wanted
  const isThere = (selector: Value | undefined, generators: readonly Generator[]): boolean =>
    [...resources, ...generators].some(
      ({ kind, name }) =>
        (textAt(selector, 'kind') ?? kind) === kind && isNamed(textAt(selector, 'name') ?? name, name),
    )
  const hasSource = (step: Value, field: string): boolean => {
    const source = getAt(step, [field])
    if (isThere(source, staging.generators)) return true
    dropped(`a value from ${textAt(source, 'kind') ?? 'an object'}/${textAt(source, 'name') ?? '*'}`)
    return false
  }
  // A list of operations fails where a remote patch would have added the path. A workload holds no Helm values.
  const isKept = (patch: Value): boolean => {
    const kind = textAt(patch, 'target', 'kind') ?? ''
    if (!staging.lacksPatch || !WORKLOADS.includes(kind)) return true
    dropped(`a patch for a ${kind}`)
    return false
  }

  const files = new Map(staging.files)
  const creating = staging.generators.filter(({ extendsAnother }) => !extendsAnother)
  for (const [file, value] of staging.kustomizations) {
    const read = (path = ''): string | undefined => staging.files.get(join(dirname(file), path))?.toString()
    const patches = [
      ...listAt(value, 'patchesStrategicMerge').flatMap((item) => targeted(read(textAt(item)) ?? textAt(item), {})),
      ...listAt(value, 'patches').flatMap((item) =>
        isMap(item) && !item.target ? targeted(read(textAt(item, 'path')) ?? textAt(item, 'patch'), item) : [item],
      ),
    ].filter(isKept)
    const replacements = listAt(value, 'replacements')
      .flatMap((item) => replacementsIn(read(textAt(item, 'path'))) ?? [item])
      .filter((item) => getAt(item, ['sourceValue']) !== undefined || hasSource(item, 'source'))
    const vars = listAt(value, 'vars').filter((item) => hasSource(item, 'objref'))
    // `replicas` changes only workloads, which hold no Helm values.
    const rewritten: ValueMap = { ...value, patches, patchesStrategicMerge: [], replacements, vars, replicas: [] }
    rewritten.patchesJson6902 = listAt(value, 'patchesJson6902').filter(isKept)
    for (const [field, kind] of Object.entries(GENERATOR_KINDS)) {
      rewritten[field] = listAt(value, field).map((item) => {
        const name = textAt(item, 'name') ?? ''
        if (!isMap(item) || isThere({ kind, name }, creating)) return item
        creating.push(...staging.generators.filter((other) => other.kind === kind && other.name === name))
        return withValue(item, ['behavior'], undefined)
      })
    }
    files.set(file, JSON.stringify(rewritten))
  }
  return files
}

/** A patch that has a target may match nothing. */
function targeted(text: string | undefined, { options }: ValueMap): Value[] {
  const { documents, broken } = parseDocuments(text ?? '', '')
  if (broken.length > 0) return [{ patch: text ?? '' }]
  return documents.map((document) => {
    const literal = (...path: string[]): string => textAt(document.value, ...path)?.replaceAll('.', '\\.') ?? ''
    const target = {
      group: groupOf(literal('apiVersion')),
      kind: literal('kind'),
      name: literal('metadata', 'name'),
      namespace: literal('metadata', 'namespace'),
    }
    return { patch: document.slice().text, target, ...(options && { options }) }
  })
}

/** A file holds one replacement or a list of them. */
function replacementsIn(text: string | undefined): Value[] | undefined {
  if (text === undefined) return undefined
  const { items } = readValues(`items:\n${text.replace(/^---.*/gm, '').replace(/^/gm, ' ')}`).values
  return items ? [items].flat() : undefined
}
