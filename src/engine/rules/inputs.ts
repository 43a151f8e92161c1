import type { Release } from '../../adapters/model.ts'
import type { Report } from '../findings.ts'
import type { Binding } from '../governance.ts'
import type { Stack } from '../stack.ts'
import { hasBase } from '../write-target.ts'

/** Input that we cannot read exactly as the controller would. */
export function checkInputs({ layers, failure }: Stack, report: Report): void {
  for (const layer of layers) {
    if (layer.unread?.state !== 'invalid') continue
    const { reason, line, content } = layer.unread
    const message = `${layer.source} cannot be read${line === undefined ? '' : ` at line ${line}`}: ${sentence(reason)}`
    report({ rule: 'input', message, value: content, layer, location: { ...layer.place, line } })
  }
  if (!failure) return
  const layer = layers.findLast((one) => one.assignment)
  const message = `Helm cannot apply the --set entries to the values below them: ${sentence(failure.message)}`
  const value = layers.map((one) => one.assignment?.expression ?? null)
  // Not the layer's fault alone, so it is no matter whose the layer is.
  report({ rule: 'input', message, value, source: layer?.source, location: layer?.place })
}

function sentence(text: string): string {
  return text.endsWith('.') ? text : `${text}.`
}

export function noteAbsentSources(release: Release, stack: Stack, report: Report): void {
  const later = 'It will be judged when it arrives.'
  for (const layer of stack.layers) {
    if (layer.unread?.state !== 'absent') continue
    const message = `${layer.source} ${layer.unread.reason} yet. ${later}`
    report({ rule: 'source', layer, message, skipped: 'leftOut' })
  }
  const { chart } = release
  if (chart.name === undefined && hasBase(stack) && chart.repositories() === 'pending') {
    report({
      rule: 'source',
      location: chart.place,
      advisory: true,
      message: `The chart's source does not exist yet. ${later}`,
    })
  }
}

export function checkVariables({ unresolved }: Binding, release: Release, report: Report): void {
  for (const variable of unresolved) {
    const need =
      'configMap' in variable
        ? `ConfigMap ${variable.configMap.namespace}/${variable.configMap.name} needs the key ${variable.configMap.key}`
        : `Namespace ${(release.parent ?? release.identity).namespace} needs the label ${variable.namespaceLabel}`
    report({ rule: 'vars', value: variable.name, message: `The variable {${variable.name}} has no value. ${need}.` })
  }
}
