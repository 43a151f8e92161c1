import { CHANNELS } from '../../adapters/model.ts'
import { ACTION, described, EXCLUDE, listOf, MATCH, MAX_ENTRIES, PROTECT, RANK, struct, TEXT, TEXTS } from './common.ts'

const MESSAGE = { type: 'string', maxLength: 2048 } as const

const DEFAULTS = {
  type: 'object',
  description: 'Written only where the team sets neither the path nor a non-map above it.',
} as const

const ENFORCE = {
  type: 'object',
  description: 'Each leaf is written and locked; a list is one leaf. Teams may add keys beside it.',
} as const

const LOCK = {
  ...TEXTS,
  description: 'Paths that teams may not set: nor anything under them, nor a non-map above them.',
} as const

const ENSURE = listOf(
  "Lists that must hold certain items. Missing ones are appended, and the team's stay.",
  struct(['path', 'items'], {
    path: { ...TEXT, description: 'The list. Wildcards may stand before the last key.' },
    key: {
      ...TEXT,
      description:
        'The field that identifies an item. One with the same key and other content is a conflict. Absent: whole items are compared.',
    },
    items: { type: 'array', description: 'The required items.', minItems: 1, maxItems: MAX_ENTRIES, items: {} },
  }),
)

const VARIABLE = described(
  'Where the value comes from. Give exactly one source.',
  struct([], {
    namespaceLabel: {
      ...TEXT,
      description: "A label of the release object's namespace or, if that lacks it, of the target namespace.",
    },
    configMap: described(
      'A key of a ConfigMap.',
      struct(['namespace', 'name', 'key'], {
        namespace: { ...TEXT, description: "The ConfigMap's namespace." },
        name: { ...TEXT, description: "The ConfigMap's name." },
        key: { ...TEXT, description: 'The key under `data`.' },
      }),
    ),
  }),
)

const RENDERED = described(
  'Rules over the objects that Helm will apply. They are judged by `check --charts` and by the release gate. A kind is a glob with an optional group, such as Role or *.rbac.authorization.k8s.io.',
  struct([], {
    podSecurity: {
      type: 'string',
      description: 'The level of the Pod Security Standards that every workload must meet.',
      enum: ['baseline', 'restricted'],
    },
    denyKinds: { ...TEXTS, description: 'Kinds that a chart may not render. It beats `allowKinds`.' },
    allowKinds: { ...TEXTS, description: 'The only kinds that a chart may render.' },
    ownNamespace: { type: 'boolean', description: 'Nothing may be cluster-scoped, or outside the target namespace.' },
    namespacedKinds: {
      ...TEXTS,
      description: 'Custom kinds that `ownNamespace` may take for namespaced where it cannot tell their scope.',
    },
    validate: listOf(
      'CEL rules that each object must meet.',
      struct(['rule'], {
        kinds: { ...TEXTS, description: 'The kinds that the rule runs on. Absent means all.', minItems: 1 },
        rule: {
          ...TEXT,
          maxLength: 4096,
          description:
            'It sees `object`, `release` and `vars`. One that names `podSpec` or `containers` runs on workloads only.',
        },
        message: { ...MESSAGE, description: 'Added to the findings of this rule.' },
      }),
    ),
  }),
)

export const VALUES_POLICY = described(
  'Values to write into Helm releases, and limits on what teams may set. Paths are written as for `helm --set`; * is one key, [*] any list item and ** any depth.',
  struct([], {
    match: MATCH,
    exclude: EXCLUDE,
    defaults: DEFAULTS,
    enforce: ENFORCE,
    lock: LOCK,
    allowOnly: {
      ...TEXTS,
      description: 'Teams may set only these paths and what is under them. `lock` and `enforce` beat it.',
    },
    validate: listOf(
      'What effective values must meet. Each entry has a schema or a rule.',
      struct([], {
        path: { ...TEXT, description: 'Every value at this path is checked. Absent means the whole values.' },
        schema: { type: 'object', description: 'A JSON Schema (draft 7). Patterns are in RE2 syntax.' },
        rule: {
          type: 'string',
          minLength: 1,
          maxLength: 4096,
          description: 'A CEL expression that must be true. It sees self, oldSelf, values, vars and release.',
        },
        message: { ...MESSAGE, description: 'What a finding of this entry starts with.' },
      }),
    ),
    immutable: {
      ...TEXTS,
      description:
        'Once a stored release has an effective value at one of these paths, a team cannot change or remove it, and a changed default leaves it as it is.',
    },
    secretOnly: { ...TEXTS, description: 'Paths at which a team may set a non-empty scalar only from a Secret.' },
    rendered: RENDERED,
    allowCharts: listOf(
      'What a matching release may install: any one entry may fit.',
      struct([], {
        name: { ...TEXT, description: "The chart's name, as a glob." },
        repository: { ...TEXT, description: "The repository's URL, as a glob." },
        version: {
          ...TEXT,
          description: "A Helm version range that the release's version or range must lie inside.",
        },
      }),
    ),
    allowChannels: listOf(
      'Ways to change a release that valuesguard cannot see into, and that this policy tolerates. Any other that could defeat one of its rules is a finding.',
      { type: 'string', enum: CHANNELS },
    ),
    action: {
      ...ACTION,
      description:
        'Deny (the default) refuses. Warn admits with a warning, and still writes what does not conflict. Audit writes nothing and only reports.',
    },
    onConflict: {
      type: 'string',
      description:
        "What happens to a team's value that differs from an enforced one. Reject (the default) makes it a finding; Override replaces it, with a warning.",
      enum: ['Reject', 'Override'],
    },
    priority: {
      ...RANK,
      description:
        'Decides between two policies that write one path: the higher wins, then the name that sorts first. Default 0.',
    },
    protect: PROTECT,
    sealed: {
      type: 'boolean',
      description:
        "For a base that a cluster's owner must not undo. It implies protect, outranks every unsealed policy, and takes no exceptions and no rollout. An edit that would undo it is refused until it is unsealed in a write of its own.",
    },
    message: { ...MESSAGE, description: 'Added to each finding, such as whom to ask.' },
    each: listOf(
      "Defaults and enforced values for every map that the team's values have at a path.",
      struct(['path'], {
        path: { ...TEXT, description: 'Such as controllers.*.containers.*' },
        defaults: DEFAULTS,
        enforce: ENFORCE,
      }),
    ),
    ensure: ENSURE,
    atomic: { ...TEXTS, description: 'Paths whose default is skipped whole once the team sets anything under them.' },
    vars: {
      type: 'object',
      description: "Variables by name. {name} expands, as text, in this policy's rules. A missing value is a finding.",
      maxProperties: 32,
      additionalProperties: VARIABLE,
    },
    object: described(
      "Rules over the release object's own spec. They skip kinds that lack the field, and cannot reach values.",
      struct([], { defaults: DEFAULTS, enforce: ENFORCE, lock: LOCK, ensure: ENSURE }),
    ),
  }),
)
