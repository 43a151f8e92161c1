// The files that a fleet.yaml names. Mirrors https://github.com/rancher/fleet/blob/main/internal/bundlereader/resources.go
import { existsSync, realpathSync, statSync } from 'node:fs'
import { InputError, type Position } from '../../io/input-error.ts'
import { displayPath, isInside, readText } from '../../io/read-file.ts'
import { readValues, type ReadBudget } from '../../values/read.ts'
import { childOf } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import { brokenBy, type Document } from '../documents.ts'

/** A whole file as one document. Throws an InputError unless every reader of it would agree. */
export function wholeDocument(raw: string, file: string, budget?: ReadBudget): Document {
  const text = raw.replace(/\r\n?/g, '\n')
  const { values, problem } = readValues(text, { reader: 'helm3', budget })
  if (problem) throw brokenBy(problem, { text, line: 1 }, file).error
  return { file, value: values, slice: () => ({ text, line: 1 }) }
}

/** The folder of one fleet.yaml. Nothing outside `boundary`, the repository, is read. */
export class BundleFolder {
  readonly #folder: string
  readonly #boundary: string
  readonly #budget: ReadBudget = { spent: 0 }

  constructor(folder: string, boundary: string) {
    this.#folder = folder
    this.#boundary = boundary
  }

  /** `namedAt` is the entry in the fleet.yaml. */
  valuesFile(name: string, namedAt: () => Position): Document {
    const file = this.#find(name, namedAt)
    if (!file) throw new InputError(`the values file ${name} does not exist`, namedAt())
    return wholeDocument(readText(file), file, this.#budget)
  }

  /** Nothing for a file that is not there. */
  file(name: string, namedAt: () => Position): { file: string; content: string } | undefined {
    const file = this.#find(name, namedAt)
    return file === undefined ? undefined : { file, content: readText(file) }
  }

  #find(name: string, namedAt: () => Position): string | undefined {
    // Fleet joins the two as text: a leading slash means nothing, and `..` comes after any link.
    const path = `${this.#folder}/${name}`
    const real = existsSync(path) ? realpathSync.native(path) : undefined
    if (!isInside(this.#boundary, real ?? path)) throw new InputError(`${name} is outside the repository`, namedAt())
    return real && statSync(real).isFile() ? displayPath(real) : undefined
  }
}

/** The part of some values that the `higher` ones leave in force. */
export function surviving(values: ValueMap, higher: readonly ValueMap[]): ValueMap {
  const entries = Object.entries(values).flatMap(([key, value]): [string, Value][] => {
    const rivals = higher.map((map) => childOf(map, key)).filter((rival) => rival !== undefined)
    if (rivals.length === 0) return [[key, value]]
    const rest = isMap(value) && rivals.every(isMap) ? surviving(value, rivals) : {}
    return Object.keys(rest).length > 0 ? [[key, rest]] : []
  })
  return Object.fromEntries(entries)
}
