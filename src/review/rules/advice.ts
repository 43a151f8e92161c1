// Mistakes that break no rule, but make a team's value do nothing.
import type { Layer, Release } from '../../releases/model.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isEqual, isMap } from '../../values/value.ts'
import { isTeams } from '../conflicts.ts'
import { shorten, showPath, type Report } from '../findings.ts'
import type { Plan } from '../plan.ts'

const LOOKS_LIKE_PATH = /^[a-zA-Z][\w-]*(\.[a-zA-Z][\w-]*)+$/
const FILE_NAME =
  /\.(ini|conf|cfg|cnf|ya?ml|json|toml|xml|properties|txt|sh|lua|py|js|tpl|tmpl|crt|pem|io|com|org|net|local)$/
/** Below the top, dotted keys are mostly labels and settings files, so only these endings count. */
const CHART_SETTING = /^(image|service|ingress|resources|persistence)\.|\.(replicaCount|pullPolicy)$/

export function advise(release: Release, plan: Plan, report: Report): void {
  const { layers } = plan.stack
  for (const { rule, place, message } of release.advice) report({ rule, location: place, message, mild: true })
  const files = layers.filter((layer) => !layer.assignment)
  for (const layer of files) noteDottedKeys(layer, plan, report)
  for (const layer of layers) if (layer.assignment && !layer.mayOutrank) noteShadowed(layer, files, plan, report)
}

function noteShadowed(winner: Layer, files: readonly Layer[], plan: Plan, report: Report): void {
  const { target: path } = winner
  if (!path) return
  for (const layer of files) {
    const value = getAt(layer.values, path)
    if (value === undefined || isEqual(value, getAt(plan.stack.values, path)) || !isTeams(layer, path, plan)) continue
    const message = `${showPath(plan.stack, path)} in ${layer.source} has no effect, because ${winner.source} outranks it.`
    report({ rule: 'shadowed', path, layer, message, mild: true })
  }
}

function noteDottedKeys(layer: Layer, plan: Plan, report: Report): void {
  const consider = (path: Path, key: string): void => {
    if (!LOOKS_LIKE_PATH.test(key) || FILE_NAME.test(key) || !isTeams(layer, path, plan)) return
    const message = `${layer.source} has the key "${shorten(key)}", which Helm reads as one key and not as a path. Nest its parts instead.`
    report({ rule: 'dottedKey', path, layer, message, mild: true })
  }
  for (const key of Object.keys(layer.values)) {
    const value = layer.values[key]
    if (key.includes('.')) consider([key], key)
    if (!isMap(value)) continue
    for (const inner of Object.keys(value))
      if (inner.includes('.') && CHART_SETTING.test(inner)) consider([key, inner], inner)
  }
}
