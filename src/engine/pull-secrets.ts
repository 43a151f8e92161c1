// A mirror names pull secrets, and somebody has to create them. Admission does not ask: it would wait for the read.
import { adapterOf } from '../adapters/registry.ts'
import { namespaceOf } from '../kube/object.ts'
import { refTo } from '../kube/reference.ts'
import { SECRET } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import { canonicalJson } from '../values/value.ts'
import { noteOf, publish } from './findings.ts'
import { inForce } from './governance.ts'
import type { Judgement } from './judge.ts'
import type { Context, Finding } from './model.ts'

/** Says nothing of a Secret that may not be read. */
export function missingPullSecrets({ release, governance, required }: Judgement, { objects }: Context): Finding[] {
  const { mirrors } = inForce(governance)
  if (!required || mirrors.every(({ imagePullSecrets }) => imagePullSecrets.length === 0)) return []
  const values = release.remote ? '' : canonicalJson(required.stack.values)
  const logins = release.members.flatMap((member) =>
    (adapterOf(member)?.pulls?.(member) ?? []).flatMap(({ login }) =>
      login ? [{ name: textAt(member, ...login), namespace: namespaceOf(member) }] : [],
    ),
  )
  return mirrors.flatMap((mirror) =>
    mirror.imagePullSecrets
      .filter((name) => mirrors.find((one) => one.imagePullSecrets.includes(name)) === mirror)
      .flatMap((name) => {
        const namespaces = new Set(logins.filter((login) => login.name === name).map(({ namespace }) => namespace))
        if (values.includes(JSON.stringify(name))) namespaces.add(release.identity.targetNamespace)
        return [...namespaces]
          .filter((namespace) => objects.get(refTo(SECRET, namespace, name)).state === 'missing')
          .map((namespace) => {
            const message = `The pull secret ${name} does not exist in the namespace ${namespace}, so the mirror may refuse the pull. Create it there.`
            return publish(noteOf({ rule: 'mirror', topic: 'pullSecret', advisory: true, message }, [], mirror))
          })
      }),
  )
}
