import type { Mirror } from '../policy/model.ts'
import { formatPath } from '../values/pattern.ts'
import { getAt, type Path } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { choiceFor, type ProfileChoice, type ProfileSource } from './choice.ts'
import { placeImage, strictestOf } from './mirror.ts'
import type { ImageEdit, ImagePlan } from './model.ts'
import { moveImages, type Moves } from './move.ts'
import { pathKey, type Concern } from './named-image.ts'
import { movesOfProfile } from './profile-cache.ts'
import { isWritable } from './profile-images.ts'
import type { ReadyProfile } from './profile.ts'
import { planPullSecrets } from './pull-secrets.ts'
import { hasHost, parsePrefix, splitVersion } from './reference.ts'
import { findByShape } from './shapes.ts'
import { unknownChart } from './unknown-chart.ts'

export interface PlanRequest {
  /** The effective values, without the chart's own. */
  values: ValueMap
  charts: readonly string[]
  chartVersion?: string
  /** Strongest first. */
  mirrors: readonly Mirror[]
  policies: ProfileSource
  /** When absent, a profile is chosen by the chart's name and version alone, and having none is no problem. */
  choice?: ProfileChoice
}

export function planImages(request: PlanRequest): ImagePlan {
  const { values, charts, chartVersion, mirrors, policies } = request
  const mirror = strictestOf(mirrors)
  if (!mirror) return { edits: [], pullSecrets: [], problems: [] }
  const choice = request.choice ?? choiceFor(policies, charts, chartVersion)
  const { profile } = choice
  const known = profile && movesOfProfile(profile, values, chartVersion, mirrors)
  const seen = findByShape(values, known?.claimed ?? new Set())
  const byShape = moveImages(seen.images, mirrors)
  const moves = known ? joined(known.moves(seen.images.length === 0), byShape) : byShape
  const edits = profile && moves.usesMirror ? withSwitches(moves, profile, values, mirror) : moves.edits
  const concerns = [
    ...moves.concerns,
    ...seen.uncertain.filter(({ text }) => !isSettled(text, mirrors)),
    ...[...(known?.untraced.values() ?? [])].map(untraced),
    ...(profile ? [...unreachable(profile, mirrors), ...staleness(profile, values, chartVersion)] : []),
  ]
  const secrets = planPullSecrets(values, profile, seen.pullSecretLists, moves.usesMirror ? mirrors : [])
  const all = [...edits, ...secrets.edits]
  const judged = choice.inDoubt && profile ? withDoubt(all, values) : all
  // Another version may put a name together in another way, and the right profile is on its way.
  const isStopgap = choice.learning === 'wanted' && profile?.source.digest !== undefined
  const isReported = (profile ?? request.choice) && mirrors.some((one) => one.mirrors.length > 0)
  const problems = [
    ...(choice.learning === 'wanted' && choice.inDoubt ? concerns.map((one) => untilLearnt(one, values)) : concerns),
    ...(isReported ? unknownChart(choice, charts[0] ?? '', chartVersion) : []),
  ].map(({ kind, path, message, inputs, chart }) => ({ kind, path, message, inputs, chart, mirror }))
  return {
    edits: isStopgap ? judged.filter(({ tentative }) => !tentative) : judged,
    pullSecrets: secrets.pullSecrets,
    problems: [...problems, ...secrets.problems],
    profile: profile?.source.name,
  }
}

function joined(first: Moves, second: Moves): Moves {
  return {
    edits: [...first.edits, ...second.edits],
    concerns: [...first.concerns, ...second.concerns],
    usesMirror: first.usesMirror || second.usesMirror,
  }
}

/** Only a value that spells out its host moves in the same way under every profile. */
function withDoubt(edits: readonly ImageEdit[], values: ValueMap): ImageEdit[] {
  const isSpeltOut = ({ path }: ImageEdit): boolean => {
    const text = getAt(values, path)
    return typeof text === 'string' && (hasHost(text) || parsePrefix(text) !== undefined)
  }
  const guessed = new Set(edits.filter((edit) => !isSpeltOut(edit)).map(({ path }) => pathKey(path)))
  return edits.map((edit) =>
    [edit.path, ...edit.inputs].some((path) => guessed.has(pathKey(path))) ? { ...edit, tentative: true } : edit,
  )
}

/** A release must be stored before its chart can be learnt, so only the images that its values name can refuse it. */
function untilLearnt(concern: Concern, values: ValueMap): Concern {
  const isCharts = concern.kind === 'outside' && (!concern.path || getAt(values, concern.path) === undefined)
  return isCharts ? { ...concern, kind: 'unsure' } : concern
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
  const { learnedFrom, digest } = profile.source
  // A range is learnt again when it installs another version.
  if (digest !== undefined || profile.versions?.mayInclude(version) === false) return []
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
