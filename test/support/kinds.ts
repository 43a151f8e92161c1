export * from '../../src/adapters/argo-cd/resources.ts'
export * from '../../src/adapters/flux/resources.ts'
export * from '../../src/adapters/k3s/resources.ts'
export * from '../../src/adapters/rancher/resources.ts'
