import { ADAPTERS } from '../../adapters/list.ts'
import type { Layer } from '../../adapters/model.ts'
import { releaseAdapterOf } from '../../adapters/registry.ts'
import { shorten } from '../../base/text.ts'
import { covers, formatPath, parsePattern, reachesBelow, type Pattern } from '../../values/pattern.ts'
import { childOf, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import { showPath } from '../findings.ts'
import { claimOf } from '../stack.ts'
import type { Check } from './check.ts'

const INJECTED = new Map(ADAPTERS.map((adapter) => [adapter, adapter.injectedValues?.map(parsePattern)]))

export function checkAllowOnly({ rules, required, report }: Check): void {
  const { allowOnly } = rules
  if (!allowOnly) return
  const adapter = required.stack.layers.map(({ owner }) => releaseAdapterOf(owner)).find(Boolean)
  const allowed: readonly Pattern[] = [...allowOnly, ...((adapter && INJECTED.get(adapter)) ?? [])]
  const listed = shorten(allowOnly.map(formatPath).join(', ')) || 'none'

  const visit = (layer: Layer, path: Path, value: Value | undefined): void => {
    if (allowed.some((pattern) => covers(pattern, path))) return
    const opensList =
      Array.isArray(value) &&
      allowOnly.some((pattern) => reachesBelow(pattern, [...path, 0]) || covers(pattern, [...path, 0]))
    if (isMap(value) || (opensList && value.length > 0)) {
      for (const step of isMap(value) ? Object.keys(value) : value.keys())
        visit(layer, [...path, step], childOf(value, step))
    } else {
      const message = `${showPath(required.stack, path)} may not be set, but ${layer.source} sets it. Remove it there. Allowed paths: ${listed}.`
      report({ rule: 'allowOnly', path, value, layer, message })
    }
  }
  for (const layer of required.stack.layers) {
    const claim = claimOf(layer)
    if (claim) visit(layer, claim, undefined)
    else visit(layer, [], layer.values)
  }
}
