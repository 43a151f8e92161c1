import { execFile } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { availableParallelism } from 'node:os'
import { dirname, join } from 'node:path'
import { messageOf } from '../../base/errors.ts'
import { Slots } from '../../base/slots.ts'
import { displayPath } from '../../io/read-file.ts'
import { makeScratch } from '../../io/scratch.ts'

export type Built = { ok: true; yaml: string } | { ok: false; reason: string }

const PROGRAMS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const
const TIMEOUT_SECONDS = 120
const MAX_OUTPUT_MIB = 256

/** How many run at once. */
export const PARALLEL_RUNS = Math.min(4, availableParallelism())
const SLOTS = new Slots(PARALLEL_RUNS)

/** Writes files into a temporary folder and builds `entry` there. Plugins, Helm and Git stay off. */
export async function runKustomize(files: ReadonlyMap<string, string | Buffer>, entry: string): Promise<Built> {
  const folder = makeScratch()
  try {
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true })
      writeFileSync(join(folder, path), content)
    }
    for (const [program, verb] of PROGRAMS) {
      const built = await SLOTS.run(() => buildWith(program, verb, folder, entry))
      if (built) return built
    }
    return { ok: false, reason: 'a kustomization needs kustomize or kubectl on the PATH' }
  } finally {
    // Not `removeScratch`, for which the other builds would wait.
    await rm(folder, { recursive: true, force: true })
  }
}

/** Nothing if the program is not there. */
function buildWith(program: string, verb: string, folder: string, entry: string): Promise<Built | undefined> {
  // Flux lifts this restriction too, and the folder holds nothing but what may be read.
  const args = [verb, '--load-restrictor=LoadRestrictionsNone', entry]
  const settings = {
    cwd: folder,
    // By default, Go spends a third of a short run on collecting garbage.
    env: { GOGC: '400', ...process.env, GIT_ALLOW_PROTOCOL: 'none' },
    timeout: TIMEOUT_SECONDS * 1000,
    maxBuffer: MAX_OUTPUT_MIB * 2 ** 20,
  }
  return new Promise((resolve) => {
    const fail = (reason: string): void => {
      resolve({ ok: false, reason })
    }
    try {
      execFile(program, args, settings, (error, stdout, stderr) => {
        if (!error) resolve({ ok: true, yaml: stdout })
        else if (error.code === 'ENOENT') resolve(undefined)
        else if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
          fail(`${program} printed more than ${MAX_OUTPUT_MIB} MiB`)
        else if (error.killed) fail(`${program} took more than ${TIMEOUT_SECONDS} seconds`)
        else if (typeof error.code === 'string') fail(`${program} could not be run (${error.code})`)
        else fail(readable(`${program}: ${reasonIn(stderr).replaceAll(folder, '')}`))
      }).stdin?.end()
    } catch (error) {
      fail(`${program} could not be run (${(error as NodeJS.ErrnoException).code ?? messageOf(error)})`)
    }
  })
}

/** Kustomize wraps the cause in a clause for each kustomization on the way, and names paths in the copy. */
function readable(reason: string): string {
  return reason
    .replace(/accumulat.*(?:accumulation of path|resources from|make target for path) '([^']*)': /, '$1: ')
    .replace(/': must build at directory: .*/, '')
    .replace(/(?:\.\/\.\.)?\/tree(\/[^\s'"]*)/g, (_, path: string) => displayPath(path))
}

/** Kustomize quotes what it cannot read, which may be a Secret's value. Each of these cuts such a quote out. */
const QUOTES: readonly [RegExp, string][] = [
  [/literal sources .*/, 'a literal is not key=value'],
  [/(env source files: \[.*?\]): .*utf8.*/, '$1: not UTF-8 text; save it as UTF-8'],
  [/(env source files: \[.*?\]): ".*/, '$1: a line is not key=value'],
  [/\[patch: ".*/, 'that is written inline'],
  [
    /trouble configuring builtin (Patch\w+) with config.*/,
    'a patch is neither an object nor a list of operations ($1)',
  ],
  [/ with config: `.*/, ''],
  [/: node contents:.*/, ''],
]

function reasonIn(stderr: string): string {
  const [, firstLine = 'it failed'] = /^error: (.*)/im.exec(stderr) ?? []
  const reason = QUOTES.reduce((text, [quoted, plain]) => text.replace(quoted, plain), firstLine)
  const [repeatedKey] = /mapping key "[^"\n]*" already defined/.exec(stderr) ?? []
  return repeatedKey ? reason.replace(/(map\[string\].*)?yaml: unmarshal errors:$/, () => repeatedKey) : reason
}
