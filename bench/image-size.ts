// What the image adds to its base: the files that the Dockerfile's last stage copies, Helm aside.
import { execFileSync } from 'node:child_process'
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { packagePath } from '../src/io/package-root.ts'
import { markdownTable } from './usage.ts'

const TARGET_MB = 30
const APP = '/app/'

/** Lays out in `folder` what the last stage lays out in /app. The build stage's /app is this checkout. */
function copyAs(stage: string, folder: string): void {
  if (/^(RUN|ADD) /m.test(stage)) throw new Error('the last stage has a step whose size this cannot tell')
  for (const [, words = ''] of stage.matchAll(/^COPY (?!--from=helm )(?:--from=build )?(.*)$/gm)) {
    const sources = words.replaceAll(APP, '').split(' ')
    const target = sources.pop() ?? ''
    for (const source of sources) {
      const to = join(folder, target, target.endsWith('/') ? basename(source) : '')
      cpSync(packagePath(source), to, { recursive: true, dereference: true })
    }
  }
}

export function benchImageSize(): string {
  const dockerfile = readFileSync(packagePath('Dockerfile'), 'utf8')
  const stage = dockerfile.slice(dockerfile.lastIndexOf('\nFROM '))
  const folder = mkdtempSync(join(tmpdir(), 'valuesguard-'))
  try {
    copyAs(stage, folder)
    // A copy that lacks something must not look small.
    const [, main = ''] = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(stage)?.[1] ?? '') as string[]
    execFileSync(process.execPath, [main.replace(APP, ''), 'test', 'policies'], { cwd: folder, stdio: 'pipe' })
    const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .map((path) => statSync(join(folder, path)))
      .filter((entry) => entry.isFile())
    const megabytes = files.reduce((sum, { size }) => sum + size, 0) / 1e6
    return markdownTable(
      ['Work', 'Files', 'MB', 'Target'],
      [['What the image adds to its base, Helm aside', String(files.length), megabytes.toFixed(1), String(TARGET_MB)]],
    )
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
