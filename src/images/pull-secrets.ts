import type { Mirror } from '../policy/model.ts'
import { formatPath } from '../values/pattern.ts'
import { getAt, type Path } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import type { ImageEdit, ImageProblem, PullSecretList } from './model.ts'
import { pathKey } from './named-image.ts'
import { isWritable } from './profile-images.ts'
import type { ReadyProfile } from './profile.ts'

export interface PullSecretPlan {
  edits: ImageEdit[]
  pullSecrets: PullSecretList[]
  problems: ImageProblem[]
}

/**
 * A guessed key can break an install, so secrets go only where the profile says, and into the lists that the team
 * has filled itself (`teamLists`), which many charts prefer to the chart-wide one.
 */
export function planPullSecrets(
  values: ValueMap,
  profile: ReadyProfile | undefined,
  teamLists: readonly Path[],
  mirrors: readonly Mirror[],
): PullSecretPlan {
  const plan: PullSecretPlan = { edits: [], pullSecrets: [], problems: [] }
  const givers = mirrors.filter(({ imagePullSecrets }) => imagePullSecrets.length > 0)
  const [first] = givers
  if (!first) return plan
  const names = [...new Set(givers.flatMap(({ imagePullSecrets }) => imagePullSecrets))]
  const report = (message: string, path?: Path): void => {
    plan.problems.push({ kind: 'pullSecret', path, message, inputs: [], mirror: first })
  }
  const places = new Map(profile?.pullSecrets.map((place) => [pathKey(place.path), place]))
  for (const path of teamLists) {
    places.set(pathKey(path), { path, shape: isMap(getAt(values, [...path, 0])) ? 'objects' : 'strings' })
  }
  if (places.size === 0) {
    report(`The pull secret ${names.join(', ')} is not added: no ChartProfile says where this chart takes one.`)
  }
  for (const { path, shape } of places.values()) {
    const own = getAt(values, path)
    const fits =
      shape === 'string' ? isWritable(values, path) : Array.isArray(own) || (!own && isWritable(values, path))
    if (!fits) report(`The pull secret ${names.join(', ')} is not added: ${formatPath(path)} has another shape.`, path)
    else if (shape !== 'string') {
      for (const mirror of givers) {
        // Server-side apply refuses a list that holds a name twice.
        const items = names
          .filter((name) => givers.find(({ imagePullSecrets }) => imagePullSecrets.includes(name)) === mirror)
          .map((name) => (shape === 'objects' ? { name } : name))
        if (items.length > 0) plan.pullSecrets.push({ path, items, mirror })
      }
    } else {
      const held = typeof own === 'string' && own !== '' ? own : names[0]
      if (!own)
        plan.edits.push({
          kind: own === undefined ? 'profile' : 'move',
          path,
          value: held ?? '',
          mirror: first,
          inputs: [path],
        })
      const left = names.filter((name) => name !== held)
      if (left.length > 0)
        report(`The pull secret ${left.join(', ')} is not added: ${formatPath(path)} holds only one.`, path)
    }
  }
  return plan
}
