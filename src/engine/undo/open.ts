// Takes our earlier edits out of an object, which leaves what the team wrote.
import type { KubeObject } from '../../kube/object.ts'
import type { Mirror } from '../../policy/model.ts'
import { limitProblem } from '../../values/limits.ts'
import { TreeEditor } from '../../values/tree-editor.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import type { EditRecord } from '../record.ts'
import { textFieldsOf, withParsedText } from './held.ts'
import { pathResolver } from './item-identity.ts'
import { oursIn } from './ours.ts'

export interface Opened {
  request: KubeObject
  /** The request without our edits. Its text fields hold their parsed values. */
  team: KubeObject
  record?: EditRecord
  /** Where a value that we had replaced is back. */
  restored: readonly Path[]
}

/** Nothing for an object too malformed to edit; validation says why. */
export function open(request: KubeObject, oldObject?: KubeObject, mirrors: readonly Mirror[] = []): Opened | undefined {
  const isText = (field: Path): boolean => typeof (getAt(request, field) ?? '') === 'string'
  const spec = request.spec ?? {}
  if (!isMap(spec) || limitProblem(spec) || !textFieldsOf(request).every(isText)) return undefined

  const parsed = withParsedText(request)
  const ours = oursIn(request, parsed, oldObject, mirrors)
  if (!ours) return { request, team: parsed, restored: [] }
  const { record, held } = ours

  const editor = new TreeEditor(parsed)
  const restored: Path[] = []
  const removals: Path[] = []
  const takeBack = (path: Path, was: Value | undefined): void => {
    if (was === undefined) removals.push(path)
    else editor.set(path, was)
    if (was !== undefined) restored.push(path)
  }
  for (const { edit, path, retagged } of held) {
    // A new tag is the team's own write, and is judged as one.
    if (retagged) editor.set(path, edit.was ?? null)
    else takeBack(path, edit.was)
  }

  // Innermost first, so that a map is empty by the time its turn comes; last items first, so that indices hold.
  const resolve = pathResolver(parsed.spec, record.edits)
  const steps = [
    ...removals.splice(0).map((path) => ({ path, was: undefined, container: false })),
    ...record.made.flatMap(({ at, was }) => {
      const path = resolve(at)
      return path ? [{ path: ['spec', ...path], was, container: true }] : []
    }),
  ].sort((a, b) => b.path.length - a.path.length || (Number(b.path.at(-1)) || 0) - (Number(a.path.at(-1)) || 0))
  for (const { path, was, container } of steps) {
    const value = editor.peek(path)
    if (container && !(typeof value === 'object' && value !== null && Object.keys(value).length === 0)) continue
    if (was === undefined) editor.remove(path)
    else takeBack(path, was)
  }
  return { request, team: editor.snapshot(), record, restored }
}
