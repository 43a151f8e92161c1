// The flags are V8's own, so a new Node.js may ignore them. Each case needs a process to itself.
import { extname } from 'node:path'
import t from 'tap'
import { run } from '../support/process.ts'

const HEAP = new URL(`../../src/io/heap${extname(import.meta.url)}`, import.meta.url)

/** Keeps some of what it allocates for a while, which is what makes V8 grow the young generation. */
async function semiSpaceMiB(t, { large = false, flags = [] }) {
  const program = `
    import { getHeapSpaceStatistics } from 'node:v8'
    import { setImmediate } from 'node:timers/promises'
    import { allowLargerHeap, keepHeapSmall } from '${HEAP}'
    await keepHeapSmall()
    const recent = []
    for (let i = 0; i < 1500; i++) {
      if (${large}) allowLargerHeap()
      recent[i % 40] = new Array(12_000).fill(i)
      await setImmediate()
    }
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')
    console.log(Math.round((young.space_used_size + young.space_available_size) / 2 ** 20))`
  const { stdout, stderr } = await run(process.execPath, [...flags, '--input-type=module', '-e', program])
  t.equal(stderr, '', 'V8 knows each flag')
  return Number(stdout)
}

t.test("the young generation stays small, except for large reviews or by the user's own flag", async (t) => {
  t.equal(await semiSpaceMiB(t, {}), 4)
  t.equal(await semiSpaceMiB(t, { large: true }), 8)
  t.equal(await semiSpaceMiB(t, { flags: ['--max-semi-space-size=16'] }), 16)
})

t.test("the controller's full collections are those that give memory back", async (t) => {
  const isCompacted = async (call) => {
    const program = `
      import { compactHeapOften, keepHeapSmall } from '${HEAP}'
      await keepHeapSmall()
      ${call}
      const kept = Array.from({ length: 600 }, (_, i) => new Array(12_000).fill(i))`
    const { stdout, stderr } = await run(process.execPath, ['--trace-gc', '--input-type=module', '-e', program])
    t.match({ stdout, stderr }, { stdout: /Mark-Compact/, stderr: /^$/ })
    return stdout.includes('Mark-Compact (reduce)')
  }
  t.equal(await isCompacted('await compactHeapOften()'), true)
  t.equal(await isCompacted(''), false)
})
