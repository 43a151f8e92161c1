export { benchLimits } from './limits.ts'
export { benchSoak } from './soak.ts'
