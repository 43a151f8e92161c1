// Runs the conformance cases against dist/, through the command line alone.
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { run } from '../support/process.ts'
import { needsShared, sharedPath } from './folder.ts'

t.setTimeout(900_000)

for (const name of ['core', 'channels', 'overlays', 'airgap', 'tenants', 'argo-rancher']) {
  t.test(`every case of ${name}.yaml passes`, needsShared, async (t) => {
    t.setTimeout(300_000)
    const args = [sharedPath('conformance/run.mjs'), sharedPath('conformance/cases', `${name}.yaml`)]
    const { status, stdout, stderr } = await run(process.execPath, args, { cwd: packagePath() })
    t.match(stdout + stderr, /^\d+ passed, 0 failed\n$/)
    t.equal(status, 0)
  })
}
