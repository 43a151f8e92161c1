// Finds the installations in a cluster, and runs every check on each.
import { ClusterClient } from '../cluster/client.ts'
import { findInstallations, type Installed } from '../cluster/installed.ts'
import type { ConnectOptions } from '../cluster/kubeconfig.ts'
import { Reader } from '../cluster/reader.ts'
import { checkAdmission } from './admission.ts'
import { checkCertificates } from './certificates.ts'
import { checkConfigurations } from './configurations.ts'
import { checkLeader, checkRenderer } from './controller.ts'
import { checkCrds } from './crds.ts'
import { Examination, isHealthy, type CheckResult } from './examination.ts'
import { checkNamespaces } from './namespaces.ts'
import { checkPolicies, checkRollouts } from './policies.ts'
import { checkRights } from './rights.ts'
import { checkWorkloads } from './workloads.ts'

export interface DoctorOptions extends ConnectOptions {
  /** Absent: every installation. */
  name?: string
  /** For each check, in seconds. */
  timeout: number
  allowBypass?: readonly string[]
}

export interface Diagnosis {
  healthy: boolean
  checks: CheckResult[]
}

type Check = (exam: Examination, installed: Installed) => Promise<string>

const USUAL_NAME = 'valuesguard'

export async function diagnose(options: DoctorOptions): Promise<Diagnosis> {
  const client = await ClusterClient.connect(options)
  const run = (name: string, check: (exam: Examination) => Promise<string>): Promise<CheckResult> => {
    const exam = new Examination(client, options.timeout)
    return exam.run(name, () => check(exam))
  }
  const ofInstallation: Record<string, Check> = {
    configurations: checkConfigurations,
    certificates: checkCertificates,
    admission: checkAdmission,
    workloads: checkWorkloads,
    leader: checkLeader,
    renderer: checkRenderer,
    rights: checkRights,
    policies: checkPolicies,
    rollouts: checkRollouts,
    namespaces: (exam, installed) => checkNamespaces(exam, installed, options.allowBypass ?? []),
  }
  try {
    const found: Installed[] = []
    const general = await Promise.all([
      run('installations', (exam) => search(exam, options.name, found)),
      run('crds', checkCrds),
    ])
    const particular = found.flatMap((installed) =>
      Object.entries(ofInstallation).map(async ([name, check]) => ({
        installation: `${installed.namespace}/${installed.name}`,
        ...(await run(name, (exam) => check(exam, installed))),
      })),
    )
    const checks = [...general, ...(await Promise.all(particular))]
    return { healthy: checks.every(({ status }) => isHealthy(status)), checks }
  } finally {
    client.close()
  }
}

async function search(exam: Examination, name: string | undefined, found: Installed[]): Promise<string> {
  const reader = new Reader(exam.client)
  const { installations, complete } = await findInstallations(reader)
  found.push(...installations.filter((one) => name === undefined || one.name === name))
  if (!complete) {
    const guess = { name: name ?? USUAL_NAME, namespace: USUAL_NAME, baked: [], complete: false, problems: [] }
    const assumed = found.length > 0 ? '' : ` The checks assume ${guess.namespace}/${guess.name}.`
    if (assumed) found.push(guess)
    exam.unchecked(`You may not ${reader.missingRights ?? ''}.${assumed}`, 'Run doctor as a user who has this right.')
  } else if (found.length === 0) {
    exam.fault(
      `No webhook configuration or workload of ${name === undefined ? 'valuesguard' : `an installation called ${name}`} is in this cluster.`,
      'Install it, or name another cluster with --context.',
    )
  }
  return found.map((one) => `${one.namespace}/${one.name}`).join(', ')
}
