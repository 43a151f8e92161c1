// What a policy or mirror that changes in waves adds to its spec and its status.
import { COUNT, described, listOf, MATCH, struct } from './common.ts'

const STRING = { type: 'string' } as const
const DURATION = { type: 'string', maxLength: 32 } as const

export const ROLLOUT = described(
  'Makes a change to this spec reach releases in waves. An edit to this field itself is no change.',
  struct(['waves'], {
    waves: {
      type: 'array',
      description: 'In order. A release belongs to the first that matches it; all other releases come last.',
      minItems: 1,
      maxItems: 20,
      items: struct(['match'], {
        match: { ...MATCH, description: 'The releases of this wave: any one selector may hold.' },
      }),
    },
    soak: {
      ...DURATION,
      description: 'How long a wave must be healthy before the next opens, such as 10m. Default 0s.',
    },
    timeout: { ...DURATION, description: 'A release that is not healthy after this long is failing. Default 30m.' },
    maxFailures: { ...COUNT, description: 'More newly failing releases than this halt the rollout. Default 0.' },
    paused: { type: 'boolean', description: 'While true, no further wave opens.' },
  }),
)

export const ROLLOUT_STATUS = described(
  'Where the rollout stands. `completed` and `stages` decide which spec each release gets.',
  struct([], {
    completed: { ...STRING, description: 'The last spec that reached every release, as JSON, without `rollout`.' },
    stages: listOf(
      'The specs that reached only some releases, newest first. A release gets the first that matches it.',
      struct(['match', 'spec'], {
        match: { ...MATCH, description: 'The selectors of the waves that have opened for this spec.' },
        spec: { ...STRING, description: 'The spec as JSON, without `rollout`.' },
      }),
    ),
    wave: { ...COUNT, description: 'The open wave, from 1. One more than `waves` stands for all other releases.' },
    waves: { ...COUNT, description: 'How many waves the spec lists.' },
    openedAt: { ...STRING, description: 'When the wave opened.' },
    healthyAt: { ...STRING, description: 'Since when the wave has been healthy.' },
    releases: { ...COUNT, description: 'How many releases the wave has.' },
    updated: { ...COUNT, description: 'How many of them hold what the new spec writes.' },
    healthy: { ...COUNT, description: 'How many of them are healthy with it.' },
    failing: { ...COUNT, description: 'How many releases are newly failing.' },
    haltedBy: listOf('Some of the releases that halted the rollout.', STRING),
    failingBefore: listOf('The releases that failed before their wave opened. They neither halt nor hold it.', STRING),
    broken: listOf('The releases that a change made fail, until they are healthy again.', STRING),
    note: { ...STRING, description: 'What else is worth knowing, such as a wave that matched no release.' },
  }),
)
