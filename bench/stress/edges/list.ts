import { CHART_EDGES } from './charts.ts'
import { REPOSITORY_EDGES } from './repositories.ts'
import { REVIEW_EDGES } from './reviews.ts'

export const EDGES = [...CHART_EDGES, ...REVIEW_EDGES, ...REPOSITORY_EDGES]
