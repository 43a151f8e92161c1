// Moves what an object pulls outside its values: the Helm job's image, a post-renderer's, and the chart itself.
import { adapterOf } from '../adapters/registry.ts'
import { placeChart, placeImage } from '../images/mirror.ts'
import type { ImageEdit, ImagePlan, ImageProblem } from '../images/model.ts'
import type { KubeObject } from '../kube/object.ts'
import type { Mirror } from '../policy/model.ts'
import { textAt } from '../values/fields.ts'

const OCI = 'oci://'

/** Paths in the plan are relative to `spec`. */
export function planPulls(object: KubeObject, all: readonly Mirror[]): ImagePlan {
  const edits: ImageEdit[] = []
  const problems: ImageProblem[] = []
  for (const { kind, field, login, doubt } of adapterOf(object)?.pulls?.(object) ?? []) {
    const isImage = kind === 'image' || kind === 'jobImage'
    const mirrors = isImage ? all : all.filter((mirror) => mirror.charts)
    const [strongest] = mirrors
    if (!strongest) continue
    const path = field.slice(1)
    if (doubt !== undefined) {
      const message = `The chart may come from outside the mirror, because ${doubt}.`
      problems.push({ kind: 'unseen', path, message, mirror: strongest, inputs: [] })
    }
    const written = textAt(object, ...field)
    const offering = kind === 'jobImage' && written === undefined ? mirrors.find((one) => one.jobImage) : undefined
    const location = written ?? offering?.jobImage
    if (location === undefined) continue

    const scheme = kind === 'ociChart' ? OCI : ''
    const placed = isImage ? placeImage(location, mirrors) : placeChart(scheme + location, mirrors)
    const value = placed.state === 'moved' ? placed.reference.slice(scheme.length) : location
    if (offering) edits.push({ kind: 'profile', path, value, mirror: offering, inputs: [] })
    else if (placed.state === 'moved') edits.push({ kind: 'move', path, value, mirror: placed.mirror, inputs: [path] })
    else if (placed.state === 'outside') {
      const message = 'No mirror rule covers it. Use a mirrored location, or ask for a rule.'
      problems.push({ kind: 'outside', path, message, mirror: strongest, inputs: [path] })
    }
    if (placed.state !== 'moved' || !login || textAt(object, ...login) !== undefined) continue
    const [secret] = placed.mirror.imagePullSecrets
    if (secret) edits.push({ kind: 'profile', path: login.slice(1), value: secret, mirror: placed.mirror, inputs: [] })
  }
  return { edits, problems, pullSecrets: [] }
}
