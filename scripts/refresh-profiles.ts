// Verifies policies/profiles/ on archives of the charts in scripts/profiles.yaml, and adds a profile where none fits.
//   npm run profiles -- [--resume] FOLDER [NAME...]
// FOLDER/NAME/ holds a chart's archives, as `helm pull` names them. If it is missing, the newest is downloaded.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { InputError, InputErrors } from '../src/io/input-error.ts'
import { packagePath } from '../src/io/package-root.ts'
import { readProfiles, writeProfiles } from './profiles/profile-file.ts'
import { refresh } from './profiles/refresh.ts'
import { readSources, type Source } from './profiles/sources.ts'

const resume = process.argv.includes('--resume')
const [folder, ...only] = process.argv.slice(2).filter((argument) => argument !== '--resume')
const sources = readSources()
const unknown = only.find((wanted) => !sources.some(({ name }) => name === wanted))
if (folder === undefined || folder.startsWith('-') || unknown !== undefined) {
  console.error(
    unknown
      ? `scripts/profiles.yaml has no chart ${unknown}`
      : 'usage: npm run profiles -- [--resume] FOLDER [NAME...]',
  )
  process.exit(2)
}

const counts = { verified: 0, failed: 0, earlier: 0 }
for (const source of only.length > 0 ? only.flatMap((one) => sources.filter(({ name }) => name === one)) : sources) {
  const file = packagePath('policies', 'profiles', `${source.name}.yaml`)
  let profiles = readProfiles(file)
  const archives = archivesOf(source, join(folder, source.name))
  if (archives.length === 0) console.log(`${source.name}: no archives, so nothing was verified`)
  for (const archive of archives) {
    const done = profiles.flatMap(({ verifiedOn = [] }) => verifiedOn)
    if (resume && done.some((version) => archive === `${source.chart}-${version}.tgz`)) {
      counts.earlier++
      continue
    }
    try {
      const result = await refresh(join(folder, source.name, archive), source, profiles)
      profiles = result.profiles
      if (profiles.length > 0) writeProfiles(file, source, profiles)
      counts[result.verified ? 'verified' : 'failed']++
      console.log(`${archive}: ${result.verified ? '' : 'NOT VERIFIED: '}${result.outcome}`)
    } catch (error) {
      if (!(error instanceof InputError || error instanceof InputErrors)) throw error
      counts.failed++
      console.log(`${archive}: NOT VERIFIED: ${error.message}`)
    }
  }
}
console.log(`${counts.verified} verified, ${counts.failed} not verified, ${counts.earlier} left as verified earlier`)
if (counts.failed > 0) process.exitCode = 1

/** Newest first, so that a run that is cut short has covered the versions in most use. */
function archivesOf({ chart, repository }: Source, path: string): string[] {
  if (!existsSync(path)) {
    mkdirSync(path, { recursive: true })
    execFileSync('helm', ['pull', chart, '--repo', repository, '--destination', path], { stdio: 'inherit' })
  }
  return readdirSync(path)
    .filter((name) => name.endsWith('.tgz'))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
}
