// Mistakes that break no rule, but make a team's value do nothing.
import type { Layer, Release } from '../../adapters/model.ts'
import { shorten } from '../../base/text.ts'
import { dottedKeysIn } from '../../values/dotted-keys.ts'
import { getAt } from '../../values/tree.ts'
import { isEqual } from '../../values/value.ts'
import { showPath, type Report } from '../findings.ts'
import type { Requirements } from '../requirements.ts'

export function advise(release: Release, required: Requirements, report: Report): void {
  const { layers } = required.stack
  for (const { rule, place, message } of release.advice) report({ rule, location: place, message, advisory: true })
  const files = layers.filter((layer) => !layer.assignment)
  for (const layer of files) noteDottedKeys(layer, report)
  for (const layer of layers) if (layer.assignment && !layer.mayOutrank) noteShadowed(layer, files, required, report)
}

function noteShadowed(winner: Layer, files: readonly Layer[], required: Requirements, report: Report): void {
  const { target: path } = winner
  if (!path) return
  for (const layer of files) {
    const value = getAt(layer.values, path)
    if (value === undefined || isEqual(value, getAt(required.stack.values, path))) continue
    const message = `${showPath(required.stack, path)} in ${layer.source} has no effect, because ${winner.source} outranks it.`
    report({ rule: 'shadowed', path, layer, message, advisory: true })
  }
}

function noteDottedKeys(layer: Layer, report: Report): void {
  for (const path of dottedKeysIn(layer.values)) {
    const message = `${layer.source} has the key "${shorten(path.at(-1) ?? '')}", which Helm reads as one key and not as a path. Nest its parts instead.`
    report({ rule: 'dottedKey', path, layer, message, advisory: true })
  }
}
