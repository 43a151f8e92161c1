// Whose a value is: the team's, ours, or a vendor's. A vendor is a distribution or an operator that ships a release.
// Rules report whatever they see, and `exempt` alone decides what is held against the team.
import type { Layer, Release } from '../adapters/model.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { sameRef } from '../kube/reference.ts'
import { getAt, type Path } from '../values/tree.ts'
import { isMap } from '../values/value.ts'
import { isExcepted } from './demands.ts'
import { isRefusal, type Note, type Observation } from './findings.ts'
import type { Binding } from './governance.ts'
import type { RuleName } from './model.ts'
import type { Requirements } from './requirements.ts'
import { winnerAt } from './stack.ts'

/** What a rule's findings are about, which decides whom they concern. */
type Target = 'layerValue' | 'effectiveValue' | 'chart' | 'input' | 'image' | 'release'

const TARGETS: Partial<Record<RuleName, Target>> = {
  validate: 'effectiveValue',
  allowCharts: 'chart',
  input: 'input',
  mirror: 'image',
  profile: 'image',
  // Mutation must agree on these, so `conflictsWith` has asked `isTeamValue` already.
  enforce: 'release',
  ensure: 'release',
  source: 'release',
  // It weighs two versions of a value, and asks whose each is.
  immutable: 'release',
}

const ABOUT_ABSENCE: ReadonlySet<RuleName> = new Set(['enforce', 'ensure', 'validate', 'immutable', 'mirror'])

/** Nothing when the observation does not concern the team, and advice when a vendor's fault must not stop a boot. */
export function exempt(seen: Observation, required: Requirements, binding?: Binding): Observation | undefined {
  const { layer, path } = seen
  const { stack } = required
  const advisoryIf = (holds: boolean | undefined): Observation => (holds ? { ...seen, advisory: true } : seen)
  // What an opaque slot lacks cannot be told, and its channel stands for that.
  const isUnseen = !layer && stack.layers.some((one) => one.slot && one.unread?.state === 'opaque')
  if (isUnseen && ABOUT_ABSENCE.has(seen.rule)) return undefined
  const excepted = binding && path && isExcepted(binding, stack, path)
  switch (TARGETS[seen.rule] ?? 'layerValue') {
    case 'layerValue':
      if (excepted || (layer && !isTeamValue(layer, path ?? [], required))) return undefined
      return isOverridden(seen, required) ? { ...seen, dormant: true } : seen
    case 'effectiveValue':
      if (excepted || !isTeamResult(path ?? [], required)) return undefined
      return advisoryIf(stack.layers.every((one) => one.isVendorValue?.([])))
    case 'chart':
      return stack.vendored ? undefined : seen
    case 'input':
      return advisoryIf(layer?.isVendorValue?.([]))
    case 'image':
      if (seen.pending) return seen
      return advisoryIf(layer ? layer.isVendorValue?.(path ?? []) : stack.layers.some((one) => one.isVendorValue?.([])))
    case 'release':
      return seen
  }
}

export function isTeamValue(layer: Layer, path: Path, { baseline }: Requirements): boolean {
  return !layer.isVendorValue?.(path) && !baseline.wouldWrite(layer.values, path)
}

/** True when a layer sets a path, but no such value of the team's reaches Helm there. */
export function isOverridden({ path, value }: Pick<Observation, 'path' | 'value'>, required: Requirements): boolean {
  if (!path || value === undefined) return false
  const winner = winnerAt(required.stack, path)
  return !winner || isMap(getAt(required.stack.values, path)) !== isMap(value) || !isTeamValue(winner, path, required)
}

/** A default replaces a vendor's value, but never a team's. */
export function yieldsToDefault(layer: Layer, path: Path): boolean {
  return layer.isVendorValue?.(path) ?? false
}

/** True when the team answers for the effective value at a path, or for its absence. */
function isTeamResult(path: Path, required: Requirements): boolean {
  const { stack, baseline } = required
  if (getAt(stack.values, path) !== undefined) return hasTeamPart(path, required)
  const parent = path.slice(0, -1)
  return hasTeamPart(parent, required) || baseline.wouldWrite(stack.values, parent)
}

/** False when the value is ours or a vendor's throughout. The whole values are always the team's to get right. */
function hasTeamPart(path: Path, required: Requirements): boolean {
  const { stack, baseline } = required
  if (path.length === 0) return true
  if (baseline.wouldWrite(stack.values, path)) return false
  const value = getAt(stack.values, path)
  const keys = isMap(value) ? Object.keys(value) : []
  if (keys.length > 0) return keys.some((key) => hasTeamPart([...path, key], required))
  return winnerAt(stack, path)?.isVendorValue?.(path) !== true
}

/** Nobody could mend these from a distribution's own object, and refusing it would keep the cluster from booting. */
export function spareVendor(release: Release, written: KubeObject, notes: Note[]): Note[] {
  if (!release.vendored || release.parent || !sameRef(refOf(written), release.base)) return notes
  const isElsewhere = ({ rule, location, pending }: Note): boolean =>
    !pending &&
    (TARGETS[rule] === 'effectiveValue' || (location !== undefined && !sameRef(location.object, release.base)))
  return notes.map((note) => (isRefusal(note) && isElsewhere(note) ? { ...note, severity: 'warn' } : note))
}
