// Carries out the policies' demands on one object.
import { getAt } from '../../values/tree.ts'
import { conflictsWith, obstaclesIn, type Conflict } from '../conflicts.ts'
import { noteOf, showPath, showValue } from '../findings.ts'
import { isSameItem, type Demand } from '../priority.ts'
import type { Cause } from '../record.ts'
import { isTaken, unitOf } from '../rules/defaults.ts'
import { isWaived } from '../rules/enforce.ts'
import { blindSpot, heldAt, setsAnything, touches } from '../stack.ts'
import { noteHidden } from './hidden.ts'
import type { Job } from './job.ts'
import type { Writer } from './writer.ts'

function causeOf({ binding, rule, path, anchor }: Demand, writer: Writer): Cause {
  const by = `ValuesPolicy/${binding.policy.name}`
  if (anchor === undefined) return { by, rule }
  return writer.following({ by, rule: rule === 'ensure' ? rule : 'each' }, path.slice(0, anchor))
}

/** Defaults and enforced values. Ensured items follow in a pass of their own, since they may join a default list. */
export function writeValues(job: Job): void {
  const { required, writer } = job
  for (const demand of required.winners) {
    if (demand.rule === 'defaults' && !isWaived(writer.own, demand)) writeDefault(job, demand)
  }
  for (const demand of required.winners) {
    if (demand.rule === 'enforce' && !isWaived(writer.own, demand) && mayWrite(job, demand)) {
      writer.put(demand.path, demand.value, causeOf(demand, writer), demand.anchor)
    }
  }
}

function writeDefault(job: Job, demand: Demand): void {
  const {
    required: { stack },
    writer,
    history,
  } = job
  const { path, anchor, value } = demand
  if (!writer.target.takesAddition(anchor)) return
  const unit = unitOf(demand, stack)
  if (isTaken(writer.own, demand)) return
  // A higher object's override leaves the default where it is, or Helm would run once more when it comes or goes.
  const staysBelow = unit === path && !writer.own.layers.some((one) => one.assignment && touches(one, path, anchor))
  if (!(staysBelow && writer.target.isBase) && isTaken(stack, demand)) return
  // In a packaged chart, an overlay's values would pass for the distribution's.
  const edit = writer.draft.editAt(writer.fieldOf(unit))
  if (edit?.cause.rule === 'overlay' && edit.path.length > writer.fieldOf([]).length + (anchor ?? 0)) return
  if (blindSpot(stack) && !history.wrote(writer.fieldOf(path))) return
  writer.put(path, value, causeOf(demand, writer), anchor)
  noteHidden(job, 'defaults', path, demand.binding.policy)
}

/** Decides what happens when a team's value is in the way, and says so if it is replaced. */
function mayWrite({ required, writer, history, notes }: Job, demand: Demand): boolean {
  const { policy, rules } = demand.binding
  const conflicts = conflictsWith(demand, required)
  const yields = ({ loose, layer, path }: Conflict): boolean =>
    loose === true || policy.onConflict === 'Override' || (policy.action === 'Deny' && history.restored(layer, path))
  const standing = conflicts.filter((conflict) => !yields(conflict) && !writer.target.isAbove(conflict.layer))
  if (standing.length > 0) {
    // A violation that got into another object must not take effect by our stepping aside.
    const outranked = policy.action === 'Deny' && !standing.some(({ layer }) => writer.canEdit(layer))
    if (!outranked || !history.wrote(writer.fieldOf(demand.path))) return false
  }
  for (const { layer, path, loose } of conflicts) {
    // A value that only our record remembers is not in this write, which may well hold the enforced one.
    if (!writer.canEdit(layer) || history.restored(layer, path)) continue
    const verb = loose ? 'had another type, and was corrected to' : 'was replaced by the enforced'
    const message = `${showPath(required.stack, demand.path)} in ${layer.source} ${verb} ${showValue(demand.value)}.`
    notes.push(
      noteOf({ rule: demand.rule, path, layer, message, advisory: true }, required.stack.prefix, policy, rules.message),
    )
  }
  return true
}

export function writeItems(job: Job): void {
  const { required, writer, history } = job
  const { own, draft } = writer
  for (const demand of required.winners) {
    if (demand.rule !== 'ensure' || isWaived(own, demand)) continue
    const { path, value, anchor } = demand
    const held = heldAt(own.values, path, anchor)
    const hasList = held !== undefined && setsAnything(held.value)
    if (!hasList && !writer.target.takesAddition(anchor)) continue
    const inline = own.layers.some((layer) => layer.edit && getAt(layer.values, path) !== undefined)
    const couldHide = !inline && blindSpot(required.stack)?.unread?.state === 'opaque'
    if ((couldHide && !history.wrote(writer.fieldOf(path))) || !mayWrite(job, demand)) continue
    if (couldHide) noteHidden(job, 'ensure', path, demand.binding.policy)

    const cause = causeOf(demand, writer)
    for (const layer of own.layers) {
      if (layer.assignment && obstaclesIn(layer, demand, required).length > 0)
        writer.replaceIn(layer, path, [value], cause)
    }
    const effective = getAt(own.values, path)
    const named = Array.isArray(effective) ? effective.filter((item) => isSameItem(demand, item)) : []
    if (named.length > 0 && named.every((item) => required.baseline.meets(demand, item))) continue
    const spelt = writer.spelt(value, cause)
    writer.editList(path, cause, (items, field) => {
      const taken = items.flatMap((item, i) =>
        isSameItem(demand, item) || required.baseline.meets(demand, item) ? [i] : [],
      )
      const [first = items.length, ...surplus] = taken
      if (surplus.length > 0)
        draft.set(
          field,
          items.flatMap((item, i) => (i === first ? [spelt] : taken.includes(i) ? [] : [item])),
          cause,
        )
      else if (!required.baseline.meets(demand, items[first])) draft.set([...field, first], spelt, cause)
    })
  }
}
