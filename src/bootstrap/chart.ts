// Plain manifests out of the bundled chart.
import { stringify } from 'yaml'

/** From the package's root. */
export const CHART = 'charts/valuesguard'

export interface Manifest {
  kind: string
  text: string
}

/** Splits what `helm template` prints for our chart, keeping each object's layout and comments. */
export function splitManifests(rendered: string): Manifest[] {
  return rendered.split(/^---\n/m).flatMap((document) => {
    const kind = /^kind: (\w+)$/m.exec(document)?.[1]
    return kind ? [{ kind, text: `${document.replace(/^# Source: .*\n/, '').trimEnd()}\n` }] : []
  })
}

export function joinManifests(manifests: readonly Manifest[]): string {
  return manifests.map(({ text }) => `---\n${text}`).join('')
}

export function namespaceManifest(name: string, podSecurity: 'restricted' | 'privileged'): Manifest {
  const metadata = { name, labels: { 'pod-security.kubernetes.io/enforce': podSecurity } }
  return { kind: 'Namespace', text: stringify({ apiVersion: 'v1', kind: 'Namespace', metadata }, { version: '1.1' }) }
}
