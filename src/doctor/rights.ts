// Asks the API server whether each server's ServiceAccount may do what that server does.
import { CHART_SOURCES, RELEASE_RESOURCES } from '../adapters/registry.ts'
import { switchedOn } from '../adapters/switches.ts'
import { groupBy } from '../base/group-by.ts'
import { listedBy, type Installed, type Server } from '../cluster/installed.ts'
import { inParallel, placeOf } from '../cluster/reader.ts'
import { REPORT_RESOURCES } from '../controller/report-store.ts'
import {
  CONFIG_MAP,
  EVENT,
  JOB,
  LEASE,
  NAMESPACE,
  POD,
  SECRET,
  SERVICE_ACCOUNT,
  type Resource,
} from '../kube/resources.ts'
import { CHART_PROFILES, OVERLAY, POLICY_KINDS } from '../policy/kinds.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { WEBHOOK_CONFIGURATIONS } from '../webhook/certificates/ca-bundle.ts'
import type { Examination } from './examination.ts'
import { COMPONENTS, covers, entriesIn, REINSTALL, serverOf, some, type Component } from './parts.ts'

const ACCESS_REVIEW: Resource = {
  group: 'authorization.k8s.io',
  versions: ['v1'],
  kind: 'SubjectAccessReview',
  plural: 'subjectaccessreviews',
}
const READ = 'get list watch'

/** As a SubjectAccessReview spells it. */
type Right = Record<'verb' | 'group' | 'resource' | 'subresource' | 'namespace' | 'name', string>

export async function checkRights(exam: Examination, installed: Installed): Promise<string> {
  const { namespace } = installed
  let asked = 0
  await exam.each(COMPONENTS, async (component) => {
    const server = await serverOf(exam, installed, component)
    if (!server) return
    const account = textAt(server.workload, 'spec', 'template', 'spec', 'serviceAccountName') ?? 'default'
    const title = `The ${component}'s ServiceAccount ${namespace}/${account}`
    await exam.attempt(async () => {
      if (!(await exam.find(SERVICE_ACCOUNT, namespace, account))) exam.fault(`${title} is missing.`, REINSTALL)
    })
    const needed = await rightsNeeded(exam, installed, component, server)
    const allowed = await inParallel(needed, (right) => isAllowed(exam, namespace, account, right))
    asked += needed.length
    const lacking = needed.filter((_, i) => !allowed[i])
    for (const [place, rights] of groupBy(lacking, (right) => placeOf(right.namespace))) {
      const phrases = Array.from(
        groupBy(rights, nameOf),
        ([name, same]) => `${same.map(({ verb }) => verb).join('/')} ${name}`,
      )
      exam.fault(
        `${title} may not ${some(phrases)} ${place}.`,
        `Its roles or their bindings have changed. ${REINSTALL}`,
      )
    }
  })
  return asked > 0
    ? `the ServiceAccounts have all ${asked} rights that were asked for`
    : 'no workload names a ServiceAccount'
}

function nameOf({ resource, group, subresource, name }: Right): string {
  return [[resource, group].filter(Boolean).join('.'), subresource, name].filter(Boolean).join('/')
}

async function rightsNeeded(
  exam: Examination,
  installed: Installed,
  component: Component,
  server: Server,
): Promise<Right[]> {
  const { flags } = server
  const rights: Right[] = []
  const need = (verbs: string, resources: readonly Resource[], where: Partial<Right> = {}): void => {
    for (const { group, plural: resource } of resources)
      for (const verb of verbs.split(' '))
        rights.push({ verb, group, resource, subresource: '', namespace: '', name: '', ...where })
  }
  const { name, namespace: own } = installed
  const isController = component === 'controller'
  const [releases, sources, reports] = await Promise.all([
    exam.served(switchedOn(RELEASE_RESOURCES, installed.adapters)),
    exam.served(switchedOn(CHART_SOURCES, installed.adapters)),
    exam.served(REPORT_RESOURCES),
  ])

  need(READ, [...POLICY_KINDS, NAMESPACE])
  if (flags.has('manage-certificates')) {
    need(`${READ} patch`, WEBHOOK_CONFIGURATIONS, { name })
    need('create', [SECRET], { namespace: own })
    need('get update', [SECRET], { namespace: own, name: `${name}-tls` })
  }
  if (isController) {
    need('patch', POLICY_KINDS, { subresource: 'status' })
    need('create', [LEASE], { namespace: own })
    need('get update', [LEASE], { namespace: own, name })
  }
  if (flags.has('renderer')) need('create patch delete', [CHART_PROFILES])
  for (const namespace of installed.watchNamespaces ?? ['']) {
    need(READ, [...releases, ...sources, OVERLAY], { namespace })
    need(isController ? READ : 'get', [CONFIG_MAP], { namespace })
    need('create patch', [EVENT], { namespace })
    if (flags.has('job-logs')) need('get', [POD], { namespace, subresource: 'log' })
    if (!isController) continue
    need('patch', releases, { namespace })
    need('patch', [OVERLAY], { namespace, subresource: 'status' })
    need('list watch', [JOB], { namespace })
    need('list watch create patch delete', reports, { namespace })
  }
  if (
    entriesIn('validate', installed.configuration).some((entry) => entry.name === 'sources' && covers(entry, SECRET))
  ) {
    const verbs = isController ? READ : flags.has('release-gate') ? 'get list' : 'get'
    const narrowed = listedBy(server, 'secret-namespaces')
    for (const namespace of narrowed ?? installed.watchNamespaces ?? ['']) need(verbs, [SECRET], { namespace })
  }
  return rights
}

async function isAllowed(exam: Examination, namespace: string, account: string, right: Right): Promise<boolean> {
  const spec = {
    user: `system:serviceaccount:${namespace}:${account}`,
    groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'],
    resourceAttributes: right,
  }
  const status = await exam.client.ask(ACCESS_REVIEW, spec, { signal: exam.signal })
  return getAt(status, ['allowed']) === true
}
