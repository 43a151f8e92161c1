// The namespaces that an installation is meant to govern, and whose writes the API server does not send to it.
import { count } from '../base/text.ts'
import { listedBy, type Installed } from '../cluster/installed.ts'
import { BYPASS_LABEL } from '../engine/index.ts'
import { NAMESPACE } from '../kube/resources.ts'
import { getAt } from '../values/tree.ts'
import type { Examination } from './examination.ts'
import { COMPONENTS, entriesOf, REINSTALL, selectsNamespace, serverOf, some } from './parts.ts'

/** The entries whose namespaceSelector the chart leaves to the user. */
const FREELY_SELECTING = ['pods', 'policies']

const RECORD_READERS = {
  webhook: { flag: 'release-gate', title: 'The release gate' },
  controller: { flag: 'release-records', title: 'The controller' },
}

export async function checkNamespaces(
  exam: Examination,
  installed: Installed,
  allowed: readonly string[],
): Promise<string> {
  const entries = ((await entriesOf(exam, installed)) ?? []).filter(({ name }) => !FREELY_SELECTING.includes(name))
  // `watchNamespaces` is read from the very selector that is in question here.
  const watched = installed.webhook ? listedBy(installed.webhook, 'watch-namespaces') : installed.watchNamespaces
  const unselected: string[] = []
  const governed: string[] = []
  for (const namespace of await exam.list(NAMESPACE, { metadataOnly: true })) {
    const { name } = namespace.metadata
    const isOwn = name === installed.namespace && name !== 'kube-system'
    if (isOwn || allowed.includes(name) || watched?.includes(name) === false) continue
    if (getAt(namespace, ['metadata', 'labels', BYPASS_LABEL]) !== undefined) {
      exam.fault(
        `Namespace ${name} is bypassed: nothing in it is checked, and no policy's values are added.`,
        `Run kubectl label namespace ${name} ${BYPASS_LABEL}- or, if it is meant, pass --allow-bypass ${name}`,
      )
    } else if (entries.every((entry) => selectsNamespace(entry, namespace))) governed.push(name)
    else unselected.push(name)
  }
  if (unselected.length > 0) exam.fault(`The webhook's namespaceSelector leaves out ${some(unselected)}.`, REINSTALL)
  await checkRecords(exam, installed, governed)
  return `${count(governed.length, 'namespace')} governed${watched ? '; it watches no others' : ''}`
}

/** Helm keeps its records in Secrets, so narrowing those narrows what is judged. */
function checkRecords(exam: Examination, installed: Installed, governed: readonly string[]): Promise<void> {
  return exam.each(COMPONENTS, async (component) => {
    const { flag, title } = RECORD_READERS[component]
    const server = await serverOf(exam, installed, component)
    const readable = server?.flags.has(flag) ? listedBy(server, 'secret-namespaces') : undefined
    const unseen = governed.filter((name) => readable?.includes(name) === false)
    if (unseen.length === 0) return
    exam.warn(
      `${title} judges no Helm record that is kept in a Secret in ${some(unseen)}.`,
      'Add each namespace in which you rely on that to secretNamespaces.',
    )
  })
}
