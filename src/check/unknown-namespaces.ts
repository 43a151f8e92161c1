// Policies that select by the labels of a Namespace that the inputs lack.
import { once } from '../base/once.ts'
import { authorOf, describeRelease, type Context, type Preview, type ReleaseReport } from '../engine/index.ts'
import { foundObject } from '../kube/object.ts'
import { refTo } from '../kube/reference.ts'
import { NAMESPACE } from '../kube/resources.ts'
import { parseResource } from '../policy/parse.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { listAt, textAt } from '../values/fields.ts'
import { getAt, withValue } from '../values/tree.ts'
import { isMap, type Value } from '../values/value.ts'

/** The API server sets it, so it is known without the Namespace. */
const NAME_LABEL = 'kubernetes.io/metadata.name'

export interface Doubt {
  message: string
  /** True when the release would be refused, were the policy to apply. */
  refuses: boolean
}

export class LabelSelectors {
  /** As `Kind/name`. */
  readonly #selecting = new Set<string>()
  /** The policies as if every `match` were content with a namespace's labels. */
  readonly #assumed: () => PolicySet

  constructor({ sources }: PolicySet) {
    const widened = sources.objects.map((object) => {
      const [match, exclude] = ['match', 'exclude'].map((field) => listAt(object, 'spec', field))
      const kind = textAt(object, 'kind')
      if (kind === 'ValuesException' || ![match, exclude].some((list) => list?.some(asksForLabels))) return object
      this.#selecting.add(`${kind ?? ''}/${textAt(object, 'metadata', 'name') ?? ''}`)
      return match?.length ? withValue(object, ['spec', 'match'], match.map(byNameAlone)) : object
    })
    this.#assumed = once(() => new PolicySet(widened.map(parseResource), sources.bundledProfiles))
  }

  /** One for each policy or mirror of which it is not known whether it applies to a release. */
  doubtsAbout(reports: readonly ReleaseReport[], context: Context, review: (context: Context) => Preview): Doubt[] {
    if (this.#selecting.size === 0) return []
    const assumed = once(() => review({ ...context, policies: this.#assumed() }).releases)
    return reports.flatMap((report) => {
      const unknown = [...new Set([report.namespace, report.targetNamespace])].filter(
        (name) => !foundObject(context.objects.get(refTo(NAMESPACE, '', name))),
      )
      const would = unknown.length > 0 ? assumed().find(({ part }) => part === report.part) : undefined
      return (would ? matchedBy(would) : [])
        .filter((author) => this.#selecting.has(author))
        .map((author) => {
          const found = would?.findings.filter((finding) => finding.violation && authorOf(finding) === author) ?? []
          const untried = would?.rendered?.judged ? [] : (would?.rendered?.policies ?? [])
          const isPartial = untried.some((name) => `ValuesPolicy/${name}` === author)
          const outcome = matchedBy(report).includes(author)
            ? 'It was applied, but the labels may exempt the release.'
            : ifItApplies(found, isPartial)
          const lacking = unknown.map((name) => `Namespace/${name}`).join(' and ')
          const message = `${describeRelease(report)}: ${author} selects by labels, and the inputs lack ${lacking}. ${outcome}`
          return { message, refuses: found.some(({ severity }) => severity === 'deny') }
        })
    })
  }
}

function ifItApplies(found: ReleaseReport['findings'], isPartial: boolean): string {
  const listed = found.map(({ message }) => message).join(' ')
  const inValues = `If it applies, it finds${listed ? `: ${listed}` : ' nothing in the values.'}`
  return isPartial ? `${inValues} Its rules on rendered objects were not tried.` : inValues
}

function matchedBy({ matched }: ReleaseReport): string[] {
  return [
    ...matched.policies.map((name) => `ValuesPolicy/${name}`),
    ...matched.mirrors.map((name) => `RegistryMirror/${name}`),
  ]
}

function asksForLabels(selector: Value): boolean {
  const labels = getAt(selector, ['namespaceSelector', 'matchLabels'])
  const expressions = listAt(selector, 'namespaceSelector', 'matchExpressions')
  const keys = [...Object.keys(isMap(labels) ? labels : {}), ...expressions.map((one) => textAt(one, 'key'))]
  return keys.some((key) => key !== NAME_LABEL)
}

function byNameAlone(selector: Value): Value {
  if (!isMap(selector) || !asksForLabels(selector)) return selector
  const name = textAt(selector, 'namespaceSelector', 'matchLabels', NAME_LABEL)
  const matchExpressions = [
    ...listAt(selector, 'namespaceSelector', 'matchExpressions').filter((one) => textAt(one, 'key') === NAME_LABEL),
    ...(name === undefined ? [] : [{ key: NAME_LABEL, operator: 'In', values: [name] }]),
    { key: NAME_LABEL, operator: 'Exists' },
  ]
  return { ...selector, namespaceSelector: { matchExpressions } }
}
