import {
  ACTION,
  described,
  EXCLUDE,
  LABEL_SELECTOR,
  listOf,
  MATCH,
  PROTECT,
  RANK,
  struct,
  TEXT,
  TEXTS,
} from './common.ts'

export const REGISTRY_MIRROR = described(
  'Moves the images of Helm releases to another registry.',
  struct([], {
    match: MATCH,
    exclude: EXCLUDE,
    priority: {
      ...RANK,
      description: 'Decides between two mirrors: the higher wins, then the name that sorts first. Default 0.',
    },
    protect: PROTECT,
    mirrors: listOf(
      'Where images go. The longest `from` wins, on whole path segments of the normalised reference.',
      struct(['from', 'to'], {
        from: { ...TEXT, description: 'A registry, a path in one such as ghcr.io/acme, or * for all.' },
        to: {
          ...TEXT,
          description:
            'What replaces it. {registry} is the original registry; {name} keeps the last segment of the path alone.',
        },
      }),
    ),
    keep: { ...TEXTS, description: 'Registries, or paths in them, that are never rewritten.' },
    action: {
      ...ACTION,
      description: 'For a known image that stays outside the mirror: Warn (the default) or Deny. Audit writes nothing.',
    },
    learn: {
      type: 'boolean',
      description:
        "When true, each chart's profile is learnt from the archive that the release installs. Default false.",
    },
    unknownCharts: {
      type: 'string',
      description:
        'For a chart with no profile, or none verified on its version: Warn (the default) or Deny. With `learn` it only warns.',
      enum: ['Warn', 'Deny'],
    },
    imagePullSecrets: { ...TEXTS, description: "Names of pull secrets to add to the team's own." },
    jobImage: {
      ...TEXT,
      description: 'The image of the Job that runs Helm, for releases that have such a Job and name none.',
    },
    charts: { type: 'boolean', description: 'When true, chart locations move too. Default false.' },
    whenUnreadable: {
      type: 'string',
      description:
        "While a layer of values cannot be read: Wait (the default) adds no image keys; Write adds a profile's images all the same.",
      enum: ['Wait', 'Write'],
    },
    pods: described(
      'Also rewrite the images of Pods. Absent: Pods are left alone.',
      struct([], {
        namespaceSelector: {
          ...LABEL_SELECTOR,
          description: 'The namespaces whose Pods are rewritten. Empty means all.',
        },
      }),
    ),
  }),
)
