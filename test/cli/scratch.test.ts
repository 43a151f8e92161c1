import { extname } from 'node:path'
import t from 'tap'
import { run, succeeded } from '../support/process.ts'

const SCRATCH = new URL(`../../src/io/scratch${extname(import.meta.url)}`, import.meta.url)

t.test('the sweeper inherits no TMOUT, and has ended by the time that we do', async (t) => {
  const script = `
    import { subscribe } from 'node:diagnostics_channel'
    import { readFileSync } from 'node:fs'
    import { makeScratch, sweepScratchAfterKill } from '${SCRATCH}'
    let sweeper, environment = ''
    subscribe('child_process', (started) => (sweeper = started.process))
    sweepScratchAfterKill()
    makeScratch()
    while (!environment) environment = readFileSync('/proc/' + sweeper.pid + '/environ', 'utf8')
    process.on('exit', () => console.log(JSON.stringify([environment.includes('TMOUT'), sweeper.signalCode])))`
  const result = await run(process.execPath, ['--input-type=module', '--eval', script], { env: { TMOUT: '1' } })
  t.same(JSON.parse(succeeded(result)), [false, 'SIGKILL'])
})
