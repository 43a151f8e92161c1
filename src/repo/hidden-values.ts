// Names the objects and files that give values to Helm in a way that no adapter reads.
import { readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import type { Position } from '../io/input-error.ts'
import { isFolder, readBytes } from '../io/read-file.ts'
import { groupOf } from '../kube/object.ts'
import { GROUP } from '../policy/kinds.ts'
import { isSet, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'

/** By `Kind.group`: the field that holds charts or their values. */
const HELM_FIELDS: Readonly<Record<string, string>> = {
  'GitRepo.fleet.cattle.io': 'spec',
  'HelmApp.fleet.cattle.io': 'spec',
  'ManagedChart.management.cattle.io': 'spec',
  'ClusterConfig.k0s.k0sproject.io': 'spec.extensions.helm',
  'Cluster.k0sctl.k0sproject.io': 'spec.k0s.config.spec.extensions.helm',
  'Release.helm.crossplane.io': 'spec',
  'Release.helm.m.crossplane.io': 'spec',
  'HelmChartProxy.addons.cluster.x-k8s.io': 'spec',
  'HelmReleaseProxy.addons.cluster.x-k8s.io': 'spec',
  'ClusterProfile.config.projectsveltos.io': 'spec.helmCharts',
  'Profile.config.projectsveltos.io': 'spec.helmCharts',
  'App.kappctrl.k14s.io': 'spec.template',
  'App.application.giantswarm.io': 'spec',
  'RootSync.configsync.gke.io': 'spec.helm',
  'RepoSync.configsync.gke.io': 'spec.helm',
}

/** Its patches look like objects, and are applied by the build. */
const FLUX_KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io'
const APPLICATION_SET = 'ApplicationSet.argoproj.io'

/** What an object must not create unseen. */
const LEADS_TO_HELM = new Set([
  ...RELEASE_RESOURCES.map(({ kind, group }) => `${kind}.${group}`),
  ...Object.keys(HELM_FIELDS),
  APPLICATION_SET,
  FLUX_KUSTOMIZATION,
])

/** The types that an adapter judges inside an object of another type. */
const JUDGED_INSIDE: Readonly<Record<string, readonly string[]>> = {
  'Cluster.provisioning.cattle.io': ['HelmChart.helm.cattle.io', 'HelmChartConfig.helm.cattle.io'],
}

function typeOf(value: Value): string {
  return `${textAt(value, 'kind') ?? ''}.${groupOf(textAt(value, 'apiVersion') ?? '')}`
}

/** The type of the first such object inside a value, as a tree or as text that may be a template. */
function embeddedIn(value: Value, judged: readonly string[] = []): string | undefined {
  if (typeof value === 'string') {
    if (!value.includes('spec:')) return undefined
    const words = (key: string): string[] =>
      [...value.matchAll(new RegExp(`\\b${key}: +["']?([\\w.-]+)`, 'g'))].map(([, word = '']) => word)
    const [kinds, groups] = [words('kind'), words('apiVersion')]
    return [...LEADS_TO_HELM].find((type) => {
      const [kind = '', ...group] = type.split('.')
      return !judged.includes(type) && kinds.includes(kind) && groups.includes(group.join('.'))
    })
  }
  if (typeof value !== 'object' || value === null) return undefined
  for (const child of Object.values(value)) {
    const found =
      isMap(child) && 'spec' in child && LEADS_TO_HELM.has(typeOf(child)) ? typeOf(child) : embeddedIn(child, judged)
    if (found) return found
  }
  return undefined
}

export function noteHiddenValues(object: ValueMap, position: () => Position, diagnostics: Diagnostics): void {
  const [type, kind] = [typeOf(object), textAt(object, 'kind')]
  if (kind === undefined || type === FLUX_KUSTOMIZATION || type.endsWith(`.${GROUP}`)) return
  const name = [kind, textAt(object, 'metadata', 'name') ?? []].flat().join('/')
  const field = HELM_FIELDS[type]
  if (field !== undefined && isSet(getAt(object, field.split('.')))) {
    diagnostics.skip('otherKind', `not judged: ${name} may give values to Helm in ${field}`, position())
  } else if (type === APPLICATION_SET && isSet(object.spec)) {
    diagnostics.skip('generator', `not judged: the Applications that ${name} generates`, position())
  } else {
    // Metadata may hold a copy of the object itself, as kubectl leaves one.
    const [made] = embeddedIn({ ...object, metadata: null, status: null }, JUDGED_INSIDE[type])?.split('.') ?? []
    if (made) diagnostics.skip('generator', `not judged: the ${made} inside ${name}`, position())
  }
}

/** A chart's templates are not read as manifests, but an "app of apps" makes its releases there. */
export function noteChartTemplates(chartFile: string, diagnostics: Diagnostics): void {
  const folder = join(dirname(chartFile), 'templates')
  if (!isFolder(folder)) return
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
    const file = join(folder, name)
    const [made] =
      (/\.(?:ya?ml|tpl)$/.test(name) ? embeddedIn(readBytes(file).toString()) : undefined)?.split('.') ?? []
    if (made) diagnostics.skip('template', `not judged: the ${made} that this template of a chart makes`, { file })
  }
}

/** The tool whose own file this is, if the file sets up Helm releases. */
export function toolConfiguredBy(text: string, file: string): string | undefined {
  const name = basename(file)
  // A GitRepo may name any file in place of a fleet.yaml.
  if ((name.includes('fleet') && /^helm:/m.test(text)) || /^targetCustomizations:/m.test(text)) return 'Fleet'
  if (name.startsWith('skaffold') && /^ *helm:/m.test(text)) return 'Skaffold'
  if (/^releases:/m.test(text) && (file.includes('helmfile') || /^[ -]+chart:/m.test(text))) return 'helmfile'
  return undefined
}
