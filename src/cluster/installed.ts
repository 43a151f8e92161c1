// Finds the installations of valuesguard in a cluster, by the objects that the chart makes.
import { posix } from 'node:path'
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { OPTIONAL_ADAPTERS, switchOf, type SwitchedOn } from '../adapters/switches.ts'
import { namespaceOf, type KubeObject } from '../kube/object.ts'
import { CONFIG_MAP, DAEMON_SET, DEPLOYMENT, resourceName, VALIDATING_WEBHOOKS } from '../kube/resources.ts'
import { listAt, textAt, textsAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type Value } from '../values/value.ts'
import { placeOf, type Reader } from './reader.ts'

const OURS = { labelSelector: 'app.kubernetes.io/name=valuesguard' }

/** One of our two servers, as its workload starts it. */
export interface Server {
  workload: KubeObject
  /** The values of each flag, by its long name without dashes. A switch has none. */
  flags: ReadonlyMap<string, readonly string[]>
}

export interface BakedFile {
  /** Such as `ConfigMap valuesguard/valuesguard-policies policies.yaml`. */
  file: string
  text: string
}

export interface Installed {
  name: string
  /** Its own. */
  namespace: string
  /** Its ValidatingWebhookConfiguration. This and the servers are absent when missing or refused. */
  configuration?: KubeObject | undefined
  webhook?: Server | undefined
  controller?: Server | undefined
  /** Absent: all. */
  watchNamespaces?: readonly string[] | undefined
  policySelector?: string | undefined
  adapters?: SwitchedOn
  baked: BakedFile[]
  /** False when its flags or its baked policies could not be read. */
  complete: boolean
  /** What is wrong with its baked policies, other than a right that `reader.missingRights` names. */
  problems: string[]
}

export interface Installations {
  installations: Installed[]
  /** False when a lack of rights may hide one. */
  complete: boolean
}

type Seed = Pick<Installed, 'name' | 'namespace' | 'configuration' | 'watchNamespaces' | 'policySelector' | 'adapters'>

/**
 * Any team can label a workload as ours, so workloads are searched only when no webhook configuration leads to one.
 * The rights that were missing are noted in `reader`.
 */
export async function findInstallations(reader: Reader): Promise<Installations> {
  const seeds: Seed[] = []
  const listed = await reader.tryEach(VALIDATING_WEBHOOKS, {}, (object) => seeds.push(...configuredBy(object)))
  const searched = seeds.length > 0 || (await searchWorkloads(reader, seeds))
  const complete = listed !== 'forbidden' || searched
  if (!complete) reader.refused(resourceName(VALIDATING_WEBHOOKS), placeOf(undefined))
  return { installations: await Promise.all(seeds.map((seed) => readInstallation(reader, seed))), complete }
}

/** Our configuration leaves out the namespace that we run in, unless that is kube-system. It may name no Service. */
function configuredBy(configuration: KubeObject): Seed[] {
  const [entry, policies] = ['releases', 'policies'].map((name) =>
    listAt(configuration, 'webhooks').find((one) => textAt(one, 'name') === `${name}.valuesguard.dev`),
  )
  if (!entry) return []
  const namespacesThatAre = (operator: string): string[] | undefined => {
    const expression = listAt(entry, 'namespaceSelector', 'matchExpressions').find(
      (one) => textAt(one, 'key') === 'kubernetes.io/metadata.name' && textAt(one, 'operator') === operator,
    )
    return expression === undefined ? undefined : textsAt(expression, 'values')
  }
  const namespace = namespacesThatAre('NotIn')?.[0]
  const { name } = configuration.metadata
  const labels = getAt(policies, ['objectSelector', 'matchLabels'])
  const terms = Object.keys(isMap(labels) ? labels : {}).map((key) => `${key}=${textAt(labels, key) ?? ''}`)
  return [
    {
      name,
      namespace: namespace ?? 'kube-system',
      configuration,
      watchNamespaces: namespacesThatAre('In'),
      policySelector: terms.join() || undefined,
      adapters: adaptersCalledBy(entry),
    },
  ]
}

function adaptersCalledBy(entry: Value): SwitchedOn {
  const called = RELEASE_RESOURCES.filter(({ group, plural }) =>
    listAt(entry, 'rules').some(
      (rule) => textsAt(rule, 'apiGroups').includes(group) && textsAt(rule, 'resources').includes(plural),
    ),
  )
  const names = new Set(called.flatMap((resource) => switchOf(resource) ?? []))
  return names.size > 0 ? [...names] : undefined
}

/** The optional adapters whose kinds a command reads. In a cluster with no installation, it previews them all. */
export function adaptersIn({ installations, complete }: Installations): SwitchedOn {
  if (installations.length === 0 && complete) return OPTIONAL_ADAPTERS
  return installations.flatMap(({ adapters = [] }) => adapters)
}

