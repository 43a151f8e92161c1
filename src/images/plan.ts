import type { Mirror } from '../policy/model.ts'
import { formatPath } from '../values/pattern.ts'
import { getAt, type Path } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { placeImage, strictestOf } from './mirror.ts'
import type { ImageEdit, ImagePlan } from './model.ts'
import { moveImages, type Moves } from './move.ts'
import { pathKey, type Concern } from './named-image.ts'
import { movesOfProfile } from './profile-cache.ts'
import { isWritable } from './profile-images.ts'
import { chooseProfile, type ProfileSource, type ReadyProfile } from './profile.ts'
import { planPullSecrets } from './pull-secrets.ts'
import { splitVersion } from './reference.ts'
import { findByShape } from './shapes.ts'

export interface PlanRequest {
  /** The effective values, without the chart's own. */
  values: ValueMap
  charts: readonly string[]
  chartVersion?: string
  /** Strongest first. */
  mirrors: readonly Mirror[]
  policies: ProfileSource
}

export function planImages({ values, charts, chartVersion, mirrors, policies }: PlanRequest): ImagePlan {
  const mirror = strictestOf(mirrors)
  if (!mirror) return { edits: [], pullSecrets: [], problems: [] }
  const profile = chooseProfile(policies, charts, chartVersion)
  const known = profile && movesOfProfile(profile, values, chartVersion, mirrors)
  const seen = findByShape(values, known?.claimed ?? new Set())
  const parts = [...(known ? [known.moves(seen.images.length === 0)] : []), moveImages(seen.images, mirrors)]
  const moves: Moves = {
    edits: parts.flatMap(({ edits }) => edits),
    concerns: parts.flatMap(({ concerns }) => concerns),
    usesMirror: parts.some(({ usesMirror }) => usesMirror),
  }
  const edits = profile && moves.usesMirror ? withSwitches(moves, profile, values, mirror) : moves.edits
  const concerns = [
    ...moves.concerns,
    ...seen.uncertain.filter(({ text }) => !isSettled(text, mirrors)),
    ...[...(known?.untraced.values() ?? [])].map(untraced),
    ...(profile ? [...unreachable(profile, mirrors), ...staleness(profile, values, chartVersion)] : []),
  ]
  const secrets = planPullSecrets(values, profile, seen.pullSecretLists, moves.usesMirror ? mirrors : [])
  const problems = concerns.map(({ kind, path, message, inputs }) => ({ kind, path, message, inputs, mirror }))
  return {
    edits: [...edits, ...secrets.edits],
    pullSecrets: secrets.pullSecrets,
    problems: [...problems, ...secrets.problems],
    profile: profile?.source.name,
  }
}

function untraced(path: Path): Concern {
  const message = `With ${formatPath(path)} set, the chart picks an image that its profile does not know. Name that image in the values, with its registry.`
  return { kind: 'unsure', path, message, inputs: [] }
}

function isSettled(image: string, mirrors: readonly Mirror[]): boolean {
  const { state } = placeImage(image, mirrors)
  return state === 'inside' || state === 'kept'
}

/** The chart refuses moved images without its switches, so the edits stand or fall together. */
function withSwitches(moves: Moves, profile: ReadyProfile, values: ValueMap, fallback: Mirror): ImageEdit[] {
  const mirror = moves.edits[0]?.mirror ?? fallback
  const switches: ImageEdit[] = []
  for (const path of profile.switches) {
    const value = getAt(values, path)
    if (value === true) continue
    if (value === undefined && isWritable(values, path)) {
      switches.push({ kind: 'switch', path, value: true, mirror, inputs: [] })
      continue
    }
    const message = `The chart refuses images from the mirror unless ${formatPath(path)} is true. Set it, or leave it unset.`
    moves.concerns.push({ kind: 'outside', path, message, inputs: [] })
    return []
  }
  const paths = switches.map(({ path }) => path)
  return [
    ...moves.edits.map((edit) => (paths.length > 0 ? { ...edit, inputs: [...edit.inputs, ...paths] } : edit)),
    ...switches,
  ]
}

function unreachable({ source }: ReadyProfile, mirrors: readonly Mirror[]): Concern[] {
  return (source.unreachable ?? []).flatMap(({ image, use = 'default' }): Concern[] => {
    if (use !== 'default' || isSettled(image, mirrors)) return []
    const placed = placeImage(image, mirrors)
    const isCaught = placed.state === 'moved' && placed.mirror.coversPodsIn !== undefined
    const advice = isCaught ? 'It moves only in namespaces that pods selects.' : 'Turn on pods, or list it under keep.'
    return [
      {
        kind: isCaught ? 'unsure' : 'outside',
        message: `No value of the chart moves the image ${image}. ${advice}`,
        inputs: [],
      },
    ]
  })
}

function staleness(profile: ReadyProfile, values: ValueMap, version: string | undefined): Concern[] {
  const { name, versions, learnedFrom } = profile.source
  if (profile.versions && !profile.versions.mayInclude(version)) {
    const message = `ChartProfile/${name} is for chart versions ${versions ?? ''}, not ${version ?? ''}, so images may be missed or misnamed. Run valuesguard profile for this version.`
    return [{ kind: 'version', message, inputs: [] }]
  }
  if (!profile.learnedFrom?.mayInclude(version) || profile.learnedFrom.contains(version)) return []
  const pinned = new Map<string, Concern>()
  for (const { spec, head } of profile.entries) {
    const [path, tag] = [head.paths.at(-1), splitVersion(head.default ?? '')[1]]
    if (spec.role !== 'reference' || spec.use !== undefined || !path || tag === '') continue
    const value = getAt(values, path)
    if (value !== undefined && !(typeof value === 'string' && value.endsWith(tag))) continue
    const message = `This value holds the image's tag too, which is that of chart ${learnedFrom ?? ''}, while the release may install another version. Pin the chart's version.`
    pinned.set(pathKey(path), { kind: 'version', path, message, inputs: [] })
  }
  return [...pinned.values()]
}
