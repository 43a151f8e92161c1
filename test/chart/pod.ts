// Plays the kubelet: runs a stored workload's containers as processes, with their own arguments, mounts and token.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execPath } from 'node:process'
import { CONFIG_MAP, SECRET } from '../../src/kube/resources.ts'
import { MAIN } from '../support/cli.ts'
import { Process, succeeded } from '../support/process.ts'
import { call } from '../support/webhook.ts'

export async function getJson(plane, ...args) {
  return JSON.parse(succeeded(await plane.kubectl(['get', ...args, '--output', 'json'])))
}

/** The projected volume is the token, for which a kubeconfig stands in. */
async function filesOf(plane, namespace, { configMap, secret }) {
  if (configMap) return Object.entries((await plane.client.get(CONFIG_MAP, namespace, configMap.name)).data)
  if (!secret) return []
  const { data } = await plane.client.get(SECRET, namespace, secret.secretName)
  const items = secret.items ?? Object.keys(data).map((key) => ({ key, path: key }))
  return items.map(({ key, path }) => [path, Buffer.from(data[key], 'base64')])
}

/** Resolves once the readiness probe passes. A pod whose address is a Service's cluster IP gets that Service's calls. */
export async function startPod(t, plane, namespace, workload, address = '127.0.0.1', main = MAIN) {
  const pod = (await getJson(plane, workload, '--namespace', namespace)).spec.template.spec
  const [{ ports, readinessProbe }] = pod.containers
  const root = mkdtempSync(join(plane.folder, 'pod-'))
  for (const { name, mountPath } of pod.containers.flatMap(({ volumeMounts = [] }) => volumeMounts)) {
    const volume = pod.volumes.find((volume) => volume.name === name)
    mkdirSync(join(root, mountPath), { recursive: true })
    for (const [key, content] of await filesOf(plane, namespace, volume))
      writeFileSync(join(root, mountPath, key), content)
  }
  const KUBECONFIG = await plane.serviceAccountKubeconfig(namespace, pod.serviceAccountName)
  const [process, ...sidecars] = pod.containers.map(({ args }, i) => {
    const expanded = args.map((arg) => arg.replace('$(POD_IP)', address).replace('=/', `=${root}/`))
    const env = i === 0 ? { KUBECONFIG } : { TMPDIR: join(root, 'tmp') }
    const started = new Process(execPath, [main, ...expanded], { env })
    t.teardown(() => started.stop())
    return started
  })

  const { scheme, host = address, path, port } = readinessProbe.httpGet
  const url = `${scheme}://${host}:${ports.find(({ name }) => name === port).containerPort}`
  const probe = scheme === 'HTTPS' ? call : fetch
  await process.until(`${workload} is ready`, async () => (await probe(url + path)).status === 200)
  return { process, sidecars, url, root }
}
