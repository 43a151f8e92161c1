// Keys that were probably meant as paths. Helm reads such a key whole, so its value does nothing.
import { isMap, type ValueMap } from './value.ts'

const LOOKS_LIKE_PATH = /^[a-zA-Z][\w-]*(\.[a-zA-Z][\w-]*)+$/
const FILE_NAME =
  /\.(ini|conf|cfg|cnf|ya?ml|json|toml|xml|properties|txt|sh|lua|py|js|tpl|tmpl|crt|pem|io|com|org|net|local)$/
/** Below the top, dotted keys are mostly labels and settings files, so only these endings count. */
const CHART_SETTING = /^(image|service|ingress|resources|persistence)\.|\.(replicaCount|pullPolicy)$/

function looksLikePath(key: string): boolean {
  return key.includes('.') && LOOKS_LIKE_PATH.test(key) && !FILE_NAME.test(key)
}

/** The path to each such key. */
export function dottedKeysIn(values: ValueMap): string[][] {
  const found: string[][] = []
  for (const [key, value] of Object.entries(values)) {
    if (looksLikePath(key)) found.push([key])
    if (!isMap(value)) continue
    for (const inner in value) if (looksLikePath(inner) && CHART_SETTING.test(inner)) found.push([key, inner])
  }
  return found
}
