export { benchLimits } from './limits.ts'
export { benchSoak } from './soak.ts'
export { benchEdges } from './edges/index.ts'
