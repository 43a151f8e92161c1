import type { ObjectRef } from '../../kube/reference.ts'
import type { RuleSet } from '../../policy/model.ts'
import type { Report } from '../findings.ts'
import type { Binding } from '../governance.ts'
import type { Demand } from '../priority.ts'
import type { Requirements } from '../requirements.ts'
import type { Stack } from '../stack.ts'

/** One policy against one stack. */
export interface Check {
  binding: Binding
  rules: RuleSet
  required: Requirements
  /** The policy's demands that no stronger policy overrules. */
  demands: readonly Demand[]
  /** The object that is being written, if any. */
  written?: ObjectRef
  /** The same stack as it is stored, with its own sources as they stood. It gives nothing on a create. */
  stored?: () => Stack | undefined
  /** The keys at the top of any layer. Most locks name none of them, and a set tells that quickest. */
  topKeys: () => ReadonlySet<string>
  report: Report
}
