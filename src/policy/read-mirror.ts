import { quote, suggestion } from '../base/nearest.ts'
import { formatPath } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import { ValuesError } from '../values/value.ts'
import type { RegistryMirrorSpec } from './kinds.ts'
import { readLabelSelector } from './label-selector.ts'
import type { Mirror } from './model.ts'
import type { Problems } from './problems.ts'
import { readScope, type Scope } from './selector.ts'

export type ScopedMirror = Mirror & { scope: Scope }

const HOST = /^(?:[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?|\[[0-9a-f:]+\])(?::\d{1,5})?$/i
const SEGMENT = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/
const IMAGE = /^[\w[][-\w.:/[\]]*(?:@[a-z0-9]+:[0-9a-f]{32,})?$/
const SECRET_NAME = /^[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?$/
const PLACEHOLDERS = ['{registry}', '{name}']

export function readMirror(name: string, spec: RegistryMirrorSpec, problems: Problems): ScopedMirror {
  const seen = new Map<string, Path>()
  const mirrors = problems.readEach(['spec', 'mirrors'], spec.mirrors, (rule, field) => {
    const from = problems.read([...field, 'from'], rule.from, (text) => (text === '*' ? text : readPlace(text)))
    const to = problems.read([...field, 'to'], rule.to, readDestination)
    if (from === undefined || to === undefined) return undefined
    const first = seen.get(from)
    if (first) problems.add([...field, 'from'], `is the same as in ${formatPath(first.slice(-2))}`)
    seen.set(from, first ?? field)
    return { from, to }
  })
  return {
    name,
    scope: readScope(spec, problems),
    priority: spec.priority ?? 0,
    action: spec.action ?? 'Warn',
    mirrors,
    keep: problems.readEach(['spec', 'keep'], spec.keep, readPlace),
    imagePullSecrets: problems.readEach(['spec', 'imagePullSecrets'], spec.imagePullSecrets, (secret) => {
      if (SECRET_NAME.test(secret)) return secret
      throw new ValuesError(`${quote(secret)} is not a Secret's name`)
    }),
    jobImage: problems.read(['spec', 'jobImage'], spec.jobImage, (image) => {
      if (IMAGE.test(image) && !image.includes('//')) return image
      throw new ValuesError('is not an image reference, such as example.com/helm-job:v1')
    }),
    learn: spec.learn ?? false,
    unknownCharts: spec.unknownCharts ?? 'Warn',
    charts: spec.charts ?? false,
    whenUnreadable: spec.whenUnreadable ?? 'Wait',
    coversPodsIn: problems.read(['spec', 'pods'], spec.pods, ({ namespaceSelector = {} }, field) =>
      readLabelSelector(namespaceSelector, [...field, 'namespaceSelector'], problems),
    ),
  }
}

/** A registry or a path in one, without a trailing slash. */
function readPlace(text: string): string {
  if (text.includes('://')) throw new ValuesError('write it without a scheme, as in an image reference')
  if (text.includes('*'))
    throw new ValuesError('takes no wildcard: a path covers all under it, and `from: "*"` every registry')
  const place = text.replace(/\/$/, '')
  const [host = '', ...segments] = place.split('/')
  if (!HOST.test(host) || !(/[.:]/.test(host) || host === 'localhost')) {
    throw new ValuesError("must start with a registry's host, such as docker.io or registry.example.com:5000")
  }
  const wrong = segments.find((segment) => !SEGMENT.test(segment))
  if (wrong === undefined) return place
  const advice = /[:@]/.test(wrong) ? 'leave out the tag or digest' : 'use lower-case letters, digits, ".", "_" and "-"'
  throw new ValuesError(`${quote(wrong)} cannot be part of an image's path; ${advice}`)
}

function readDestination(text: string): string {
  const destination = text.replace(/\/$/, '')
  const filled = destination.replace(/\{[^{}]*\}/g, (placeholder, at: number) => {
    if (!PLACEHOLDERS.includes(placeholder)) {
      throw new ValuesError(`unknown placeholder ${quote(placeholder)}; ${suggestion(placeholder, PLACEHOLDERS)}`)
    }
    if (placeholder === '{name}' && (at + placeholder.length < destination.length || !destination.includes('/'))) {
      throw new ValuesError('{name} must end the path')
    }
    return 'x'
  })
  readPlace(filled)
  return destination
}
