// Helm's records, made by hand.
import { gzipSync } from 'node:zlib'

export const pod = (spec = {}, image = 'quay.io/acme/web:1') =>
  JSON.stringify({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web' },
    spec: { containers: [{ name: 'web', image }], ...spec },
  })

export const packed = (bytes) => btoa(gzipSync(bytes).toString('base64'))

/** `home` is where it is stored. Other fields go into its content. */
export function record({
  name = 'web',
  home = 'default',
  version = 1,
  status = 'pending-install',
  chart = name,
  ...more
} = {}) {
  const content = {
    name,
    namespace: home,
    version,
    info: { status },
    chart: { metadata: { name: chart, version: '1.0.0' } },
    ...more,
  }
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'helm.sh/release.v1',
    metadata: {
      name: `sh.helm.release.v1.${name}.v${version}`,
      namespace: home,
      labels: { owner: 'helm', name, version: String(version), status },
    },
    data: { release: packed(JSON.stringify(content)) },
  }
}
