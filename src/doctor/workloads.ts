// Both servers must have their replicas ready. A dry-run write reaches only one of them.
import type { Installed } from '../cluster/installed.ts'
import { DAEMON_SET } from '../kube/resources.ts'
import { countAt } from '../values/fields.ts'
import type { Examination } from './examination.ts'
import { COMPONENTS, isSwitchedOff, REINSTALL, serverOf } from './parts.ts'

export async function checkWorkloads(exam: Examination, installed: Installed): Promise<string> {
  const { name, namespace } = installed
  const states: string[] = []
  await exam.each(COMPONENTS, async (component) => {
    const workload = (await serverOf(exam, installed, component))?.workload
    if (!workload) {
      // With neither workload, the servers run outside the cluster.
      if ((installed.webhook ?? installed.controller) && !(await isSwitchedOff(exam, installed, component)))
        exam.fault(`The workload ${namespace}/${name}-${component} is missing.`, REINSTALL)
      states.push(`${component}: no workload`)
      return
    }
    const title = `The ${workload.kind} ${namespace}/${workload.metadata.name}`
    const onEachNode = workload.kind === DAEMON_SET.kind
    const wanted = onEachNode
      ? countAt(workload, 'status', 'desiredNumberScheduled')
      : countAt(workload, 'spec', 'replicas')
    const ready = countAt(workload, 'status', onEachNode ? 'numberReady' : 'readyReplicas') ?? 0
    const describe = `kubectl -n ${namespace} describe pods -l app.kubernetes.io/component=${component}`
    states.push(`${component}: ${ready} of ${wanted ?? 0} ready`)
    if (!onEachNode && wanted === 0) exam.fault(`${title} is scaled to 0.`, REINSTALL)
    else if (countAt(workload, 'status', 'observedGeneration') === undefined)
      exam.warn(`${title} has no status yet.`, 'If it stays so, see whether kube-controller-manager runs.')
    else if (ready < (wanted ?? 0) || ready === 0)
      exam.fault(`${title} has ${ready} of ${wanted ?? 0} pods ready.`, `Read their Events: ${describe}`)
  })
  return states.sort().join('; ')
}
