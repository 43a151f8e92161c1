// A control plane with the real webhook, controllers under the chart's own rights, and the server's audit log.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { REPORT_RESOURCES } from '../../src/controller/report-store.ts'
import { EVENT } from '../../src/kube/resources.ts'
import { render } from '../chart/chart.ts'
import { logsOf, startCli } from '../support/cli.ts'
import { ControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { startWebhook } from '../support/webhook.ts'
import { resourceOf, through } from '../webhook/fixtures.ts'

export const [REPORT, POLICY_REPORT] = REPORT_RESOURCES

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    {
      level: 'Metadata',
      userGroups: ['system:serviceaccounts'],
      verbs: ['create', 'update', 'patch', 'delete', 'get'],
    },
  ],
}

export async function setStage(t, { crds = undefined, flags = [], webhookOptions = undefined } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'valuesguard-audit-'))
  const [policyFile, auditLog] = [join(folder, 'policy.json'), join(folder, 'audit.log')]
  writeFileSync(policyFile, JSON.stringify(AUDIT_POLICY))
  const plane = await ControlPlane.start({
    crds,
    flags: [`--audit-policy-file=${policyFile}`, `--audit-log-path=${auditLog}`, ...flags],
  })
  const running = []
  t.teardown(async () => {
    await Promise.all(running.map((child) => child.stop()))
    await plane.stop()
    rmSync(folder, { recursive: true })
  })
  const webhook = await startWebhook(plane, await webhookOptions?.(plane))
  running.push(webhook)
  const api = through(plane)

  async function list(resource, options?) {
    const all = []
    for await (const object of plane.client.list(resource, options)) all.push(object)
    return all
  }

  const requests = () =>
    readFileSync(auditLog, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter(({ objectRef }) => objectRef && objectRef.resource !== 'leases')
      .map(({ verb, objectRef, requestURI, stageTimestamp }) => ({
        ...objectRef,
        verb,
        dryRun: requestURI.includes('dryRun'),
        at: Date.parse(stageTimestamp),
      }))

  return {
    ...api,
    plane,
    webhook,
    folder,
    list,

    /** Installs the chart's accounts and roles, and gives a way to start controllers under them. */
    async install(name = 'valuesguard', values = {}) {
      const objects = await render(values, { release: name })
      await plane.apply(objects.filter(({ kind }) => /Role|ServiceAccount/.test(kind)))
      const account = objects.find(
        ({ kind, metadata }) => kind === 'ServiceAccount' && /controller/.test(metadata.name),
      )
      const kubeconfig = await plane.serviceAccountKubeconfig('valuesguard', account.metadata.name)
      const common = ['--kubeconfig', kubeconfig, '--name', account.metadata.name.replace(/-controller$/, '')]
      const start = (...args) => {
        const child = startCli(['controller', ...common, '--port', '0', '--rate', '1000', ...args])
        running.push(child)
        return controllerOf(child)
      }
      return Object.assign(start, { kubeconfig })
    },

    /** What controllers ask of the API server from now on, their Leases aside. */
    record() {
      const start = requests().length
      const since = () => requests().slice(start)
      return {
        reads: () => since().filter(({ verb }) => verb === 'get'),
        trials: () => since().filter(({ dryRun }) => dryRun),
        writes: (resource?) =>
          since().filter((one) => one.verb !== 'get' && !one.dryRun && (!resource || one.resource === resource)),
      }
    },

    /** Resolves with an object's status once that is about its present spec and passes the test. */
    statusOf: (object, holds = (status) => Boolean(status), seconds = 120) =>
      eventually(
        `the status of ${object.metadata.name} passes ${holds}`,
        async () => {
          const { metadata, status } = await api.get(object)
          if (status?.observedGeneration !== metadata.generation) return undefined
          const conditions = Object.fromEntries(status.conditions.map((one) => [one.type, one]))
          if (holds({ ...status, ...conditions })) return { ...status, ...conditions }
          throw new Error(JSON.stringify(status))
        },
        seconds,
      ),

    stored: (object, holds) =>
      eventually(`${object.metadata.name} passes ${holds}`, async () => {
        const stored = await api.get(object)
        return holds(stored) && stored
      }),

    /** The controllers' Events about objects of one name. */
    eventsAbout: async (name, namespace = 'default') =>
      (await list(EVENT, { namespace, fieldSelector: `involvedObject.name=${name}` })).filter(({ source }) =>
        source.component.endsWith('-controller'),
      ),

    reportOn: async (name, namespace = 'default', resource = REPORT) =>
      (await list(resource, { namespace })).find(({ scope }) => scope.name === name),

    create: (object) => plane.client.create(resourceOf(object), object),
  }
}

function controllerOf(child) {
  const said = (text) => logsOf(child).filter(({ msg }) => msg.includes(text))
  const says = (text) => child.until(`the controller says "${text}"`, () => said(text)[0], 120)
  const get = async (path) => fetch((await says('listening')).url + path)
  const metric = async (name) => {
    const lines = (await (await get('/metrics')).text()).split('\n')
    return Number(lines.find((line) => line.startsWith(`valuesguard_${name} `))?.split(' ')[1])
  }
  return { process: child, said, says, get, metric }
}
