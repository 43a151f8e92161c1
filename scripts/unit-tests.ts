// Prints the compiled test files that start no other program: no API server, helm, browser or command line.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

const TESTS = join('build', 'test')
const STARTS_PROGRAMS = ['node:child_process', 'playwright-core']

/** Follows a test's helpers, and not the product's own code. */
function startsPrograms(file: string, seen = new Set<string>()): boolean {
  if (seen.has(file) || !file.startsWith(TESTS)) return false
  seen.add(file)
  return [...readFileSync(file, 'utf8').matchAll(/^(?:import|export .* from) .*?['"](.+)['"];$/gm)].some(
    ([, name = '']) =>
      name.startsWith('.') ? startsPrograms(join(dirname(file), name), seen) : STARTS_PROGRAMS.includes(name),
  )
}

const files = readdirSync(TESTS, { recursive: true, encoding: 'utf8' }).map((name) => join(TESTS, name))
console.log(files.filter((file) => file.endsWith('.test.js') && !startsPrograms(file)).join('\n'))
