import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { displayPath } from '../../io/read-file.ts'

export type Built = { ok: true; yaml: string } | { ok: false; reason: string }

const PROGRAMS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const
const TIMEOUT_SECONDS = 120
const MAX_OUTPUT_MIB = 256

/** Writes files into a temporary folder and builds `entry` there. Plugins, Helm and Git stay off. */
export function runKustomize(files: ReadonlyMap<string, string | Buffer>, entry: string): Built {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'valuesguard-')))
  try {
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true })
      writeFileSync(join(folder, path), content)
    }
    return build(folder, entry)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

function build(folder: string, entry: string): Built {
  for (const [program, verb] of PROGRAMS) {
    // Flux lifts this restriction too, and the folder holds nothing but what may be read.
    const { error, status, stdout, stderr } = spawnSync(
      program,
      [verb, '--load-restrictor=LoadRestrictionsNone', entry],
      {
        cwd: folder,
        env: { ...process.env, GIT_ALLOW_PROTOCOL: 'none' },
        encoding: 'utf8',
        stdio: ['ignore', 'pipe', 'pipe'],
        timeout: TIMEOUT_SECONDS * 1000,
        maxBuffer: MAX_OUTPUT_MIB * 2 ** 20,
      },
    )
    const failure: NodeJS.ErrnoException | undefined = error
    const code = failure?.code
    if (code === 'ENOENT') continue
    if (code === 'ETIMEDOUT') return { ok: false, reason: `${program} took more than ${TIMEOUT_SECONDS} seconds` }
    if (code === 'ENOBUFS') return { ok: false, reason: `${program} printed more than ${MAX_OUTPUT_MIB} MiB` }
    if (error) return { ok: false, reason: `${program} could not be run (${code ?? error.message})` }
    if (status === 0) return { ok: true, yaml: stdout }
    return { ok: false, reason: readable(`${program}: ${reasonIn(stderr).replaceAll(folder, '')}`) }
  }
  return { ok: false, reason: 'a kustomization needs kustomize or kubectl on the PATH' }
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
