import type { Release } from '../../adapters/model.ts'
import { unknownImageNames } from '../../images/unknown-images.ts'
import type { Mirror } from '../../policy/model.ts'
import { listAt } from '../../values/fields.ts'
import { getAt, startsWith, type Path } from '../../values/tree.ts'
import { isEqual } from '../../values/value.ts'
import { showPath, showValue, type Observation } from '../findings.ts'
import { isUnnamed } from '../profiles.ts'
import type { Requirements } from '../requirements.ts'
import { blindSpot, isComposed, isFromSecret, winnerAt } from '../stack.ts'
import { hasBase } from '../write-target.ts'
import { notJudged } from './unknown.ts'

/** The stored values should leave the mirrors nothing to do. Whatever is left stays outside. */
export function checkImages(
  required: Requirements,
  release: Release,
  report: (mirror: Mirror, observation: Observation) => void,
): void {
  const { stack, mirrors } = required
  if (mirrors.length === 0) return
  const { edits, problems, pullSecrets } = required.images(stack.values, mirrors)
  const blind = blindSpot(stack)
  const secret = (inputs: readonly Path[]): boolean => inputs.some((path) => isFromSecret(stack, path))
  const at = (path: Path | undefined): Pick<Observation, 'path' | 'value' | 'layer'> =>
    path ? { path, value: getAt(stack.values, path), layer: winnerAt(stack, path) } : {}
  const fromSecret = (path: Path = []): Pick<Observation, 'message' | 'topic'> => ({
    message: `${showPath(stack, path)} depends on a Secret, which is never copied, so its image may stay outside the mirror. Name the mirrored image in the Secret.`,
    topic: 'hiddenImage',
  })

  for (const { kind, path, value, mirror, inputs, tentative } of edits) {
    if (kind !== 'move' && !hasBase(stack)) continue
    const change = `${showPath(stack, path)} to ${showValue(value)}`
    const base: Omit<Observation, 'message'> = { rule: 'mirror', ...at(path), consequent: !isComposed(stack) }
    if (secret([path, ...inputs])) report(mirror, { ...base, ...fromSecret(path) })
    else if (kind !== 'move' && blind && mirror.whenUnreadable === 'Wait') {
      const message = `An image of the chart stays outside the mirror while ${blind.source} ${blind.unread?.state === 'absent' ? 'is missing' : 'cannot be read'}. Set ${change}.`
      report(mirror, { ...base, message, advisory: blind.unread?.state === 'absent' })
    } else if (stack.readOnly) {
      const message = `An image stays outside the mirror, and nothing can write into this release. Set ${change}.`
      report(mirror, { ...base, message, advisory: tentative })
    } else if (mirror.action === 'Audit')
      report(mirror, { ...base, message: `Would set ${change}.`, pending: true, advisory: true })
    else if (tentative) {
      const message = `An image may stay outside the mirror until the chart's profile is known. If so, set ${change}.`
      report(mirror, { ...base, message, advisory: true })
    } else
      report(mirror, {
        ...base,
        message: `An image stays outside the mirror. Retry, or set ${change} yourself.`,
        pending: true,
      })
  }

  const { unknowns } = stack
  const hidden = unknowns && stack.prefix.length === 0 ? unknownImageNames(stack.values, unknowns) : []
  for (const mirror of mirrors.slice(0, 1)) {
    for (const { path, value } of hidden) report(mirror, notJudged('mirror', stack, path, value))
    for (const layer of stack.layers.filter((one) => one.unshadowable && (!one.confined || one.mayBeTree))) {
      const message = `${layer.source} cannot be read, so an image that it sets may stay outside the mirror.`
      report(mirror, { rule: 'mirror', layer, message, advisory: true })
    }
  }

  for (const { kind, path, message, mirror, inputs, chart } of problems) {
    if (chart !== undefined) {
      const refuser = refuserOfUnknown(release, mirrors)
      const seen: Observation = {
        rule: 'profile',
        value: chart,
        location: release.chart.place,
        message,
        advisory: !refuser,
      }
      if (!hasBase(stack)) continue
      if (refuser)
        report({ ...refuser, action: 'Deny' }, { ...seen, message: `${message} (Refused by unknownCharts.)` })
      else report(mirror, seen)
      continue
    }
    if (hidden.some((unknown) => inputs.some((input) => startsWith(input, unknown.path)))) continue
    const place = at(path)
    const advisory = kind !== 'outside'
    const shown = path && !message.includes(showPath(stack, path)) ? `${showPath(stack, path)}: ${message}` : message
    const rule = kind === 'version' ? 'profile' : 'mirror'
    report(mirror, {
      rule,
      ...place,
      value: place.value ?? message,
      advisory,
      ...(secret(inputs) ? fromSecret(path) : { message: shown, topic: kind === 'pullSecret' ? kind : undefined }),
    })
  }

  for (const { path, items, mirror } of hasBase(stack) ? pullSecrets : []) {
    const list = listAt(stack.values, ...path)
    const lacking = items.filter((item) => !list.some((held) => isEqual(held, item)))
    if (lacking.length === 0) continue
    const message = `${showPath(stack, path)} lacks the mirror's pull secrets. Add ${showValue(lacking)} to it.`
    report(mirror, {
      rule: 'mirror',
      topic: 'pullSecret',
      path,
      message,
      advisory: true,
      pending: mirror.action === 'Audit',
    })
  }
}

/** A cluster's boot never waits for a profile, nor does a chart that can only be named or learnt once it is stored. */
function refuserOfUnknown(release: Release, mirrors: readonly Mirror[]): Mirror | undefined {
  if (release.vendored || release.bootstrap || mirrors.some(({ learn }) => learn)) return undefined
  const refuser = mirrors.find(({ unknownCharts, action }) => unknownCharts === 'Deny' && action !== 'Audit')
  return refuser && !isUnnamed(release) ? refuser : undefined
}
