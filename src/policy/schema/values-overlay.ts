import { described, JOINED_KINDS, RANK, RELEASE_KIND, struct, TEXT } from './common.ts'

export const VALUES_OVERLAY = described(
  "Values to add to one release in this namespace. They are judged like the team's own.",
  struct(['release'], {
    release: described(
      "The release, in the overlay's own namespace.",
      struct(['kind', 'name'], {
        kind: { ...RELEASE_KIND, description: `The release object's kind. ${JOINED_KINDS}` },
        name: { ...TEXT, description: "The release object's name." },
        chart: { ...TEXT, description: 'Picks one release of an object that has several, by its chart.' },
      }),
    ),
    order: {
      ...RANK,
      description: "A release's overlays apply in ascending order, then by name; the later wins. Default 0.",
    },
    values: { type: 'object', description: 'The Helm values to add.' },
  }),
)
