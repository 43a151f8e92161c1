import { PassThrough } from 'node:stream'
import { WriteStream } from 'node:tty'
import t from 'tap'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { showProgress } from '../../src/cli/output/progress.ts'
import { allWithProgress, eachWithProgress, listenToProgress } from '../../src/io/progress.ts'
import { needs } from '../support/tools.ts'
import { helmRelease, tree } from './tree.ts'

const CLEAR = '\u001b[1G\u001b[2K'

/** Gives what has been written to standard error. */
function watch(t, isTTY) {
  const { cursorTo, clearLine } = WriteStream.prototype
  const stderr = Object.assign(new PassThrough(), { isTTY, columns: 60, cursorTo, clearLine })
  t.intercept(process, 'stderr', { value: stderr })
  t.intercept(process, 'env', { value: { ...process.env, TERM: 'xterm' } })
  listenToProgress(showProgress)
  return () => String(stderr.read() ?? '')
}

const review = (t) =>
  reviewPaths([tree(t, { 'kustomization.yaml': 'resources: [a.yaml]', 'a.yaml': helmRelease('a') }).root], {})

await t.test('a terminal gets one line, which is cleared at the end', needs('kustomize'), async (t) => {
  const written = watch(t, true)
  await review(t)
  const lines = ['Building kustomizations, 0 of 1 done', '', 'Judging releases, 0 of 1 done', '']
  t.equal(written(), lines.map((line) => CLEAR + line).join(''))
})

await t.test('a pipe gets nothing', needs('kustomize'), async (t) => {
  const written = watch(t, false)
  t.equal((await review(t)).releases.length, 1)
  t.equal(written(), '')
})

await t.test('a name stays text on one line, and a failure clears it too', async (t) => {
  const written = watch(t, true)
  const name = `a\n\u001b[31m${'b'.repeat(99)}`
  await t.rejects(eachWithProgress('Fetching', [name], String, () => Promise.reject(new Error('no'))))
  const [, line = '', rest] = written().split(CLEAR)
  t.match(line, /^Fetching, 0 of 1 done: a\P{Cc}+$/u)
  t.same([line.length < 60, rest], [true, ''])
})

await t.test('work that ends after another has failed leaves no line behind', async (t) => {
  const written = watch(t, true)
  const slow = new Promise<void>((resolve) => setImmediate(resolve))
  await t.rejects(allWithProgress('Rendering', [Promise.reject(new Error('no')), slow], (work) => work))
  await slow
  t.equal(written(), `${CLEAR}Rendering, 0 of 2 done${CLEAR}`)
})
