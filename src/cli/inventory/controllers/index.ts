import type { Controller } from '../model.ts'
import { argo } from './argo.ts'
import { flux } from './flux.ts'
import { k3s } from './k3s.ts'
import { rancher } from './rancher.ts'

export const CONTROLLERS: readonly Controller[] = [flux, k3s, argo, rancher]
