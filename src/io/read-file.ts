import { existsSync, readFileSync, statSync } from 'node:fs'
import { isAbsolute, relative, resolve, sep } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { getSystemErrorMap } from 'node:util'
import { InputError } from './input-error.ts'

export const STDIN = '-'
export const STDIN_NAME = '<stdin>'

const MAX_MIB = 64
const MAX_BYTES = MAX_MIB * 2 ** 20
const TOO_LARGE = `larger than ${MAX_MIB} MiB; split it into several files`

/** Runs a file system call, and turns its failure into an InputError about `file`. */
export function accessing<T>(file: string, call: () => T): T {
  try {
    return call()
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException
    if (errno === undefined) throw error
    throw new InputError(getSystemErrorMap().get(errno)?.[1] ?? 'cannot be read', { file })
  }
}

export function readBytes(file: string): Buffer {
  return accessing(file, () => {
    if (statSync(file).size > MAX_BYTES) throw new InputError(TOO_LARGE, { file })
    return readFileSync(file)
  })
}

export function readText(file: string): string {
  return decode(readBytes(file), file)
}

let stdin: Promise<string> | undefined

/** Standard input is read once, so one stream can hold both policies and manifests. */
export function readStdin(): Promise<string> {
  return (stdin ??= drainStdin())
}

/** Nothing unless one of the paths is `-`. */
export async function stdinAmong(paths: readonly string[] = []): Promise<string | undefined> {
  return paths.includes(STDIN) ? readStdin() : undefined
}

async function drainStdin(): Promise<string> {
  async function* limited(): AsyncGenerator<Buffer> {
    let size = 0
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      size += chunk.length
      if (size > MAX_BYTES) throw new InputError(TOO_LARGE, { file: STDIN_NAME })
      yield chunk
    }
  }
  return decode(await buffer(limited()), STDIN_NAME)
}

function decode(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new InputError('not UTF-8 text; save it as UTF-8', { file })
  }
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile()
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory()
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way)
}

/** How a path is shown: from the working folder when it lies inside, as CI systems want it. */
export function displayPath(path: string): string {
  return isInside('.', path) ? relative('.', path) || '.' : resolve(path)
}
