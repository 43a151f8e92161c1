// The namespaces that an installation is meant to govern, and whose releases the API server does not send to it.
import { count } from '../base/text.ts'
import type { Installed } from '../cluster/installed.ts'
import { BYPASS_LABEL } from '../engine/index.ts'
import { NAMESPACE } from '../kube/resources.ts'
import { getAt } from '../values/tree.ts'
import type { Examination } from './examination.ts'
import { entriesOf, REINSTALL, selectsNamespace, some } from './parts.ts'

export async function checkNamespaces(
  exam: Examination,
  installed: Installed,
  allowed: readonly string[],
): Promise<string> {
  const entries = ((await entriesOf(exam, installed)) ?? []).filter(({ name }) => name === 'releases')
  const watched = installed.webhook?.flags.has('watch-namespaces') === false ? undefined : installed.watchNamespaces
  const unselected: string[] = []
  let governed = 0
  for (const namespace of await exam.list(NAMESPACE, { metadataOnly: true })) {
    const { name } = namespace.metadata
    const isOwn = name === installed.namespace && name !== 'kube-system'
    if (isOwn || allowed.includes(name) || watched?.includes(name) === false) continue
    if (getAt(namespace, ['metadata', 'labels', BYPASS_LABEL]) !== undefined) {
      exam.fault(
        `Namespace ${name} is bypassed: nothing in it is checked, and no policy's values are added.`,
        `Run kubectl label namespace ${name} ${BYPASS_LABEL}- or, if it is meant, pass --allow-bypass ${name}`,
      )
    } else if (entries.every((entry) => selectsNamespace(entry, namespace))) governed++
    else unselected.push(name)
  }
  if (unselected.length > 0) exam.fault(`The webhook's namespaceSelector leaves out ${some(unselected)}.`, REINSTALL)
  return `${count(governed, 'namespace')} governed`
}
