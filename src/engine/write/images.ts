// Moves the images of one object to the mirror.
import type { ImageEdit, PullSecretList } from '../../images/model.ts'
import type { Mirror } from '../../policy/model.ts'
import { listAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import { getAt } from '../../values/tree.ts'
import { isEqual } from '../../values/value.ts'
import { noteOf, showPath, showValue } from '../findings.ts'
import type { Cause } from '../record.ts'
import { blindSpot, heldAt, isFromSecret, setsAnything, winnerAt, type Stack } from '../stack.ts'
import type { Job } from './job.ts'
import { noteHidden } from './hidden.ts'
import type { MadeEdit } from './image-selectors.ts'

const causeOf = ({ name }: Mirror, rule: 'mirror' | 'profile'): Cause => ({ by: `RegistryMirror/${name}`, rule })

/** Returns the edits that took effect. `kept`: earlier ones stand in for an unknown profile, and no guess joins them. */
export function writeImages(job: Job, kept: boolean): MadeEdit[] {
  const { required, writer, history } = job
  const { stack, mirrors } = required
  const plan = required.images(stack.values, mirrors)
  const edits = kept ? plan.edits.filter(({ tentative }) => !tentative) : plan.edits
  const isInUse = ({ path }: PullSecretList): boolean =>
    history.wrote(writer.fieldOf(path)) || listAt(stack.values, ...path).length > 0
  const pullSecrets = kept ? plan.pullSecrets.filter(isInUse) : plan.pullSecrets
  const { own, isOutranked } = writer.target
  const made = feasible(job, stack, edits)
    .filter(writer.target.imageEdits(edits))
    .map((edit) => writeImage(job, stack, edit))
  for (const list of pullSecrets) writePullSecrets(job, list)
  if (!isOutranked) return made
  const alone = required
    .images(own.values, mirrors)
    .edits.filter(({ kind, tentative }) => kind === 'move' || !(kept && tentative))
  for (const edit of writer.target.outrankedEdits(feasible(job, own, alone))) writeImage(job, own, edit)
  return made
}

/** A key that we add ranks below the team, so it waits while the team might be setting it out of our sight. */
function mustWait({ required, writer, history }: Job, { mirror, path }: ImageEdit | PullSecretList): boolean {
  return (
    mirror.whenUnreadable === 'Wait' && blindSpot(required.stack) !== undefined && !history.wrote(writer.fieldOf(path))
  )
}

/** The keys that spell one image change together or not at all: half of the change is a corrupt reference. */
function feasible(job: Job, stack: Stack, edits: readonly ImageEdit[]): readonly ImageEdit[] {
  if (!stack.layers.some((layer) => layer.secret === true || layer.unread)) return edits
  const isBlocked = (edit: ImageEdit): boolean =>
    [edit.path, ...edit.inputs].some((path) => isFromSecret(stack, path)) ||
    (edit.kind !== 'move' && !winnerAt(stack, edit.path)?.edit && mustWait(job, edit))
  const blocked = new Set(edits.filter(isBlocked).map(({ path }) => formatPath(path)))
  if (blocked.size === 0) return edits
  return edits.filter(({ path, inputs }) => ![path, ...inputs].some((input) => blocked.has(formatPath(input))))
}

function writeImage(job: Job, stack: Stack, edit: ImageEdit): MadeEdit {
  const { writer, notes } = job
  const { kind, path, value, mirror } = edit
  const winner = winnerAt(stack, path)
  const cause = causeOf(mirror, kind === 'move' ? 'mirror' : 'profile')
  const made = { edit, cause: writer.following(cause, path) }
  if (!winner || !writer.canEdit(winner) || !writer.replaceIn(winner, path, value, cause)) {
    const item = path.findLastIndex((step) => typeof step === 'number') + 1
    writer.put(path, value, made.cause, item)
  }
  if (kind !== 'move' && !winner?.edit && mirror.whenUnreadable === 'Wait') noteHidden(job, 'profile', path, mirror)
  if (kind !== 'switch') return made
  const message = `${showPath(stack, path)} was set to ${showValue(value)}, because the chart refuses mirrored images otherwise. That turns its check of images off.`
  notes.push(noteOf({ rule: 'profile', path, message, advisory: true }, stack.prefix, mirror))
  return made
}

function writePullSecrets(job: Job, list: PullSecretList): void {
  const { writer } = job
  const { path, items, mirror } = list
  const { values } = writer.own
  const held = heldAt(values, path)
  const isEmpty = !held || !setsAnything(held.value)
  const inline = writer.own.layers.some((layer) => layer.edit && getAt(layer.values, path) !== undefined)
  if (
    isEmpty
      ? !writer.target.takesAddition()
      : held.path.length < path.length || !(held.value === null || Array.isArray(held.value))
  )
    return
  if (!inline && mustWait(job, list)) return
  if (!inline && mirror.whenUnreadable === 'Wait') noteHidden(job, 'profile', path, mirror)
  const lacking = items.filter((item) => !listAt(values, ...path).some((other) => isEqual(item, other)))
  const cause = causeOf(mirror, 'profile')
  for (const item of lacking) {
    writer.editList(path, cause, (present, field) => {
      writer.draft.set([...field, present.length], item, cause)
    })
  }
}
