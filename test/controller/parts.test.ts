import { setImmediate } from 'node:timers/promises'
import t from 'tap'
import { assess } from '../../src/controller/assess.ts'
import { helmErrorIn } from '../../src/controller/helm-error.ts'
import { backoffMs, WorkQueue } from '../../src/controller/queue.ts'
import { accountOf } from '../../src/controller/report.ts'
import { ReviewCache } from '../../src/controller/review-cache.ts'
import { preview } from '../../src/engine/index.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { runCli } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { helmRelease, ours, policy } from '../webhook/fixtures.ts'
import { blocksOfPage, page } from './fixtures.ts'

t.setTimeout(300_000)

const queueOf = (t, options) => {
  const queue = new WorkQueue({ concurrency: 2, isOpen: () => true, onError: () => {}, ...options })
  t.teardown(() => queue.stop())
  return queue
}

void t.test('a key that fails is retried later, and holds up no other', async (t) => {
  const done = []
  let failures = 0
  const work = async (key) => {
    if (key === 'bad' && failures === 0) throw new Error('bad')
    done.push(key)
  }
  const queue = queueOf(t, { concurrency: 1, work, onError: (_key, _error, count) => (failures = count) })
  for (const key of ['bad', 'a', 'b', 'a']) queue.add(key)
  await eventually('all are done', () => done.length === 3)
  t.same(done, ['a', 'b', 'bad'])
  t.same([1, 2, 3, 5000].map(backoffMs), [500, 1000, 2000, 300_000])
})

void t.test('a key that is added while in hand runs again afterwards, and stop waits for it', async (t) => {
  const finishers = []
  const queue = queueOf(t, { work: () => new Promise((finish) => finishers.push(finish)) })
  queue.add('a')
  await eventually('it runs', () => finishers[0])
  queue.add('a')
  queue.add('b')
  await eventually('the other runs', () => finishers[1])
  finishers[1]()
  await eventually('the other is done', () => queue.depth === 2)
  t.equal(finishers.length, 2)
  finishers[0]()
  await eventually('it runs again', () => finishers[2])
  const stopped = queue.stop()
  t.equal(await Promise.race([stopped, setImmediate('waiting')]), 'waiting')
  finishers[2]()
  await stopped
})

void t.test('a closed queue starts nothing, and the earlier of two times counts', async (t) => {
  const done = []
  let open = false
  const queue = queueOf(t, { isOpen: () => open, work: async (key) => done.push(key) })
  queue.add('a', 3_600_000)
  queue.add('a', 1)
  queue.add('a', 3_600_000)
  await eventually('its time has come', () => queue.depth === 1)
  await setImmediate()
  t.same(done, [])
  open = true
  queue.wake()
  await eventually('it is done', () => done[0])
})

void t.test('a change concerns the releases that it matched or now selects, and no others', async (t) => {
  const on = (name) => ({ match: [{ names: [name] }] })
  const base = policy('base', { ...on('a'), defaults: { x: 1 } })
  const mirror = ours('RegistryMirror', 'hub', { ...on('b'), mirrors: [{ from: '*', to: 'r.example.com' }] })
  const setOf = (...objects) => new PolicySet(objects.map(parseResource))
  const objects = { get: () => ({ state: 'missing' }), overlays: () => [] }
  const context = { policies: setOf(base, mirror), objects, now: 0 }
  const reviewed = new ReviewCache()
  for (const name of ['a', 'b', 'c']) {
    reviewed.entries.set(name, assess(preview(helmRelease(name), context).objects[0].after, context, 'ours').summary)
  }
  const concerned = ({ names = [], charts = [], withdrawal = false, labels = () => ({}) }, ...all) =>
    reviewed.concernedBy({ names: new Set(names), charts: new Set(charts), withdrawal }, setOf(...all), labels, 0)
  const labelled = policy('new', { match: [{ namespaceSelector: { matchLabels: { tier: 'one' } } }] })

  t.same(concerned({}, base, mirror), [])
  t.same(concerned({ names: ['ValuesPolicy/base'] }, policy('base', on('c')), mirror), ['a', 'c'])
  t.same(concerned({ names: ['RegistryMirror/hub'] }, base), ['b'])
  t.same(concerned({}, base, mirror, ours('ValuesException', 'e', { policy: 'base', ...on('*') })), ['a'])
  t.same(concerned({ charts: ['b', 'c'] }, base, mirror), ['b'], 'a profile needs a mirror')
  t.same(concerned({ withdrawal: true }, base, mirror), ['a'])
  t.same(concerned({}, base, mirror, labelled), [])
  t.same(concerned({ labels: () => undefined }, base, mirror, labelled), ['a', 'b', 'c'], 'labels that are not known')
})

