// What each step of writing to one object is given.
import type { Layer, Release } from '../../adapters/model.ts'
import type { Mirror } from '../../policy/model.ts'
import type { Path } from '../../values/tree.ts'
import type { Note } from '../findings.ts'
import type { Governance } from '../governance.ts'
import type { Requirements } from '../requirements.ts'
import type { Stack } from '../stack.ts'
import type { Subject } from '../subjects.ts'
import type { Draft } from './draft.ts'
import type { MadeEdit } from './image-selectors.ts'
import type { Writer } from './writer.ts'

/** What mutation knows of the release's past. */
export interface History {
  /** Puts back the earlier edits that immutable values rest on, and names any team's value that they hide. */
  keepImmutable: (draft: Draft, subject: () => Subject, governance: Governance, stored: Stack) => Note[]
  /** True when we last wrote at, or under, this field of the object. */
  wrote(field: Path): boolean
  /** True when undoing our edits put a team's value back at this place. */
  restored(layer: Layer, path: Path): boolean
  /** Writes a release's earlier image edits again, if its profile is in doubt. Returns them. */
  keepImages(draft: Draft, release: Release, mirrors: readonly Mirror[]): MadeEdit[]
}

export interface Job {
  required: Requirements
  writer: Writer
  history: History
  notes: Note[]
}
