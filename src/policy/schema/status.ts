import { COUNT, described, struct } from './common.ts'

const GENERATION = { ...COUNT, description: 'The generation of the object that this describes.' } as const
const PATH = { type: 'string', description: "A path in the overlay's values." } as const

export const CONDITION = struct(['type', 'status', 'reason', 'message', 'lastTransitionTime'], {
  type: { type: 'string', description: 'What the condition is about, such as Ready.' },
  status: { type: 'string', description: 'Whether it holds.', enum: ['True', 'False', 'Unknown'] },
  reason: { type: 'string', description: 'The cause, as one word for programs.' },
  message: { type: 'string', description: 'The cause, for people.' },
  lastTransitionTime: { type: 'string', description: 'When `status` last changed.' },
  observedGeneration: GENERATION,
})

export const STATUS = described(
  'What the controller last saw.',
  struct([], {
    conditions: {
      type: 'array',
      description: 'Ready, and others such as a tie between policies of equal priority.',
      items: CONDITION,
    },
    observedGeneration: GENERATION,
    matched: { ...COUNT, description: 'How many releases this applies to.' },
    violating: { ...COUNT, description: 'How many of them break one of its rules.' },
    wouldChange: { ...COUNT, description: 'How many of them do not hold what it writes, or in Audit would write.' },
  }),
)

export const OVERLAY_STATUS = {
  ...STATUS,
  properties: {
    ...STATUS.properties,
    inForce: {
      type: 'boolean',
      description: 'True when the stored release holds every key that is neither shadowed nor rejected.',
    },
    shadowed: {
      type: 'array',
      description: 'Keys that another layer outranks.',
      items: struct(['path', 'by'], { path: PATH, by: { type: 'string', description: 'The layer that wins.' } }),
    },
    rejected: {
      type: 'array',
      description: 'Keys that break a rule, and are left out.',
      items: struct(['message'], { path: PATH, message: { type: 'string', description: 'The rule that it breaks.' } }),
    },
  },
} as const
