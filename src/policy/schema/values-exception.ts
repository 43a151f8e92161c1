import { described, MATCH, struct, TEXT, TEXTS } from './common.ts'

export const VALUES_EXCEPTION = described(
  'Frees some releases from a ValuesPolicy, or from some of its paths or objects.',
  struct(['policy'], {
    policy: { ...TEXT, description: "The ValuesPolicy's name." },
    match: MATCH,
    paths: {
      ...TEXTS,
      description:
        'Paths that the policy neither judges nor writes. With neither this nor `objects`, the whole policy is lifted.',
      minItems: 1,
    },
    objects: {
      ...TEXTS,
      description: "Rendered objects that the policy's `rendered` rules pass over, as globs such as DaemonSet/node-*.",
      minItems: 1,
    },
    expires: { ...TEXT, description: 'When the exception ends, such as 2027-03-01T00:00:00Z. Absent means never.' },
    reason: { type: 'string', description: 'Why it was granted.', maxLength: 2048 },
  }),
)
