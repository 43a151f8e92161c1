import { planImages } from '../../src/images/plan.ts'
import { API_VERSION } from '../../src/policy/kinds.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { describeError } from '../../src/policy/problems.ts'
import { formatPath } from '../../src/values/pattern.ts'
import { withValue } from '../../src/values/tree.ts'

export const object = (kind, spec, name = 'test') => ({ apiVersion: API_VERSION, kind, metadata: { name }, spec })

function resource(kind, spec, name) {
  const parsed = parseResource(object(kind, spec, name))
  if (!parsed.ok) throw new Error(parsed.errors.map(describeError).join('\n'))
  return parsed.resource
}

export const mirror = (spec, name = 'mirror') => resource('RegistryMirror', spec, name)
export const profile = (spec, name = 'web') => resource('ChartProfile', { chart: 'web', ...spec }, name)

export const BY_HOST = { mirrors: [{ from: '*', to: 'm.example/{registry}' }] }
export const FLAT = { mirrors: [{ from: '*', to: 'm.example/all/{name}' }] }

/** Plans, applies the edits, and plans again. */
export function move(values, { spec = BY_HOST, profiles = [], chartVersion = undefined } = {}) {
  const request = { charts: ['web'], chartVersion, mirrors: [mirror(spec)], policies: { profilesFor: () => profiles } }
  const plan = planImages({ ...request, values })
  const moved = plan.edits.reduce((result, { path, value }) => withValue(result, path, value), values)
  const again = planImages({ ...request, values: moved })
  if (again.edits.length > 0) throw new Error(`A second plan edits ${JSON.stringify(again.edits[0].path)} again`)
  const problems = again.problems.map(({ kind, path }) => (path ? `${kind} ${formatPath(path)}` : kind))
  return { values: moved, problems, plan }
}
