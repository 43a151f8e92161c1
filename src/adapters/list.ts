import { argo } from './argo-cd/status.ts'
import { flux } from './flux/status.ts'
import { k3s } from './k3s/status.ts'
import { rancher } from './rancher/status.ts'
import type { Controller } from './status.ts'

export const CONTROLLERS: readonly Controller[] = [flux, k3s, argo, rancher]
