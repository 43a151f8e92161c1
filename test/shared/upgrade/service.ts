// Stands in for the Service, so that a test decides which replica mutates and which validates.
import { once } from 'node:events'
import { createServer, request } from 'node:https'
import { SECRET } from '../../../src/kube/resources.ts'
import { NAMESPACE } from '../../chart/chart.ts'
import { getJson } from '../../chart/pod.ts'

/** Set `mutating` and `validating` on the result, each to a started pod. */
export async function startService(t, plane) {
  const { clusterIP, ports } = (await getJson(plane, 'service', 'valuesguard', '-n', NAMESPACE)).spec
  const { data } = await plane.client.get(SECRET, NAMESPACE, 'valuesguard-tls')
  const [cert, key] = ['tls.crt', 'tls.key'].map((name) => Buffer.from(data[name], 'base64'))
  const service = { mutating: undefined, validating: undefined }
  const server = createServer({ cert, key }, (incoming, outgoing) => {
    const { url: path, method, headers } = incoming
    const pod = path.startsWith('/mutate') ? service.mutating : service.validating
    const forwarded = request(pod.url + path, { method, headers, rejectUnauthorized: false }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    )
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()))
  })
  await once(server.listen(ports[0].port, clusterIP), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  return service
}
