// The chart's own installation as files for an RKE2 or k3s server's manifests folder.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { jsonText } from '../base/text.ts'
import { HelmError, helmTemplate, RenderError } from '../charts/helm.ts'
import { parseImage, splitVersion } from '../images/reference.ts'
import type { Diagnostic } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { packagePath } from '../io/package-root.ts'
import { accessing } from '../io/read-file.ts'
import { readValueFlags, type ValueFlags } from '../io/value-flags.ts'
import { readPolicyFiles, type PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { isSet, listAt, textAt } from '../values/fields.ts'
import { getAt, mergeAll } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { CHART, joinManifests, namespaceManifest, splitManifests, type Manifest } from './chart.ts'
import { preloadWarnings } from './preloaded-images.ts'

export interface BootstrapOptions extends ValueFlags {
  policies: string[]
  image?: string
  namespace: string
}

export interface Bootstrap {
  /** The image that every server must have preloaded. */
  image: string
  files: Map<string, Manifest[]>
  warnings: Diagnostic[]
}

const CONFIG_MAP_BYTES = 2 ** 20

/**
 * In the order that a server applies them, ahead of every packaged chart. The entry that fails closed comes first:
 * it needs no CRD or namespace, and from then on no chart is stored unchecked.
 */
const FILES = {
  '00-valuesguard-1-webhooks.yaml': ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration'],
  '00-valuesguard-2-crds.yaml': ['CustomResourceDefinition'],
  '00-valuesguard-3-access.yaml': [
    'Namespace',
    'ServiceAccount',
    'ClusterRole',
    'ClusterRoleBinding',
    'Role',
    'RoleBinding',
  ],
}
const LAST_FILE = '00-valuesguard-4-workloads.yaml'

export async function bootstrap(options: BootstrapOptions): Promise<Bootstrap> {
  const { namespace } = options
  const policies = readPolicyFiles(options.policies)
  const rendered = await renderChart(valuesFor(options, policies), namespace)
  const files = intoFiles([
    ...rendered,
    ...(namespace === 'kube-system' ? [] : [namespaceManifest(namespace, 'privileged')]),
  ])
  const image = /^ +image: "(.*)"$/m.exec(rendered.find(({ kind }) => kind === 'DaemonSet')?.text ?? '')?.[1] ?? ''
  return {
    image,
    files,
    warnings: [...variableWarnings(policies), ...sealWarnings(policies), ...preloadWarnings(policies)],
  }
}

export function fileText(manifests: readonly Manifest[], image: string): string {
  return `# Made by \`valuesguard bootstrap\`. Image to preload: ${image}\n${joinManifests(manifests)}`
}

export function writeFiles({ files, image }: Bootstrap, folder: string): void {
  accessing(folder, () => {
    mkdirSync(folder, { recursive: true })
    for (const [name, manifests] of files) writeFileSync(join(folder, name), fileText(manifests, image))
  })
}

/** A variable with no value is a finding, and a cluster that has never booted has no values to give. */
function variableWarnings({ parsed, documents }: PolicyFiles): Diagnostic[] {
  return parsed.flatMap((one, i) => {
    if (!one.ok || one.kind !== 'ValuesPolicy' || one.resource.action !== 'Deny') return []
    const document = documents[i]
    return one.resource.variables.map((variable) => {
      const need =
        'configMap' in variable
          ? `ConfigMap ${variable.configMap.namespace}/${variable.configMap.name} has the key ${variable.configMap.key}`
          : `its namespace has the label ${variable.namespaceLabel}`
      return {
        level: 'warning',
        reason: `a packaged chart that ${one.name} matches is not installed until ${need}`,
        position: document && positionOf(document, ['spec', 'vars', variable.name]),
      }
    })
  })
}

/** A base is a policy that is protected, or that refuses releases without its values. */
function sealWarnings({ documents }: PolicyFiles): Diagnostic[] {
  return documents.flatMap((document) => {
    const { value } = document
    const has = (...field: string[]): boolean => isSet(getAt(value, ['spec', ...field]))
    const denies = (textAt(value, 'spec', 'action') ?? 'Deny') === 'Deny'
    const isBase = has('protect') || (denies && (has('enforce') || has('lock') || has('object', 'enforce')))
    if (value.kind !== 'ValuesPolicy' || !isBase || has('sealed')) return []
    const name = textAt(value, 'metadata', 'name') ?? ''
    const reason = `a cluster's owner can undo ${name} with a policy or an exception; set sealed: true to prevent that`
    return { level: 'warning', reason, position: positionOf(document) }
  })
}

function valuesFor({ image, ...flags }: BootstrapOptions, policies: PolicyFiles): ValueMap {
  const mirrorsPods = policies.objects.some((one) => one.kind === 'RegistryMirror' && getAt(one, ['spec', 'pods']))
  // On a node's own network, the chart's usual ports are often taken.
  const defaults = { webhook: { port: 9643, pods: { enabled: mirrorsPods } }, controller: { port: 9644 } }
  const values = readValueFlags(flags, defaults)
  if (getAt(values, ['certificates', 'mode']) === 'certManager') {
    throw new InputError('certificates.mode cannot be certManager: cert-manager does not run before the CNI')
  }
  if (getAt(values, ['webhook', 'enabled']) === false) {
    throw new InputError('webhook.enabled cannot be false: nothing would apply the policies')
  }
  const watched = listAt(values, 'watchNamespaces')
  if (watched.length > 0 && !watched.includes('kube-system')) {
    throw new InputError('watchNamespaces must include kube-system: the packaged charts would be installed unchecked')
  }
  const needed = { hostNetwork: { enabled: true }, policyFile: policyText(policies) }
  return mergeAll([values, image === undefined ? {} : imageValues(image), needed])
}

function imageValues(reference: string): ValueMap {
  const image = parseImage(reference)
  if (!image) throw new InputError(`--image ${reference} is not an image reference`)
  const [repository] = splitVersion(reference)
  return {
    global: { imageRegistry: '' },
    image: { registry: '', repository, tag: image.tag ?? '', digest: image.digest ?? '' },
  }
}

/** JSON, which every reader of YAML takes the same way. */
function policyText({ objects }: PolicyFiles): string {
  const text = objects
    .map(({ apiVersion, kind, metadata: { name, labels }, spec }) =>
      jsonText({ apiVersion, kind, metadata: { name, labels }, spec }),
    )
    .join('---\n')
  const bytes = Buffer.byteLength(text)
  if (bytes <= CONFIG_MAP_BYTES) return text
  throw new InputError(`the policies come to ${bytes} bytes, and a ConfigMap holds at most ${CONFIG_MAP_BYTES}`)
}

async function renderChart(values: ValueMap, namespace: string): Promise<Manifest[]> {
  try {
    const options = { releaseName: 'valuesguard', namespace, schema: true }
    return splitManifests(await helmTemplate(packagePath(CHART), JSON.stringify(values), options))
  } catch (error) {
    const fromHelm = error instanceof HelmError || error instanceof RenderError
    throw fromHelm ? new InputError(error.message.replace(/\s*\n\s*/g, ' ')) : error
  }
}

function intoFiles(manifests: readonly Manifest[]): Map<string, Manifest[]> {
  const ofKind = (kind: string): Manifest[] => manifests.filter((manifest) => manifest.kind === kind)
  const files = new Map(Object.entries(FILES).map(([name, kinds]) => [name, kinds.flatMap(ofKind)]))
  const placed = new Set([...files.values()].flat())
  return files.set(
    LAST_FILE,
    manifests.filter((manifest) => !placed.has(manifest)),
  )
}
