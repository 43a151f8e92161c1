// Runs a page's uninstall steps as they are written, and finds what they leave.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { packagePath } from '../../src/io/package-root.ts'
import { eventually } from '../support/eventually.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { getJson } from './pod.ts'

/** `skip` matches the steps for another way of installing. */
export async function uninstall(plane, page, cwd, skip = /^$/) {
  const [section] = /^## Uninstalling$[^]*?(?=^## |$(?![^]))/m.exec(readFileSync(packagePath('docs', page), 'utf8'))
  for (const step of section.match(/^(kubectl|helm) .*/gm).filter((step) => !skip.test(step))) {
    const [program, ...args] = step.split(' ')
    // No controller runs that would finish the deletion of a namespace.
    const flags = program === 'kubectl' ? ['--wait=false', '--cache-dir', join(plane.folder, 'kubectl-cache')] : []
    succeeded(await run(tool(program), [...args, ...flags, '--kubeconfig', plane.kubeconfig], { cwd }))
  }
}

/** Every object of any kind whose address or labels name us, but for those that go with a deleted namespace. */
export async function remains(plane) {
  const served = succeeded(await plane.kubectl(['api-resources', '--verbs=list,delete', '--output=name']))
  // The API server makes and removes these itself.
  const kinds = served.match(/^(?!events|apiservices|ipaddresses).+/gm)
  const { items } = await getJson(plane, kinds.join(','), '--all-namespaces')
  const deleted = items
    .filter(({ kind, metadata }) => kind === 'Namespace' && metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name)
  return items
    .filter(({ kind, metadata }) => !deleted.includes(kind === 'Namespace' ? metadata.name : metadata.namespace))
    .filter(({ apiVersion, metadata: { name, namespace, labels } }) =>
      JSON.stringify([apiVersion, name, namespace, labels]).includes('valuesguard'),
    )
    .map(({ kind, metadata }) => `${kind}/${metadata.name}`)
}

/** A CRD stays until the API server has deleted its objects. */
export async function leavesNothing(t, plane) {
  let left
  await eventually('nothing is left', async () => (left = await remains(plane)).length === 0, 30).catch(String)
  t.same(left, [], "the manual's uninstall leaves nothing")
}
