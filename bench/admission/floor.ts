// The least that a webhook on this stack can cost: it parses the review and allows it.
import { readFileSync } from 'node:fs'
import { fastify } from 'fastify'

const [port = '', cert = '', key = ''] = process.argv.slice(2)
const app = fastify({ https: { cert: readFileSync(cert), key: readFileSync(key) }, bodyLimit: 7 * 1024 * 1024 })
// Fastify's own parser also scans for `__proto__`, which would raise the floor.
app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) => {
  done(null, JSON.parse(body.toString()))
})
app.post<{ Body: { request: { uid: string } } }>('/*', ({ body }) => ({
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  response: { uid: body.request.uid, allowed: true },
}))
await app.listen({ host: '127.0.0.1', port: Number(port) })
