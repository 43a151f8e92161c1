// The net under images that no Helm value controls.
import { labelsOf } from '../engine/index.ts'
import { mirrorPod } from '../images/pod.ts'
import type { KubeObject } from '../kube/object.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { Handler, WriteRequest } from './handler.ts'
import { encodePatch } from './protocol.ts'
import { judge } from './state.ts'

export const mutatePod: Handler<WriteRequest> = {
  whenUnavailable: 'admit',
  whenCrashed: 'admit',
  passesThrottled: () => true,
  concerns(request): request is WriteRequest {
    const { operation, subResource, object: pod } = request
    const addsImages = subResource === undefined ? operation === 'CREATE' : subResource === 'ephemeralcontainers'
    return pod !== undefined && addsImages && !isOurs(pod) && !isStatic(pod)
  },
  review({ ref, object: pod, oldObject }, review) {
    return judge(review, ({ policies, objects }) => {
      const mirrors = policies.mirrorsForPods(ref.namespace, (name) => labelsOf(name, objects))
      return { patch: encodePatch(pod, mirrorPod(pod, mirrors, oldObject)) }
    })
  },
}

/** A wrong mirror must not keep us from starting, or nothing could take it back. */
function isOurs(pod: KubeObject): boolean {
  return textAt(pod, 'metadata', 'labels', 'app.kubernetes.io/name') === 'valuesguard'
}

/** The kubelet's picture of a static Pod: editing it changes nothing, and a pull secret makes it invalid. */
function isStatic(pod: KubeObject): boolean {
  return getAt(pod, ['metadata', 'annotations', 'kubernetes.io/config.mirror']) !== undefined
}
