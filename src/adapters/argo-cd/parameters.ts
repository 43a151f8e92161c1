// The `--set` arguments that Argo CD builds from a source's parameters. Mirrors
// https://github.com/argoproj/argo-cd/blob/master/util/helm/cmd.go
import type { KubeObject } from '../../kube/object.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import type { SetBudget } from '../../values/set.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { getKey, type Value, type ValueMap } from '../../values/value.ts'
import { assignmentLayer, escapeForSet, invalidLayer, siteIn, tooManyEntries } from '../layers.ts'
import type { Layer } from '../model.ts'

/** Typed parameters, then those with `forceString`. `at` is the source. */
export function parameterLayers(app: KubeObject, at: Path, budget: SetBudget): Layer[] {
  const field = [...at, 'helm', 'parameters']
  const surplus = tooManyEntries(app, field)
  if (surplus) return [surplus]
  const environment = environmentOf(app, at)
  return [false, true].flatMap((forceString) => {
    // Of one name, the last entry wins.
    const indexByName = new Map<string, number>()
    for (const [i, entry] of listAt(app, ...field).entries()) {
      if ((getAt(entry, ['forceString']) === true) === forceString) indexByName.set(textAt(entry, 'name') ?? '', i)
    }
    const layers = [...indexByName].map(([name, i]) => {
      const place = [...field, i, 'value']
      const edit = { entry: [...field, i], encode: (value: Value) => encode(value, forceString) }
      const site = { ...siteIn(app, place), source: siteIn(app, field).source, edit }
      const value = escapeCommas(expand(textAt(app, ...place) ?? '', environment))
      return assignmentLayer(site, `${name}=${value}`, forceString ? 'string' : 'typed', budget)
    })
    return refuseOverlaps(layers)
  })
}

/** Argo CD passes parameters in random order, so two that touch one path have no fixed result. */
function refuseOverlaps(layers: Layer[]): Layer[] {
  const targets = new Map<string, Layer>()
  for (const layer of layers) if (layer.target) targets.set(formatPath(layer.target), layer)
  return layers.map((layer) => {
    const { target, assignment } = layer
    if (!assignment) return layer
    if (!target) return invalidLayer(layer, 'a parameter must set exactly one path', assignment.expression)
    const prefixes = target.map((_, i) => formatPath(target.slice(0, i + 1)))
    const shared = prefixes.find((prefix) => (targets.get(prefix) ?? layer) !== layer)
    if (shared === undefined) return layer
    return invalidLayer(layer, `two parameters set ${shared}, and their order is random`, assignment.expression)
  })
}

/** Where Argo CD's own manifests, its chart's guide and OpenShift install it. */
const USUAL_NAMESPACES = ['argocd', 'argo-cd', 'openshift-gitops']

/** Outside Argo CD's own namespace, an Application goes by `NAMESPACE_NAME`. */
export function instanceName(app: KubeObject): string {
  const { name } = app.metadata
  const namespace = textAt(app, 'metadata', 'namespace')
  const reported = textAt(app, 'status', 'controllerNamespace')
  const homes = reported === undefined ? USUAL_NAMESPACES : [reported]
  return !namespace || homes.includes(namespace) ? name : `${namespace}_${name}`
}

export function projectOf(app: KubeObject): string {
  return textAt(app, 'spec', 'project') ?? 'default'
}

function environmentOf(app: KubeObject, at: Path): ValueMap {
  const variables = {
    NAME: instanceName(app),
    NAMESPACE: textAt(app, 'spec', 'destination', 'namespace'),
    PROJECT_NAME: projectOf(app),
    SOURCE_REPO_URL: textAt(app, ...at, 'repoURL'),
    SOURCE_PATH: textAt(app, ...at, 'path'),
    SOURCE_TARGET_REVISION: textAt(app, ...at, 'targetRevision'),
    // Known only at sync time. A commit or version holds no `--set` syntax, so its name can stand in.
    REVISION: '$ARGOCD_APP_REVISION',
    REVISION_SHORT: '$ARGOCD_APP_REVISION_SHORT',
    REVISION_SHORT_8: '$ARGOCD_APP_REVISION_SHORT_8',
  }
  return Object.fromEntries(Object.entries(variables).map(([name, text]) => [`ARGOCD_APP_${name}`, text ?? '']))
}

/** Go's `os.Expand`, where an unknown name is empty and `$$` is `$`. */
function expand(text: string, environment: ValueMap): string {
  const lastBrace = text.lastIndexOf('}') + 1
  const replace = (_: string, braced?: string, bare?: string): string => {
    const name = braced ?? bare ?? ''
    const value = name === '$' ? '$' : getKey(environment, name)
    return typeof value === 'string' ? value : ''
  }
  // Past the last brace no ${ can close, and looking for one each time would take quadratic time.
  const closed = text.slice(0, lastBrace).replace(/\$(?:\{([^}]*)\}|([*#$@!?\-\d]|\w+))/g, replace)
  return closed + text.slice(lastBrace).replace(/\$(?:\{()|([*#$@!?\-\d]|\w+))/g, replace)
}

/** The same variables in the path of a value file. */
export function expandIn(app: KubeObject, at: Path, text: string): string {
  return expand(text, environmentOf(app, at))
}

function escapeCommas(value: string): string {
  return value.startsWith('{') && value.endsWith('}') ? value : value.replace(/(?<!\\),/g, '\\,')
}

function encode(value: Value, forceString: boolean): Value | undefined {
  if (typeof value === 'string') {
    const looksTyped = /^(true|false|null|[-+]?\d+)$/i.test(value)
    return looksTyped && !forceString ? undefined : escapeForSet(value).replace(/\$/g, '$$$$')
  }
  const isTyped = value === null || typeof value === 'boolean' || Number.isSafeInteger(value)
  return isTyped && !forceString ? JSON.stringify(value) : undefined
}
