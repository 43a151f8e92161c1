import { described, listOf, struct, TEXT, TEXTS } from './common.ts'

const MAX_RELATED = 16

const PATHS = { type: 'array', maxItems: MAX_RELATED, items: TEXT } as const
const DEFAULT = {
  type: 'string',
  maxLength: 1024,
  description: 'What the chart uses when the value is not set.',
} as const
const OUTRANKED_BY = {
  ...PATHS,
  description: 'Values that take the place of this one when they are set, strongest first.',
} as const
const USE = {
  type: 'string',
  description:
    'When the chart pulls it: by default (also when absent), only with some option on, or only in its tests.',
  enum: ['default', 'optional', 'test'],
} as const

const PULL_SECRETS = struct(['path', 'shape'], {
  path: { ...TEXT, description: 'The value, written as for `helm --set`.' },
  shape: {
    type: 'string',
    description: 'A list of {name} objects, a list of names, or one name.',
    enum: ['objects', 'strings', 'string'],
  },
})

const PART = struct([], {
  path: { ...TEXT, description: 'The value that holds this part. Absent when the template spells it out.' },
  default: DEFAULT,
  outrankedBy: OUTRANKED_BY,
  wholeWithHost: { type: 'boolean', description: 'The chart takes a value that has a host for the whole name.' },
})

const IMAGE = struct(['path', 'role'], {
  path: {
    ...TEXT,
    description: 'The value, written as for `helm --set`. With wildcards, every value of the release that matches.',
  },
  role: {
    type: 'string',
    description:
      'What the value holds: a name with no tag (repository), a name with its tag (reference), a host (registry), or whatever the chart puts in front of the rest (prefix).',
    enum: ['repository', 'registry', 'prefix', 'reference'],
  },
  default: DEFAULT,
  outrankedBy: OUTRANKED_BY,
  rest: {
    type: 'array',
    description: 'After a registry or prefix: the other parts of the name, which the chart joins with slashes.',
    maxItems: MAX_RELATED,
    items: PART,
  },
  suffix: { ...TEXT, description: 'What the template appends to the name, such as -generic.' },
  prefixedBy: {
    ...PATHS,
    description: 'Values that the chart puts in front of the whole name when they are set, strongest first.',
  },
  replacedBy: {
    ...PATHS,
    description: 'Values that name the image another way: while one is set, this entry rests.',
  },
  use: USE,
  verified: { type: 'boolean', description: 'False when no render showed the image, and its shape was judged.' },
})

export const CHART_PROFILE = described(
  "Where a chart's values name its images, so that a RegistryMirror can move those that no team sets.",
  struct(['chart'], {
    chart: { ...TEXT, description: "The chart's name." },
    versions: { ...TEXT, description: 'The chart versions that this describes, as a Helm range. Absent means all.' },
    learnedFrom: {
      ...TEXT,
      description: 'The chart version that was rendered. A default that holds a tag is never written for another one.',
    },
    verifiedOn: {
      ...TEXTS,
      description: 'The chart versions on which a render proved this profile. A release of another one gets a warning.',
    },
    digest: {
      ...TEXT,
      description:
        'Marks a learnt profile: the sha256 digest of the archive. It counts only under a mirror with `learn`.',
    },
    origin: {
      ...TEXT,
      description: 'With `digest`: the archive or the repository that the chart came from. It applies to no other.',
    },
    learnOnly: { type: 'boolean', description: 'When true, it counts only under a mirror with `learn`.' },
    images: listOf('One entry for each image, under the value that holds the start of its name.', IMAGE),
    switches: {
      ...PATHS,
      description: 'Values that must be true before the chart accepts an image from another registry.',
    },
    pullSecrets: { ...PULL_SECRETS, description: 'Where the chart takes image pull secrets.' },
    otherPullSecrets: listOf('Further places, for pods that `pullSecrets` does not reach.', PULL_SECRETS),
    unreachable: listOf(
      'Images that no value moves.',
      struct(['image'], { image: { ...TEXT, description: 'The reference, as the chart renders it.' }, use: USE }),
    ),
  }),
)
