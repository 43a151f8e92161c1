# Generated from src/policy/schema/ by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: registrymirrors.valuesguard.dev
spec:
  group: valuesguard.dev
  scope: Cluster
  names:
    kind: RegistryMirror
    listKind: RegistryMirrorList
    plural: registrymirrors
    singular: registrymirror
    shortNames:
      - vmirror
    categories:
      - valuesguard
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Action
          type: string
          jsonPath: .spec.action
        - name: Priority
          type: integer
          jsonPath: .spec.priority
          priority: 1
        - name: Protect
          type: boolean
          jsonPath: .spec.protect
          priority: 1
        - name: Matched
          type: integer
          jsonPath: .status.matched
        - name: Violating
          type: integer
          jsonPath: .status.violating
        - name: Would-Change
          type: integer
          jsonPath: .status.wouldChange
        - name: Rolled-Out
          type: string
          jsonPath: .status.conditions[?(@.type=="RolledOut")].status
        - name: Wave
          type: integer
          jsonPath: .status.rollout.wave
        - name: Releases
          type: integer
          jsonPath: .status.rollout.releases
        - name: Updated
          type: integer
          jsonPath: .status.rollout.updated
          priority: 1
        - name: Healthy
          type: integer
          jsonPath: .status.rollout.healthy
        - name: Failing
          type: integer
          jsonPath: .status.rollout.failing
        - name: Halted-By
          type: string
          jsonPath: .status.rollout.haltedBy
          priority: 1
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Status
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Moves the images of Helm releases to another registry.
          x-kubernetes-preserve-unknown-fields: true
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              description: Moves the images of Helm releases to another registry.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                match:
                  type: array
                  description: "The releases that this applies to: any one selector may hold. Absent means every release."
                  minItems: 1
                  maxItems: 1000
                  items:
                    type: object
                    description: Every given field must hold; any entry of a list may. Names are globs, with * and ?.
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      kinds:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: Kinds of release. A HelmChart and its HelmChartConfig are one release, of kind HelmChart. Helm is a release
                          that no object owns.
                        items:
                          type: string
                          enum:
                            - HelmRelease
                            - HelmChart
                            - Application
                            - ProjectHelmChart
                            - Chart
                            - Cluster
                            - HelmOp
                            - Bundle
                            - Helm
                      names:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The object's name. A policy's or mirror's `match` also tries the Helm release's.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      charts:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The chart's name. While that is unknown, its source's name and the object's name stand in.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      chartVersion:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: A Helm version range. To be matched, a release may have any version that could be in it; to be excluded or
                          excepted, it must be known to lie inside.
                      namespaces:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: To be matched, either the object's namespace or the target namespace must fit; to be excluded or excepted,
                          both.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      namespaceSelector:
                        type: object
                        description: Like `namespaces`, by their labels.
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          matchLabels:
                            type: object
                            description: Labels that must all be present, with these values.
                            maxProperties: 1000
                            additionalProperties:
                              type: string
                          matchExpressions:
                            type: array
                            maxItems: 1000
                            description: Requirements that must all hold.
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 1024
                                  description: The label's name. Required.
                                operator:
                                  type: string
                                  description: How the label relates to `values`. Required.
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  type: array
                                  maxItems: 1000
                                  description: At least one for In and NotIn; none for Exists and DoesNotExist.
                                  items:
                                    type: string
                      targetNamespaces:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The namespace that the chart is installed into.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      projects:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The release's project. Never holds for a kind that has no projects.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      clusters:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The release's destination, by name or server. Never holds for a kind that names none.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                exclude:
                  type: array
                  maxItems: 1000
                  description: "Releases to leave out although they match: any one selector may hold."
                  items:
                    type: object
                    description: Every given field must hold; any entry of a list may. Names are globs, with * and ?.
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      kinds:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: Kinds of release. A HelmChart and its HelmChartConfig are one release, of kind HelmChart. Helm is a release
                          that no object owns.
                        items:
                          type: string
                          enum:
                            - HelmRelease
                            - HelmChart
                            - Application
                            - ProjectHelmChart
                            - Chart
                            - Cluster
                            - HelmOp
                            - Bundle
                            - Helm
                      names:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The object's name. A policy's or mirror's `match` also tries the Helm release's.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      charts:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The chart's name. While that is unknown, its source's name and the object's name stand in.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      chartVersion:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: A Helm version range. To be matched, a release may have any version that could be in it; to be excluded or
                          excepted, it must be known to lie inside.
                      namespaces:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: To be matched, either the object's namespace or the target namespace must fit; to be excluded or excepted,
                          both.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      namespaceSelector:
                        type: object
                        description: Like `namespaces`, by their labels.
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          matchLabels:
                            type: object
                            description: Labels that must all be present, with these values.
                            maxProperties: 1000
                            additionalProperties:
                              type: string
                          matchExpressions:
                            type: array
                            maxItems: 1000
                            description: Requirements that must all hold.
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 1024
                                  description: The label's name. Required.
                                operator:
                                  type: string
                                  description: How the label relates to `values`. Required.
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  type: array
                                  maxItems: 1000
                                  description: At least one for In and NotIn; none for Exists and DoesNotExist.
                                  items:
                                    type: string
                      targetNamespaces:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The namespace that the chart is installed into.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      projects:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The release's project. Never holds for a kind that has no projects.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      clusters:
                        type: array
                        maxItems: 1000
                        minItems: 1
                        description: The release's destination, by name or server. Never holds for a kind that names none.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                priority:
                  type: integer
                  minimum: -2147483648
                  maximum: 2147483647
                  description: "Decides between two mirrors: the higher wins, then the name that sorts first. Default 0."
                protect:
                  type: boolean
                  description: While true, this object cannot be deleted or set to Audit, since either takes its values out of every
                    release.
                mirrors:
                  type: array
                  maxItems: 1000
                  description: Where images go. The longest `from` wins, on whole path segments of the normalised reference.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      from:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: A registry, a path in one such as ghcr.io/acme, or * for all. Required.
                      to:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: What replaces it. {registry} is the original registry; {name} keeps the last segment of the path alone.
                          Required.
                keep:
                  type: array
                  maxItems: 1000
                  description: Registries, or paths in them, that are never rewritten.
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                action:
                  type: string
                  enum:
                    - Deny
                    - Warn
                    - Audit
                  description: "For a known image that stays outside the mirror: Warn (the default) or Deny. Audit writes nothing."
                learn:
                  type: boolean
                  description: When true, each chart's profile is learnt from the archive that the release installs. Default false.
                unknownCharts:
                  type: string
                  description: "For a chart with no profile, or none verified on its version: Warn (the default) or Deny. With `learn` it
                    only warns."
                  enum:
                    - Warn
                    - Deny
                imagePullSecrets:
                  type: array
                  maxItems: 1000
                  description: Names of pull secrets to add to the team's own.
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                jobImage:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: The image of the Job that runs Helm, for releases that have such a Job and name none.
                charts:
                  type: boolean
                  description: When true, chart locations move too. Default false.
                whenUnreadable:
                  type: string
                  description: "While a layer of values cannot be read: Wait (the default) adds no image keys; Write adds a profile's
                    images all the same."
                  enum:
                    - Wait
                    - Write
                pods:
                  type: object
                  description: "Also rewrite the images of Pods. Absent: Pods are left alone."
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    namespaceSelector:
                      type: object
                      description: The namespaces whose Pods are rewritten. Empty means all.
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        matchLabels:
                          type: object
                          description: Labels that must all be present, with these values.
                          maxProperties: 1000
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          maxItems: 1000
                          description: Requirements that must all hold.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              key:
                                type: string
                                minLength: 1
                                maxLength: 1024
                                description: The label's name. Required.
                              operator:
                                type: string
                                description: How the label relates to `values`. Required.
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                type: array
                                maxItems: 1000
                                description: At least one for In and NotIn; none for Exists and DoesNotExist.
                                items:
                                  type: string
                rollout:
                  type: object
                  description: Makes a change to this spec reach releases in waves. An edit to this field itself is no change.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    waves:
                      type: array
                      description: In order. A release belongs to the first that matches it; all other releases come last. Required.
                      minItems: 1
                      maxItems: 20
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          match:
                            type: array
                            description: "The releases of this wave: any one selector may hold. Required."
                            minItems: 1
                            maxItems: 1000
                            items:
                              type: object
                              description: Every given field must hold; any entry of a list may. Names are globs, with * and ?.
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                kinds:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: Kinds of release. A HelmChart and its HelmChartConfig are one release, of kind HelmChart. Helm is a release
                                    that no object owns.
                                  items:
                                    type: string
                                    enum:
                                      - HelmRelease
                                      - HelmChart
                                      - Application
                                      - ProjectHelmChart
                                      - Chart
                                      - Cluster
                                      - HelmOp
                                      - Bundle
                                      - Helm
                                names:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The object's name. A policy's or mirror's `match` also tries the Helm release's.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                charts:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The chart's name. While that is unknown, its source's name and the object's name stand in.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                chartVersion:
                                  type: string
                                  minLength: 1
                                  maxLength: 1024
                                  description: A Helm version range. To be matched, a release may have any version that could be in it; to be excluded or
                                    excepted, it must be known to lie inside.
                                namespaces:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: To be matched, either the object's namespace or the target namespace must fit; to be excluded or excepted,
                                    both.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                namespaceSelector:
                                  type: object
                                  description: Like `namespaces`, by their labels.
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    matchLabels:
                                      type: object
                                      description: Labels that must all be present, with these values.
                                      maxProperties: 1000
                                      additionalProperties:
                                        type: string
                                    matchExpressions:
                                      type: array
                                      maxItems: 1000
                                      description: Requirements that must all hold.
                                      items:
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                        properties:
                                          key:
                                            type: string
                                            minLength: 1
                                            maxLength: 1024
                                            description: The label's name. Required.
                                          operator:
                                            type: string
                                            description: How the label relates to `values`. Required.
                                            enum:
                                              - In
                                              - NotIn
                                              - Exists
                                              - DoesNotExist
                                          values:
                                            type: array
                                            maxItems: 1000
                                            description: At least one for In and NotIn; none for Exists and DoesNotExist.
                                            items:
                                              type: string
                                targetNamespaces:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The namespace that the chart is installed into.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                projects:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The release's project. Never holds for a kind that has no projects.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                clusters:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The release's destination, by name or server. Never holds for a kind that names none.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                    soak:
                      type: string
                      maxLength: 32
                      description: How long a wave must be healthy before the next opens, such as 10m. Default 0s.
                    timeout:
                      type: string
                      maxLength: 32
                      description: A release that is not healthy after this long is failing. Default 30m.
                    maxFailures:
                      type: integer
                      minimum: 0
                      description: More newly failing releases than this halt the rollout. Default 0.
                    paused:
                      type: boolean
                      description: While true, no further wave opens.
            status:
              type: object
              description: What the controller last saw.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                conditions:
                  type: array
                  description: Ready, and others such as a tie between policies of equal priority.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        description: What the condition is about, such as Ready. Required.
                      status:
                        type: string
                        description: Whether it holds. Required.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                        description: The cause, as one word for programs. Required.
                      message:
                        type: string
                        description: The cause, for people. Required.
                      lastTransitionTime:
                        type: string
                        description: When `status` last changed. Required.
                      observedGeneration:
                        type: integer
                        minimum: 0
                        description: The generation of the object that this describes.
                observedGeneration:
                  type: integer
                  minimum: 0
                  description: The generation of the object that this describes.
                matched:
                  type: integer
                  minimum: 0
                  description: How many releases this applies to.
                violating:
                  type: integer
                  minimum: 0
                  description: How many of them break one of its rules.
                wouldChange:
                  type: integer
                  minimum: 0
                  description: How many of them do not hold what it writes, or in Audit would write.
                rollout:
                  type: object
                  description: Where the rollout stands. `completed` and `stages` decide which spec each release gets.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    completed:
                      type: string
                      description: The last spec that reached every release, as JSON, without `rollout`.
                    stages:
                      type: array
                      maxItems: 1000
                      description: The specs that reached only some releases, newest first. A release gets the first that matches it.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          match:
                            type: array
                            description: The selectors of the waves that have opened for this spec. Required.
                            minItems: 1
                            maxItems: 1000
                            items:
                              type: object
                              description: Every given field must hold; any entry of a list may. Names are globs, with * and ?.
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                kinds:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: Kinds of release. A HelmChart and its HelmChartConfig are one release, of kind HelmChart. Helm is a release
                                    that no object owns.
                                  items:
                                    type: string
                                    enum:
                                      - HelmRelease
                                      - HelmChart
                                      - Application
                                      - ProjectHelmChart
                                      - Chart
                                      - Cluster
                                      - HelmOp
                                      - Bundle
                                      - Helm
                                names:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The object's name. A policy's or mirror's `match` also tries the Helm release's.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                charts:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The chart's name. While that is unknown, its source's name and the object's name stand in.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                chartVersion:
                                  type: string
                                  minLength: 1
                                  maxLength: 1024
                                  description: A Helm version range. To be matched, a release may have any version that could be in it; to be excluded or
                                    excepted, it must be known to lie inside.
                                namespaces:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: To be matched, either the object's namespace or the target namespace must fit; to be excluded or excepted,
                                    both.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                namespaceSelector:
                                  type: object
                                  description: Like `namespaces`, by their labels.
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    matchLabels:
                                      type: object
                                      description: Labels that must all be present, with these values.
                                      maxProperties: 1000
                                      additionalProperties:
                                        type: string
                                    matchExpressions:
                                      type: array
                                      maxItems: 1000
                                      description: Requirements that must all hold.
                                      items:
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                        properties:
                                          key:
                                            type: string
                                            minLength: 1
                                            maxLength: 1024
                                            description: The label's name. Required.
                                          operator:
                                            type: string
                                            description: How the label relates to `values`. Required.
                                            enum:
                                              - In
                                              - NotIn
                                              - Exists
                                              - DoesNotExist
                                          values:
                                            type: array
                                            maxItems: 1000
                                            description: At least one for In and NotIn; none for Exists and DoesNotExist.
                                            items:
                                              type: string
                                targetNamespaces:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The namespace that the chart is installed into.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                projects:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The release's project. Never holds for a kind that has no projects.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                                clusters:
                                  type: array
                                  maxItems: 1000
                                  minItems: 1
                                  description: The release's destination, by name or server. Never holds for a kind that names none.
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 1024
                          spec:
                            type: string
                            description: The spec as JSON, without `rollout`. Required.
                    wave:
                      type: integer
                      minimum: 0
                      description: The open wave, from 1. One more than `waves` stands for all other releases.
                    waves:
                      type: integer
                      minimum: 0
                      description: How many waves the spec lists.
                    openedAt:
                      type: string
                      description: When the wave opened.
                    healthyAt:
                      type: string
                      description: Since when the wave has been healthy.
                    releases:
                      type: integer
                      minimum: 0
                      description: How many releases the wave has.
                    updated:
                      type: integer
                      minimum: 0
                      description: How many of them hold what the new spec writes.
                    healthy:
                      type: integer
                      minimum: 0
                      description: How many of them are healthy with it.
                    failing:
                      type: integer
                      minimum: 0
                      description: How many releases are newly failing.
                    haltedBy:
                      type: array
                      maxItems: 1000
                      description: Some of the releases that halted the rollout.
                      items:
                        type: string
                    failingBefore:
                      type: array
                      maxItems: 1000
                      description: The releases that failed before their wave opened. They neither halt nor hold it.
                      items:
                        type: string
                    broken:
                      type: array
                      maxItems: 1000
                      description: The releases that a change made fail, until they are healthy again.
                      items:
                        type: string
                    note:
                      type: string
                      description: What else is worth knowing, such as a wave that matched no release.
