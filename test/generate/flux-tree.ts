// Repositories for Flux: a chain of Kustomizations, each of which applies a folder that may hold the next.
import { stringify } from 'yaml'
import type { Random } from './random.ts'

export interface FluxTree {
  /** `cluster/` holds the source and the first Kustomization, which is named `k0` and applies `apps/k0`. */
  files: Record<string, string>
  /** The source's `spec.ignore`. */
  ignored: string[]
}

export const SOURCE_URL = 'https://git.example.com/fleet'
const NAMESPACES = ['red', 'blue']
const TEXTS = ['one', 'two', '${ENV}', 'in-${ZONE:=north}', '${ENV^^}', '$${ENV}']

const object = (apiVersion: string, kind: string, metadata: object, rest: object): object => ({
  apiVersion,
  kind,
  metadata,
  ...rest,
})
const release = (metadata: object, spec: object): object =>
  object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', metadata, { spec })
const yaml = (value: unknown): string => stringify(value, { version: '1.1', aliasDuplicateObjects: false })

export function fluxTree(random: Random): FluxTree {
  const files: Record<string, string> = {}
  const maybe = <T>(odds: number, make: () => T): T | undefined => (random.oneIn(odds) ? make() : undefined)
  const write = (path: string, ...documents: unknown[]): void => {
    files[path] = documents.map(yaml).join('---\n')
  }
  const namespace = (odds = 2) => maybe(odds, () => random.pick(NAMESPACES))
  const labels = () => ({ [random.pick(['tier', 'team'])]: random.pick(['a', 'b']) })
  const values = () => ({
    [random.pick(['a', 'b', 'c'])]: random.pick([...TEXTS, 3, true]),
    deep: maybe(3, () => ({ [random.pick(['x', 'y'])]: [random.pick(TEXTS)] })),
  })
  const web = (name: string) =>
    release(
      { name, namespace: namespace(3), labels: maybe(2, labels) },
      { chart: { spec: { chart: 'web' } }, values: values(), valuesFrom: [{ kind: 'ConfigMap', name: 'settings' }] },
    )
  const workload = (name: string) => {
    const containers = ['nginx:1', 'redis'].map((image, i) => ({ name: `c${i}`, image }))
    return object('apps/v1', 'Deployment', { name }, { spec: { template: { spec: { containers } } } })
  }
  const patch = () => ({
    target: {
      kind: 'HelmRelease',
      name: maybe(3, () => random.pick(['web', 'own-web', 'flux-.*', 'base-.*', 'extra'])),
      namespace: namespace(3),
      labelSelector: maybe(4, () => random.pick(['tier=a', 'team', '!tier'])),
    },
    patch: yaml(
      random.oneIn(2)
        ? [{ op: 'add', path: `/spec/values/${random.pick(['a', 'b'])}`, value: random.pick(TEXTS) }]
        : release({ name: 'any' }, { values: random.oneIn(4) ? { a: null } : values() }),
    ),
  })
  const patches = () => maybe(2, () => random.some(1, 2, patch))
  const affixes = (word: string) => ({ namePrefix: maybe(3, () => `${word}-`), nameSuffix: maybe(4, () => `-${word}`) })
  const transforms = (word: string) => ({
    ...affixes(word),
    namespace: namespace(),
    patches: patches(),
    labels: maybe(3, () => [{ pairs: labels() }]),
    commonAnnotations: maybe(4, () => ({ note: word })),
    images: maybe(3, () => [{ name: 'nginx', ...random.pick([{ newTag: word }, { newName: `${word}/nginx` }]) }]),
  })

  const component = (name: string): string => {
    const hasRelease = random.oneIn(2)
    if (hasRelease) write(`parts/${name}/extra.yaml`, web(`extra${name}`))
    write(`parts/${name}/kustomization.yaml`, {
      apiVersion: 'kustomize.config.k8s.io/v1alpha1',
      kind: 'Component',
      resources: hasRelease ? ['extra.yaml'] : undefined,
      configMapGenerator: [{ name: `part${name}`, literals: [`env=${random.pick(TEXTS)}`] }],
      ...(random.oneIn(3) ? transforms('part') : { patches: patches() }),
    })
    return `../../parts/${name}`
  }

  const base = (folder: string): void => {
    write(`${folder}/all.yaml`, web('shared'), workload('shared'))
    write(`${folder}/unlisted.yaml`, web('unlisted'))
    write(`${folder}/kustomization.yaml`, { resources: ['all.yaml'], ...transforms('base') })
  }

  const withKustomization = (id: string, folder: string, resources: string[]): void => {
    const hasBase = random.oneIn(2)
    if (hasBase) base(`bases/${id}`)
    write(`${folder}/values.yaml`, values())
    write(`${folder}/patch.yaml`, release({ name: 'any' }, { values: values() }))
    write(`${folder}/names.yaml`, {
      nameReference: [{ kind: 'ConfigMap', fieldSpecs: [{ kind: 'HelmRelease', path: 'spec/valuesFrom/name' }] }],
    })
    const replacement = () => ({
      source: { kind: 'Deployment', name: 'worker', fieldPath: random.pick(['metadata.name', 'kind']) },
      targets: [{ select: { kind: 'HelmRelease' }, fieldPaths: ['spec.values.copy'], options: { create: true } }],
    })
    const own = transforms('own')
    write(`${folder}/${random.pick(['kustomization.yaml', 'kustomization.yml', 'Kustomization'])}`, {
      ...own,
      resources: hasBase ? [...resources, `../../bases/${id}`] : resources,
      components: maybe(3, () => [component(`${id}own`)]),
      patches: random.oneIn(3) ? [{ path: 'patch.yaml', target: { kind: 'HelmRelease' } }] : own.patches,
      configurations: maybe(2, () => ['names.yaml']),
      configMapGenerator: maybe(2, () => [{ name: 'settings', namespace: namespace(4), files: ['values.yaml'] }]),
      secretGenerator: maybe(4, () => [{ name: 'login', literals: ['user=me'] }]),
      generatorOptions: maybe(4, () => ({ disableNameSuffixHash: true, labels: labels() })),
      replacements: maybe(3, () => [replacement()]),
      replicas: maybe(5, () => [{ name: 'worker', count: 2 }]),
      unknownField: maybe(10, () => true),
    })
  }

  // Where `flux build` and the controllers read ignore rules differently, the tests of src/repo cover the controllers.
  const withoutKustomization = (folder: string): void => {
    const paths = ['.hidden/a.yaml', '.b.yaml', 'old/c.yml', 'old/keep.yaml', 'x/old/d.yaml', 'e.json', 'f.YAML']
    for (const [i, path] of [...paths, 'node_modules/g.yaml', 'x/h.draft.yaml'].entries()) {
      if (random.oneIn(2)) write(`${folder}/${path}`, web(`file${i}`))
    }
    if (random.oneIn(3)) base(`${folder}/nested`)
    const patterns = ['old/', '/old', '*.yml', '!keep.yaml', 'x/**/d.yaml', '.*', '# x', '!/x/', 'OLD', 'x/*', '[cd].*']
    for (const home of [folder, `${folder}/x`]) {
      if (random.oneIn(2)) files[`${home}/.sourceignore`] = random.some(1, 3, () => random.pick(patterns)).join('\n')
    }
  }

  const kustomization = (depth: number): object => {
    const id = `k${depth}`
    const folder = `apps/${id}`
    const hasNext = depth < 2 && random.oneIn(3)
    write(`${folder}/web.yaml`, web('web'), workload('worker'))
    if (hasNext) write(`${folder}/next.yaml`, kustomization(depth + 1))
    if (random.oneIn(3)) withoutKustomization(folder)
    else withKustomization(id, folder, hasNext ? ['web.yaml', 'next.yaml'] : ['web.yaml'])
    const missing = random.oneIn(6) ? ['../../parts/missing'] : []
    const spec = {
      interval: '1m',
      prune: true,
      path: `./${folder}`,
      sourceRef: { kind: 'GitRepository', name: 'fleet', namespace: 'flux-system' },
      targetNamespace: namespace(3),
      ...affixes('flux'),
      patches: patches(),
      // Both fields, because Flux before 2.9 replaces an entry of the same name, and later ones merge into it.
      images: maybe(3, () => [{ name: random.pick(['nginx', 'redis']), newName: 'flux/image', newTag: 'v2' }]),
      components: [...missing, ...(random.oneIn(2) ? [component(`${id}flux`)] : [])],
      ignoreMissingComponents: !random.oneIn(8),
      commonMetadata: maybe(3, () => ({ labels: labels(), annotations: maybe(2, () => ({ note: 'flux' })) })),
      postBuild: maybe(2, () => ({ substitute: { ENV: random.pick(['prod', '7']), ZONE: maybe(2, () => 'south') } })),
    }
    return object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', { name: id, namespace: 'flux-system' }, { spec })
  }

  const ignored = maybe(3, () => [random.pick(['*.draft.yaml', 'old/', '.hidden'])]) ?? []
  const spec = { url: SOURCE_URL, ignore: ignored.join('\n') }
  const metadata = { name: 'fleet', namespace: 'flux-system' }
  write('cluster/source.yaml', object('source.toolkit.fluxcd.io/v1', 'GitRepository', metadata, { spec }))
  write('cluster/first.yaml', kustomization(0))
  return { files, ignored }
}
