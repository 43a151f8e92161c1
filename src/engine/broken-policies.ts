// A policy or mirror that does not compile judges nothing, and its releases must not look compliant for that.
import type { Release } from '../adapters/model.ts'
import { onlyAudits } from '../policy/broken.ts'
import { noteOf, type Note } from './findings.ts'
import { labelsOf } from './governance.ts'
import type { Context } from './model.ts'

/** One warning for each that may be meant for the release, and has no good version in force for it. */
export function noteBrokenPolicies({ identity, parent }: Release, { policies, objects }: Context): Note[] {
  if (policies.broken.length === 0) return []
  const identities = parent ? [identity, parent] : [identity]
  return policies
    .brokenFor(identities, (namespace) => labelsOf(namespace, objects))
    .map(({ kind, name, object }) => {
      const message = `This release is not judged by ${kind}/${name}, which does not compile.`
      const rule = kind === 'RegistryMirror' ? 'mirror' : 'input'
      return noteOf({ rule, message, advisory: true }, [], { name, action: onlyAudits(object) ? 'Audit' : 'Warn' })
    })
}
