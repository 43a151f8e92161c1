// While we cannot tell which profile is a chart's, what we wrote for its images stays.
import type { Release } from '../../adapters/model.ts'
import { once } from '../../base/once.ts'
import { isCurrentTarget, placeImage, placePrefix, type Placement } from '../../images/mirror.ts'
import { hasHost, isHost, isUnder, parsePrefix } from '../../images/reference.ts'
import { refOf, type KubeObject } from '../../kube/object.ts'
import { sameRef } from '../../kube/reference.ts'
import type { Mirror } from '../../policy/model.ts'
import { getAt, startsWith } from '../../values/tree.ts'
import { isEqual, isMap, mapStrings, type Value } from '../../values/value.ts'
import type { Context } from '../model.ts'
import { isUnnamed, profileOf } from '../profiles.ts'
import type { HeldEdit } from '../undo/held.ts'
import type { Opened } from '../undo/open.ts'
import type { History } from './job.ts'
import { heldEdits, retain, stepsInSlot } from './history.ts'

const BY_MIRROR = 'RegistryMirror/'

export function imageKeeper(opened: Opened, stored: KubeObject | undefined, context: Context): History['keepImages'] {
  if (!opened.record?.edits.some(({ by }) => by.startsWith(BY_MIRROR))) return () => []
  const held = once(() => heldEdits(opened, stored).filter(({ edit }) => edit.by.startsWith(BY_MIRROR)))
  return (draft, release, matching) => {
    const { inDoubt, learning } = profileOf(release, matching, context)
    if (!inDoubt) return []
    // A mirror may select by the very name that is unknown.
    const unnamed = isUnnamed(release)
    const mirrors = unnamed ? context.policies.mirrors.filter(({ action }) => action !== 'Audit') : matching
    const authors = new Map(mirrors.map((mirror) => [BY_MIRROR + mirror.name, mirror]))
    const layers = release.layers().filter(({ edit, place }) => edit && sameRef(place.object, refOf(opened.team)))
    const ours = held().filter(
      ({ edit, path }) =>
        authors.has(edit.by) && (unnamed || layers.some(({ place }) => startsWith(path, place.field))),
    )
    const names = ours.filter(({ value }) => isName(value))
    // With no sign that a profile was ever used, today's rules alone give the same edits.
    const wasProfiled = unnamed || learning !== undefined || names.some(({ edit }) => edit.rule === 'profile')
    if (!wasProfiled || names.length === 0 || !names.every((one) => isStillWanted(one, mirrors))) return []

    const kept = new Set(
      ours.filter((one) => !isDroppedSecret(one, mirrors) && !shadows(one, release, mirrors)).map(({ edit }) => edit),
    )
    retain(draft, opened, stored, (edit) => kept.has(edit))
    return names.flatMap(({ edit, value = '' }) => {
      const { by, rule, from } = edit
      const mirror = authors.get(by)
      return mirror && kept.has(edit) ? { edit: { value, mirror }, cause: { by, rule, ...(from && { from }) } } : []
    })
  }
}

function isName(value: Value | undefined): boolean {
  return typeof value === 'string' && (hasHost(value) || parsePrefix(value) !== undefined)
}

/** A mirror that has changed is no doubt about the chart: its old values go. */
function isStillWanted({ edit: { was }, value }: HeldEdit, mirrors: readonly Mirror[]): boolean {
  if (typeof value !== 'string' || !isCurrentTarget(value, mirrors)) return false
  if (typeof was !== 'string') return true
  const { state } = placeOf(was, mirrors)
  return state !== 'kept' && state !== 'outside'
}

function isDroppedSecret({ edit, path, value = null }: HeldEdit, mirrors: readonly Mirror[]): boolean {
  const isSecret = edit.rule === 'profile' && path.some((step) => /pullSecrets?$/i.test(String(step)))
  return isSecret && !namesPullSecret(value, mirrors)
}

function namesPullSecret(item: Value, mirrors: readonly Mirror[]): boolean {
  const name = isMap(item) ? item.name : item
  return mirrors.some(({ imagePullSecrets }) => imagePullSecrets.some((secret) => secret === name))
}

/** True when the team's value in another object is not the one that the edit was made for. */
function shadows({ edit, path, value }: HeldEdit, release: Release, mirrors: readonly Mirror[]): boolean {
  const steps = stepsInSlot(path, release)
  if (!steps || edit.was !== undefined) return false
  const layers = release.layers()
  const theirs = getAt(layers.findLast((layer) => !layer.edit && getAt(layer.values, steps))?.values, steps)
  if (edit.from === undefined) return theirs !== undefined
  if (Array.isArray(theirs) && Array.isArray(value)) return !isCopyOf(theirs, value, mirrors)
  if (typeof theirs !== 'string' || typeof value !== 'string') return true
  if (!isName(value)) return !theirs.endsWith(value) && !value.endsWith(theirs)
  const placed = placeOf(theirs, mirrors)
  return placed.state !== 'moved' || !(isUnder(placed.reference, value) || isHost(theirs))
}

function isCopyOf(theirs: readonly Value[], copy: readonly Value[], mirrors: readonly Mirror[]): boolean {
  const moved = (text: string): string => {
    const placed = placeOf(text, mirrors)
    return placed.state === 'moved' ? placed.reference : text
  }
  return (
    theirs.every((item, i) => isEqual(mapStrings(item, moved), mapStrings(copy[i] ?? null, moved))) &&
    copy.slice(theirs.length).every((item) => namesPullSecret(item, mirrors))
  )
}

function placeOf(text: string, mirrors: readonly Mirror[]): Placement {
  return isHost(text) ? placePrefix(text, mirrors) : placeImage(text, mirrors)
}
