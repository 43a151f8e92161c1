import { MAX_ENTRIES, TEXT } from './common.ts'

export const CHART_PROFILE = {
  type: 'object',
  description: "Where a chart's values name its images, so that a RegistryMirror can move those that no team sets.",
  additionalProperties: false,
  required: ['chart'],
  properties: {
    chart: { ...TEXT, description: "The chart's name." },
    versions: { ...TEXT, description: 'The chart versions that this describes, as a Helm range. Absent means all.' },
    images: {
      type: 'array',
      description: 'The values that name an image, or a part of one.',
      maxItems: MAX_ENTRIES,
      items: {
        type: 'object',
        additionalProperties: false,
        required: ['path', 'role'],
        properties: {
          path: { ...TEXT, description: 'The value, written as for `helm --set`.' },
          role: {
            type: 'string',
            description: 'Which part of an image reference the value holds.',
            enum: ['repository', 'registry', 'prefix', 'reference'],
          },
          default: { type: 'string', description: 'What the chart uses when the value is not set.' },
        },
      },
    },
    pullSecrets: {
      type: 'object',
      description: 'Where the chart takes image pull secrets.',
      additionalProperties: false,
      required: ['path', 'shape'],
      properties: {
        path: { ...TEXT, description: 'The value, written as for `helm --set`.' },
        shape: {
          type: 'string',
          description: 'A list of {name} objects, a list of names, or one name.',
          enum: ['objects', 'strings', 'string'],
        },
      },
    },
  },
} as const
