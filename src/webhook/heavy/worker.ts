// The worker thread's program: the same handlers, with the main thread as their view of the cluster.
import { parentPort, workerData } from 'node:worker_threads'
import { parseResource } from '../../policy/parse.ts'
import { PolicySet } from '../../policy/policy-set.ts'
import { Deadline } from '../deadline.ts'
import { headingOf, parseRequest, UNTOUCHED } from '../protocol.ts'
import { handlerOf, needsReview } from '../routes.ts'
import type { ClusterState } from '../state.ts'
import { replyOf, valueOf, type Order, type Question, type Reply, type Reviewed, type ReviewOrder } from './messages.ts'
import { askSync, type SyncPort } from './sync-port.ts'

let policies = new PolicySet([])

/** Blocks, so that a costly review runs once and not again after each read. */
function ask(question: Question): never {
  return JSON.parse(valueOf(askSync(workerData as SyncPort, question) as Reply<string>)) as never
}

async function review({ phase, body, ready, hasCluster, selector, gate }: ReviewOrder): Promise<Reviewed> {
  const cluster: ClusterState = {
    ready,
    policies,
    selector,
    stored: hasCluster ? 'out of reach' : undefined,
    gate: gate && { ...gate, around: (record) => ask({ about: 'record', record }) },
    awaitReady: () => Promise.resolve(),
    objects: () => ({
      get: (ref) => ask({ about: 'object', ref }),
      overlays: (...release) => ask({ about: 'overlays', release }),
    }),
    dependents: (ref) => ask({ about: 'dependents', ref }),
    looksAfter: () => true,
  }
  const request = parseRequest(body)
  const handler = handlerOf(phase, request, cluster)
  const answer = needsReview(handler, request, cluster)
    ? await handler.review(request, { cluster, deadline: new Deadline() })
    : UNTOUCHED
  return { request: headingOf(request), answer }
}

function carryOut(order: Order): Promise<Reviewed> | undefined {
  if (!('policies' in order)) return review(order)
  const parsed = order.policies.map((object) => parseResource(object))
  policies = new PolicySet(parsed, (chart) => ask({ about: 'profiles', chart }))
  return undefined
}

parentPort?.on('message', (order: Order) => {
  void replyOf(() => carryOut(order)).then((reply) => parentPort?.postMessage(reply))
})