void t.test("only Helm's last error line is taken from a log, bounded and on one line", async (t) => {
  t.equal(helmErrorIn('Error: tolerated\n+ helm install\nError: no room\r\n- detail\n', false), 'Error: no room')
  t.equal(helmErrorIn("+ echo 'Error: traced'\n", false), undefined)
  t.equal(helmErrorIn(`Error: ${'x'.repeat(1e6)}`, false).length, 700)
  t.equal(helmErrorIn('Error: \u001b[2J', false), 'Error: \\u001b[2J')
  t.equal(helmErrorIn('Error: https://me:p@ss@example.com/a is down', false), 'Error: https://example.com/a is down')
})

void t.test("where a Secret may be quoted, only Helm's own words are kept", async (t) => {
  const withheld = ": (the rest may quote a Secret, and stays in the job's log)"
  const place = 'Error: UPGRADE FAILED: execution error at (web/templates/a.yaml:3:4)'
  t.equal(helmErrorIn(`${place}: aHVudGVyMg== is too short`, true), place + withheld)
  t.equal(helmErrorIn('Error: hunter2: context deadline exceeded', true), `Error${withheld}`)
  t.equal(helmErrorIn('Error: cannot patch "a" with kind Secret: {"data":"x"}', false), `Error${withheld}`)
  const harmless = 'Error: INSTALLATION FAILED: context deadline exceeded'
  t.equal(helmErrorIn(harmless, true), harmless)
})

void t.test('a report and its Events are bounded, violations first, and survive the trip as UTF-8', async (t) => {
  const finding = (violation, i) => ({ rule: 'lock', severity: 'deny', violation, message: `${i}${'😀'.repeat(2000)}` })
  const findings = [finding(false, 0), ...Array.from({ length: 2000 }, (_, i) => finding(true, i))]
  const { report, notices } = accountOf(helmRelease('web'), findings)
  t.match(report.summary, { fail: 2000, warn: 1 })
  t.same([report.results.length, notices.length], [100, 20])
  t.ok(report.results.every(({ result, message }) => result === 'fail' && message.length <= 1000))
  t.ok(report.results.every(({ message }) => message.isWellFormed()))
})

void t.test("the manual's flags are the command's, and wrong usage exits 2", async (t) => {
  const example = blocksOfPage().find((block) => block.startsWith('valuesguard controller'))
  const [help, noCluster, badRate] = await Promise.all(
    [['controller', '--help'], example.trim().split(' ').slice(1), ['controller', '--rate', '0']].map((a) => runCli(a)),
  )
  const flagsIn = (text) => [...new Set(text.match(/--[a-z-]{3,}/g))].filter((flag) => flag !== '--help').sort()
  t.same(flagsIn(page().split('### Flags')[1].split('###')[0].replaceAll(/-{3,}/g, '')), flagsIn(help.stdout))
  t.match(noCluster, { status: 2, stderr: /kubeconfig/ })
  t.notMatch(noCluster.stderr, /\n\s+at /)
  t.match(badRate, { status: 2, stderr: /--rate.*such as 2 or 0\.5/ })
})
