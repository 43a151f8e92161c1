import { withValue } from '../values/tree.ts'
import type { Action } from './model.ts'
import { parseResource, type Parsed } from './parse.ts'

/** A ValuesPolicy as it would be with another action, once that has reached every release. Other kinds stay as they are. */
export function withAction(parsed: Parsed, action: Action): Parsed {
  if (!parsed.ok || parsed.kind !== 'ValuesPolicy') return parsed
  if (parsed.resource.action === action && parsed.object.status === undefined) return parsed
  return parseResource(withValue(withValue(parsed.object, ['status'], undefined), ['spec', 'action'], action))
}
