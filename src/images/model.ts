import type { Mirror } from '../policy/model.ts'
import type { Path } from '../values/tree.ts'
import type { Value } from '../values/value.ts'

export interface ImageEdit {
  /**
   * `move` rewrites an image that the values name. `profile` adds a key that moves one of the chart's own images.
   * `switch` adds a key without which the chart refuses a moved image.
   */
  kind: 'move' | 'profile' | 'switch'
  path: Path
  value: Value
  mirror: Mirror
  /** Every path whose value went into the edit. If one came from a Secret, the edit is not made. */
  inputs: readonly Path[]
  /** It rests on a profile that may not be this chart's. */
  tentative?: boolean
}

/** Pull secrets to append to the list at `path`, whether or not it holds them yet. */
export interface PullSecretList {
  path: Path
  items: readonly Value[]
  mirror: Mirror
}

export interface ImageProblem {
  /**
   * `outside`: a known image that we cannot move. `unsure`: it may not be an image. `version`: a stale profile.
   * `pullSecret`: the mirror's cannot be added. `noProfile`: the chart has none. `unseen`: we cannot read the source.
   */
  kind: 'outside' | 'unsure' | 'version' | 'pullSecret' | 'noProfile' | 'unseen'
  /** Present when `unknownCharts` decides on it: the chart, with the version if that is what is unknown. */
  chart?: string
  path?: Path
  /** What is wrong and what to do. It may quote values, so it is not shown when one of `inputs` is a Secret's. */
  message: string
  inputs: readonly Path[]
  mirror: Mirror
}

/** What it takes to pull a release's images from the mirror. Values that already do need no edits. */
export interface ImagePlan {
  edits: readonly ImageEdit[]
  pullSecrets: readonly PullSecretList[]
  problems: readonly ImageProblem[]
  /** The name of the ChartProfile that was used. */
  profile?: string
}
