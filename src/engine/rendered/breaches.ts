// What a policy's `rendered` rules hold against objects. Nothing that is worded here quotes an object's value.
import type { Release } from '../../adapters/model.ts'
import { once } from '../../base/once.ts'
import { shorten } from '../../base/text.ts'
import { isTestHook, labelOf } from '../../kube/manifest.ts'
import { groupOf } from '../../kube/object.ts'
import { scopesAmong, type KindScope } from '../../kube/scopes.ts'
import { Budget } from '../../policy/cel/budget.ts'
import { releaseVariable } from '../../policy/expression-rule.ts'
import type { RenderedRules } from '../../policy/model.ts'
import { textAt } from '../../values/fields.ts'
import type { Unknowns } from '../../values/unknowns.ts'
import type { ValueMap } from '../../values/value.ts'
import type { Binding } from '../governance.ts'
import { MAX_FINDINGS_PER_POLICY } from '../judge.ts'
import type { BreachKey, SkipReason } from '../model.ts'
import { offencesOf } from './pod-security.ts'
import { podOf } from './workload.ts'

interface Fault {
  check: string
  field?: string
  /** Completes a sentence that starts with the object. */
  says: string
  skipped?: SkipReason
}

export interface Breach extends BreachKey {
  /** `Kind/name`. */
  object?: string
  message: string
  skipped?: SkipReason | undefined
}

interface Item {
  object: ValueMap
  group: string
  kind: string
}

interface Setting {
  rules: RenderedRules
  release: Release
  unknowns: Unknowns | undefined
  scopeOf: (item: Item) => KindScope | undefined
  /** One for each CEL rule, shared by the objects. */
  budgets: readonly Budget[]
}

/** `objects` hold no lists. */
export function breachesOf(
  objects: readonly ValueMap[],
  { policy, rules: { rendered: rules }, exceptedObjects = [] }: Binding,
  release: Release,
  unknowns: Unknowns | undefined,
): Breach[] {
  if (!rules) return []
  const scopes = once(() => scopesAmong(objects))
  const budgets = rules.validate.map(() => new Budget())
  const setting: Setting = { rules, release, unknowns, budgets, scopeOf: ({ group, kind }) => scopes()(group, kind) }
  const breaches: Breach[] = []
  for (const object of objects) {
    const label = labelOf(object)
    if (isTestHook(object) || exceptedObjects.some((glob) => glob.test(label))) continue
    const group = groupOf(textAt(object, 'apiVersion') ?? '')
    const kind = textAt(object, 'kind') ?? ''
    const namespace = textAt(object, 'metadata', 'namespace') ?? release.identity.targetNamespace
    for (const { check, field = '', says, skipped } of faultsOf({ object, group, kind }, setting)) {
      if (breaches.length === MAX_FINDINGS_PER_POLICY) {
        // The rest went unseen, so the ratchet must take any change for a new finding.
        const message = `There are more than ${MAX_FINDINGS_PER_POLICY} findings; the rest are not listed.`
        return [...breaches, { id: JSON.stringify(objects), family: '', message }]
      }
      breaches.push({
        id: JSON.stringify([policy.name, group, namespace, label, check, field]),
        family: JSON.stringify([policy.name, group, kind, check, field.replace(/\[.*?\]/g, '[]')]),
        object: shorten(label, MAX_LABEL),
        message: `${shorten(label, MAX_LABEL)} ${says}`,
        skipped,
      })
    }
  }
  return breaches
}

/** The longest kind and name that Kubernetes takes. */
const MAX_LABEL = 63 + 1 + 253

function faultsOf(item: Item, setting: Setting): Fault[] {
  if (item.kind === '' || textAt(item.object, 'apiVersion') === undefined) {
    const says = 'cannot be read as a Kubernetes object. It must be plain YAML with an apiVersion and a kind.'
    // It could be anything, so only the very same content is an old finding.
    return [{ check: JSON.stringify(item.object), says }]
  }
  return [
    ...kindFaults(item, setting),
    ...namespaceFaults(item, setting),
    ...podFaults(item, setting),
    ...expressionFaults(item, setting),
  ]
}

function kindFaults({ group, kind }: Item, { rules: { denyKinds, allowKinds } }: Setting): Fault[] {
  if (denyKinds?.(group, kind)) return [{ check: 'kind', says: 'is of a kind that the policy denies.' }]
  return allowKinds?.(group, kind) === false ? [{ check: 'kind', says: 'is not of an allowed kind.' }] : []
}

function namespaceFaults(item: Item, { rules, release, unknowns, scopeOf }: Setting): Fault[] {
  if (!rules.ownNamespace) return []
  const scope = scopeOf(item)
  if (scope === 'Cluster')
    return [{ check: 'scope', says: 'is cluster-scoped, and a release must keep to its namespace.' }]
  const own = release.identity.targetNamespace
  if ((textAt(item.object, 'metadata', 'namespace') ?? own) !== own) {
    return unknowns?.holds(own)
      ? [{ check: 'namespace', says: `is not judged by ownNamespace: ${unknowns.explain(own)}.`, skipped: 'variable' }]
      : [{ check: 'namespace', says: `is outside the release's namespace: metadata.namespace must be ${own}.` }]
  }
  if (scope !== undefined || rules.namespacedKinds?.(item.group, item.kind)) return []
  const kind = shorten(`${item.kind}.${item.group}`)
  const says = `is not judged by ownNamespace: the scope of ${kind} is not known. The policy can list it in namespacedKinds or denyKinds.`
  return rules.denyKinds?.(item.group, item.kind) ? [] : [{ check: 'unknownScope', says, skipped: 'scope' }]
}

function podFaults({ object }: Item, { rules: { podSecurity: level } }: Setting): Fault[] {
  const pod = level && podOf(object)
  if (!pod) return []
  return offencesOf(pod, level).map(({ control, field, demand }) => ({
    check: control,
    field,
    says: `breaks the ${level} Pod Security level: ${shorten(field)} ${demand}.`,
  }))
}

function expressionFaults({ object, group, kind }: Item, { rules, release, budgets }: Setting): Fault[] {
  const pod = once(() => podOf(object))
  return rules.validate.flatMap(({ kinds, expression, message, vars }, i) => {
    const { variables, text } = expression
    const needsPod = variables.has('podSpec') || variables.has('containers')
    if (kinds?.(group, kind) === false || (needsPod && !pod())) return []
    const { spec, containers = [] } = (needsPod ? pod() : undefined) ?? {}
    const scope = {
      object,
      podSpec: spec?.value ?? {},
      containers: containers.map(({ value = {} }) => value),
      release: releaseVariable(release),
      vars,
    }
    const { holds, error } = expression.evaluate(scope, budgets[i])
    if (holds) return []
    // The author's message says what the rule is for better than its code does.
    const fails = message === undefined ? `fails the rule ${shorten(text)}.` : 'fails a rule.'
    const says = error === undefined ? fails : `cannot be checked by the rule ${shorten(text)}: ${error}.`
    // An object that went unseen is an old finding only as long as it stays the same.
    const check = budgets[i]?.failure ? JSON.stringify([text, object]) : text
    return { check, says: message === undefined ? says : `${says} ${message}` }
  })
}
