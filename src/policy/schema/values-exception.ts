import { described, MATCH, struct, TEXT, TEXTS } from './common.ts'

export const VALUES_EXCEPTION = described(
  'Frees some releases from a ValuesPolicy, or from some of its paths.',
  struct(['policy'], {
    policy: { ...TEXT, description: "The ValuesPolicy's name." },
    match: MATCH,
    paths: {
      ...TEXTS,
      description: 'Paths that the policy neither judges nor writes. Absent means the whole policy.',
      minItems: 1,
    },
    expires: { ...TEXT, description: 'When the exception ends, such as 2027-03-01T00:00:00Z. Absent means never.' },
    reason: { type: 'string', description: 'Why it was granted.', maxLength: 2048 },
  }),
)
