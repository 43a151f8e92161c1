// Our Pod Security levels and our list of cluster-scoped kinds, against a real API server.
import t from 'tap'
import { hasStatus } from '../../src/cluster/api-error.ts'
import { offencesOf } from '../../src/engine/rendered/pod-security.ts'
import { podOf } from '../../src/engine/rendered/workload.ts'
import { groupOf } from '../../src/kube/object.ts'
import { POD } from '../../src/kube/resources.ts'
import { scopesAmong } from '../../src/kube/scopes.ts'
import { generatePod } from '../generate/pods.ts'
import { Random } from '../generate/random.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { succeeded } from '../support/process.ts'

t.setTimeout(900_000)

const CASES = Number(process.env.VALUESGUARD_CASES ?? 300)
const LEVELS = ['baseline', 'restricted'] as const

/** The words by which the API server names each of our controls. */
const REASONS = {
  hostProcess: /hostProcess \(/,
  hostNamespaces: /host namespaces \(/,
  privileged: /privileged \(/,
  capabilities: /must not include .* in securityContext.capabilities.add/,
  hostPath: /hostPath volumes \(|restricted volume types? [^)]*"hostPath"/,
  hostPorts: /hostPort \(/,
  probeHosts: /probe or lifecycle host \(/,
  appArmor: /forbidden AppArmor profile/,
  seLinux: /seLinuxOptions \(/,
  procMount: /procMount \(/,
  seccomp: /must not set securityContext.seccompProfile.type/,
  sysctls: /forbidden sysctls \(/,
  volumeTypes: /restricted volume types? [^)]*"(?!hostPath)[a-zA-Z]+"(?:, "hostPath")?\)/,
  privilegeEscalation: /allowPrivilegeEscalation != false/,
  runAsNonRoot: /runAsNonRoot != true/,
  runAsUser: /runAsUser=0 \(/,
  seccompRequired: /must set securityContext.seccompProfile.type/,
  dropCapabilities: /must set securityContext.capabilities.drop/,
}

t.test('against an API server', needsControlPlane(), async (t) => {
  const plane = await ControlPlane.start({ crds: ['valuesguard'], flags: ['--allow-privileged=true'] })
  t.teardown(() => plane.stop())
  for (const level of LEVELS) await plane.createNamespace(level, { 'pod-security.kubernetes.io/enforce': level })

  /** The controls that the server holds against a pod. Nothing for a pod that is not valid at all. */
  const theirs = async (pod, namespace) => {
    try {
      await plane.client.create(POD, { ...pod, metadata: { ...pod.metadata, namespace } }, { dryRun: true })
      return { admitted: true, controls: [] }
    } catch (error) {
      if (hasStatus(error, 422)) return undefined
      if (!hasStatus(error, 403) || !error.message.includes('violates PodSecurity')) throw error
      return { admitted: false, controls: Object.keys(REASONS).filter((name) => REASONS[name].test(error.message)) }
    }
  }

  await t.test('generated pods break the same controls at both levels', async (t) => {
    const random = new Random(Number(process.env.VALUESGUARD_SEED ?? 1))
    const admitted = { baseline: 0, restricted: 0 }
    const broken = new Set()
    const differences = []
    for (let compared = 0; compared < CASES;) {
      const pod = generatePod(random)
      for (const level of LEVELS) {
        const expected = await theirs(pod, level)
        if (!expected) break
        const found = new Set(offencesOf(podOf(pod), level).map(({ control }) => control))
        // Where a profile is forbidden, the server does not go on to say that another is missing.
        if (found.has('seccomp')) found.delete('seccompRequired')
        const actual = { admitted: found.size === 0, controls: Object.keys(REASONS).filter((name) => found.has(name)) }
        if (JSON.stringify(actual) !== JSON.stringify(expected))
          differences.push(JSON.stringify({ level, expected, actual, pod }))
        for (const control of expected.controls) broken.add(control)
        if (expected.admitted) admitted[level]++
        if (level === 'restricted') compared++
      }
    }
    t.comment(`${CASES} pods; admitted: ${JSON.stringify(admitted)}; controls broken: ${broken.size}`)
    t.same(differences.slice(0, 5), [])
    t.ok(admitted.restricted > 0 && admitted.baseline > admitted.restricted && admitted.baseline < CASES)
    if (CASES >= 300) t.ok(broken.size >= Object.keys(REASONS).length - 1, 'nearly every control is tried')
  })

  await t.test('every kind that it serves has the scope that we take it to have', async (t) => {
    const rows = succeeded(await plane.kubectl(['api-resources', '--no-headers']))
      .trim()
      .split('\n')
    const scopeOf = scopesAmong([])
    const wrong = rows.filter((row) => {
      const [apiVersion, namespaced, kind] = row.trim().split(/\s+/).slice(-3)
      return scopeOf(groupOf(apiVersion), kind) !== (namespaced === 'true' ? 'Namespaced' : 'Cluster')
    })
    t.ok(rows.length > 50)
    t.same(wrong, [])
  })
})
