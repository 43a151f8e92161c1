// Plays the kubelet: runs a stored workload's one container as a process, with its own arguments, mounts and token.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { CONFIG_MAP, SECRET } from '../../src/kube/resources.ts'
import { startCli } from '../support/cli.ts'
import { succeeded } from '../support/process.ts'
import { call } from '../support/webhook.ts'

export async function getJson(plane, ...args) {
  return JSON.parse(succeeded(await plane.kubectl(['get', ...args, '--output', 'json'])))
}

async function filesOf(plane, namespace, { configMap, secret }) {
  if (configMap) return Object.entries((await plane.client.get(CONFIG_MAP, namespace, configMap.name)).data)
  const { data } = await plane.client.get(SECRET, namespace, secret.secretName)
  return Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64')])
}

/** Resolves once the readiness probe passes. A pod whose address is a Service's cluster IP gets that Service's calls. */
export async function startPod(t, plane, namespace, workload, address = '127.0.0.1') {
  const pod = (await getJson(plane, workload, '--namespace', namespace)).spec.template.spec
  const [{ args, ports, readinessProbe, volumeMounts = [] }] = pod.containers
  const root = mkdtempSync(join(plane.folder, 'pod-'))
  for (const { name, mountPath } of volumeMounts) {
    const volume = pod.volumes.find((volume) => volume.name === name)
    for (const [key, content] of await filesOf(plane, namespace, volume)) {
      const path = join(root, mountPath, key)
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(path, content)
    }
  }
  const expanded = args.map((arg) => arg.replace('$(POD_IP)', address).replace('=/', `=${root}/`))
  const KUBECONFIG = await plane.serviceAccountKubeconfig(namespace, pod.serviceAccountName)
  const process = startCli(expanded, { env: { KUBECONFIG } })
  t.teardown(() => process.stop())

  const { scheme, host = address, path, port } = readinessProbe.httpGet
  const url = `${scheme}://${host}:${ports.find(({ name }) => name === port).containerPort}`
  const probe = scheme === 'HTTPS' ? call : fetch
  await process.until(`${workload} is ready`, async () => (await probe(url + path)).status === 200)
  return { process, url }
}