/** Resolves with false when that is forbidden. */
async function searchWorkloads(reader: Reader, seeds: Seed[]): Promise<boolean> {
  const add = (workload: KubeObject): void => {
    const [name, namespace] = [/^(.+)-(?:webhook|controller)$/.exec(workload.metadata.name)?.[1], namespaceOf(workload)]
    if (name && !seeds.some((seed) => seed.name === name && seed.namespace === namespace))
      seeds.push({ name, namespace })
  }
  const outcomes = [await reader.tryEach(DEPLOYMENT, OURS, add), await reader.tryEach(DAEMON_SET, OURS, add)]
  return !outcomes.includes('forbidden')
}

async function readInstallation(reader: Reader, seed: Seed): Promise<Installed> {
  const { name, namespace } = seed
  const installed: Installed = { ...seed, baked: [], complete: true, problems: [] }
  const find = async (resource: typeof CONFIG_MAP, named: string): Promise<KubeObject | undefined> => {
    const lookup = await reader.lookUp(resource, namespace, named)
    if (lookup.state === 'unreadable') installed.complete = false
    return lookup.state === 'found' ? lookup.object : undefined
  }
  const webhook = (await find(DEPLOYMENT, `${name}-webhook`)) ?? (await find(DAEMON_SET, `${name}-webhook`))
  // The webhook gives the verdict, so once it is found, nothing else is missed.
  const controller = webhook
    ? await reader.find(DEPLOYMENT, namespace, `${name}-controller`)
    : await find(DEPLOYMENT, `${name}-controller`)
  if (webhook) installed.complete = true
  installed.webhook = webhook && serverOf(webhook)
  installed.controller = controller && serverOf(controller)

  const server = installed.webhook ?? installed.controller
  installed.watchNamespaces ??= listedBy(server, 'watch-namespaces')
  installed.adapters = listedBy(server, 'adapters') ?? seed.adapters
  if (server) installed.policySelector = server.flags.get('policy-selector')?.at(-1)
  for (const path of server?.flags.get('policies') ?? []) {
    const mounted = server && mountedAt(server.workload, path)
    const configMap = mounted && (await find(CONFIG_MAP, mounted.configMap))
    const files = configMap ? filesIn(configMap, mounted.key) : []
    installed.baked.push(...files)
    if (files.length > 0 || (mounted && !configMap && reader.wasRefused(CONFIG_MAP))) continue
    installed.complete = false
    installed.problems.push(`installation ${name} reads policies from ${path}, which no ConfigMap holds`)
  }
  // With no workload, the servers run outside the cluster.
  const unmounted = server ? undefined : await find(CONFIG_MAP, `${name}-policies`)
  if (unmounted) installed.baked.push(...filesIn(unmounted, ''))
  return installed
}

/** The names that a flag lists. Undefined without the flag. */
export function listedBy(
  server: Server | undefined,
  flag: 'watch-namespaces' | 'secret-namespaces' | 'adapters',
): string[] | undefined {
  return server?.flags
    .get(flag)
    ?.at(-1)
    ?.split(',')
    .map((name) => name.trim())
}

/** Ours, among those that a mesh or an operator may have added. */
function containerOf(workload: KubeObject): Value | undefined {
  const containers = listAt(workload, 'spec', 'template', 'spec', 'containers')
  return containers.find((one) => ['webhook', 'controller'].includes(textAt(one, 'name') ?? '')) ?? containers[0]
}

function serverOf(workload: KubeObject): Server {
  const args = ['command', 'args'].flatMap((field) => textsAt(containerOf(workload), field))
  const flags = new Map<string, string[]>()
  for (const [i, arg] of args.entries()) {
    const [, flag, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(arg === '-p' ? '--policies' : arg) ?? []
    const value = attached ?? (args[i + 1]?.startsWith('-') ? undefined : args[i + 1])
    if (flag) flags.set(flag, [...(flags.get(flag) ?? []), ...(value === undefined ? [] : [value])])
  }
  return { workload, flags }
}

/** The ConfigMap that is mounted at a path. `key` is empty when the path is its whole folder. */
function mountedAt(workload: KubeObject, path: string): { configMap: string; key: string } | undefined {
  for (const mount of listAt(containerOf(workload), 'volumeMounts')) {
    const inside = posix.relative(textAt(mount, 'mountPath') ?? '/', posix.resolve('/', path))
    const volume = listAt(workload, 'spec', 'template', 'spec', 'volumes').find(
      (one) => textAt(one, 'name') === textAt(mount, 'name'),
    )
    const configMap = textAt(volume, 'configMap', 'name')
    if (configMap === undefined || inside.startsWith('..')) continue
    const file = textAt(mount, 'subPath') ?? inside
    const item = listAt(volume, 'configMap', 'items').find((one) => textAt(one, 'path') === file)
    return { configMap, key: textAt(item, 'key') ?? file }
  }
  return undefined
}

function filesIn(configMap: KubeObject, wanted: string): BakedFile[] {
  const data = getAt(configMap, ['data'])
  return Object.entries(isMap(data) ? data : {}).flatMap(([key, text]) =>
    typeof text === 'string' && (wanted ? key === wanted : /\.(ya?ml|json)$/.test(key))
      ? { file: `ConfigMap ${namespaceOf(configMap)}/${configMap.metadata.name} ${key}`, text }
      : [],
  )
}
