import type { Adapter } from './adapter.ts'
import { argoCd } from './argo-cd/index.ts'
import { fleet } from './fleet/index.ts'
import { flux } from './flux/index.ts'
import { k0s } from './k0s/index.ts'
import { k3s } from './k3s/index.ts'
import { rancherCluster } from './rancher-cluster/index.ts'
import { rancher } from './rancher/index.ts'

export const ADAPTERS: readonly [Adapter, ...Adapter[]] = [flux, k3s, argoCd, rancher, k0s, rancherCluster, ...fleet]
