// Finds the real programs that tests run. As a script, it installs what is missing and prints where each one is.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { packagePath } from '../../src/io/package-root.ts'

const PACKAGES = {
  etcd: 'etcd=3.4.16',
  'kube-apiserver': 'kubernetes-server=1.34.3',
  kubectl: 'kubernetes-client=1.34.3',
  helm: 'kubernetes-helm=4.2.0',
  flux: 'flux=2.8.8',
  kustomize: 'kustomize=5.8.1',
  opa: 'opa=1.17.0',
  actionlint: 'actionlint=1.7.12',
}

/** `.ci/run` installs these with apt-get. */
const FROM_DEBIAN = ['docker-registry', 'skopeo'] as const

export type ToolName = keyof typeof PACKAGES | (typeof FROM_DEBIAN)[number]

const TOOLS = [...Object.keys(PACKAGES), ...FROM_DEBIAN] as ToolName[]
const CREATE = ['create', '--yes', '--quiet', '--override-channels', '--channel', 'conda-forge']
const PINS = Object.values(PACKAGES)
const PREFIX = packagePath('.tools', createHash('sha256').update(PINS.join()).digest('hex').slice(0, 8))

// The product's code and child processes then find the same programs as the tests.
process.env.PATH = [process.env.KUBEBUILDER_ASSETS, process.env.PATH, join(PREFIX, 'bin')]
  .filter(Boolean)
  .join(delimiter)

function locate(program: string, preferred?: string): string | undefined {
  const folders = [preferred, ...(process.env.PATH ?? '').split(delimiter)]
  return folders.flatMap((folder) => (folder ? [join(folder, program)] : [])).find((path) => existsSync(path))
}

/** Each caller installs beside the final folder and renames, so nobody sees half an installation. */
function install(micromamba: string): void {
  const staging = `${PREFIX}.${process.pid}`
  mkdirSync(dirname(PREFIX), { recursive: true })
  console.error(`# Installing ${PINS.join(' ')} from conda-forge into ${PREFIX}`)
  try {
    execFileSync(micromamba, [...CREATE, '--prefix', staging, ...PINS], { stdio: ['ignore', 'ignore', 'inherit'] })
    renameSync(staging, PREFIX)
  } catch (error) {
    if (!existsSync(PREFIX)) throw error
  } finally {
    rmSync(staging, { recursive: true, force: true })
  }
}

function findTool(name: ToolName): string | undefined {
  const micromamba = locate('micromamba')
  if (!locate(name) && micromamba && !existsSync(PREFIX)) install(micromamba)
  // kubectl must be within one minor version of the API server, and a system's own is often older.
  const apiServer = name === 'kubectl' ? locate('kube-apiserver') : undefined
  return locate(name, apiServer && dirname(apiServer))
}

function howToGet(names: readonly ToolName[]): string {
  return (
    `${names.join(', ')} not found. Put them on PATH or in KUBEBUILDER_ASSETS, or install micromamba ` +
    '(https://mamba.readthedocs.io), and the tests fetch them from conda-forge. ' +
    `${FROM_DEBIAN.join(' and ')} are Debian packages.`
  )
}

/** A program's path. Ask `needs` first, so that the test is skipped without it. */
export function tool(name: ToolName): string {
  const path = findTool(name)
  if (path === undefined) throw new Error(howToGet([name]))
  return path
}

/** Options for a tap test: it is skipped, loudly, unless the programs are there. */
export function needs(...names: ToolName[]): { skip: string | false } {
  const missing = names.filter((name) => !findTool(name))
  if (missing.length === 0) return { skip: false }
  console.error(`\n!!! SKIPPING TESTS: ${howToGet(missing)}\n`)
  return { skip: howToGet(missing) }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  if (needs(...TOOLS).skip) process.exitCode = 1
  else for (const name of TOOLS) console.log(tool(name))
}
