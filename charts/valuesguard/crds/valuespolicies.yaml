# Generated from src/policy/schema/ by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: valuespolicies.valuesguard.dev
spec:
  group: valuesguard.dev
  scope: Cluster
  names:
    kind: ValuesPolicy
    listKind: ValuesPolicyList
    plural: valuespolicies
    singular: valuespolicy
    shortNames:
      - vpolicy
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
          description: Values to write into Helm releases, and limits on what teams may set. Paths are written as for `helm
            --set`; * is one key, [*] any list item and ** any depth.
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
              description: Values to write into Helm releases, and limits on what teams may set. Paths are written as for `helm
                --set`; * is one key, [*] any list item and ** any depth.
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
                defaults:
                  type: object
                  description: Written only where the team sets neither the path nor a non-map above it.
                  x-kubernetes-preserve-unknown-fields: true
                enforce:
                  type: object
                  description: Each leaf is written and locked; a list is one leaf. Teams may add keys beside it.
                  x-kubernetes-preserve-unknown-fields: true
                lock:
                  type: array
                  maxItems: 1000
                  description: "Paths that teams may not set: nor anything under them, nor a non-map above them."
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                allowOnly:
                  type: array
                  maxItems: 1000
                  description: Teams may set only these paths and what is under them. `lock` and `enforce` beat it.
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                validate:
                  type: array
                  maxItems: 1000
                  description: What effective values must meet. Each entry has a schema or a rule.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      path:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: Every value at this path is checked. Absent means the whole values.
                      schema:
                        type: object
                        description: A JSON Schema (draft 7). Patterns are in RE2 syntax.
                        x-kubernetes-preserve-unknown-fields: true
                      rule:
                        type: string
                        minLength: 1
                        maxLength: 4096
                        description: A CEL expression that must be true. It sees self, oldSelf, values, vars and release.
                      message:
                        type: string
                        maxLength: 2048
                        description: What a finding of this entry starts with.
                immutable:
                  type: array
                  maxItems: 1000
                  description: Once a stored release has an effective value at one of these paths, a team cannot change or remove it, and
                    a changed default leaves it as it is.
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                secretOnly:
                  type: array
                  maxItems: 1000
                  description: Paths at which a team may set a non-empty scalar only from a Secret.
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                rendered:
                  type: object
                  description: Rules over the objects that Helm will apply. They are judged by `check --charts` and by the release gate. A
                    kind is a glob with an optional group, such as Role or *.rbac.authorization.k8s.io.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    podSecurity:
                      type: string
                      description: The level of the Pod Security Standards that every workload must meet.
                      enum:
                        - baseline
                        - restricted
                    denyKinds:
                      type: array
                      maxItems: 1000
                      description: Kinds that a chart may not render. It beats `allowKinds`.
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                    allowKinds:
                      type: array
                      maxItems: 1000
                      description: The only kinds that a chart may render.
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                    ownNamespace:
                      type: boolean
                      description: Nothing may be cluster-scoped, or outside the target namespace.
                    namespacedKinds:
                      type: array
                      maxItems: 1000
                      description: Custom kinds that `ownNamespace` may take for namespaced where it cannot tell their scope.
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                    validate:
                      type: array
                      maxItems: 1000
                      description: CEL rules that each object must meet.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          kinds:
                            type: array
                            maxItems: 1000
                            description: The kinds that the rule runs on. Absent means all.
                            minItems: 1
                            items:
                              type: string
                              minLength: 1
                              maxLength: 1024
                          rule:
                            type: string
                            minLength: 1
                            maxLength: 4096
                            description: It sees `object`, `release` and `vars`. One that names `podSpec` or `containers` runs on workloads only.
                              Required.
                          message:
                            type: string
                            maxLength: 2048
                            description: Added to the findings of this rule.
                allowCharts:
                  type: array
                  maxItems: 1000
                  description: "What a matching release may install: any one entry may fit."
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: The chart's name, as a glob.
                      repository:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: The repository's URL, as a glob.
                      version:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: A Helm version range that the release's version or range must lie inside.
                allowChannels:
                  type: array
                  maxItems: 1000
                  description: Ways to change a release that valuesguard cannot see into, and that this policy tolerates. Any other that
                    could defeat one of its rules is a finding.
                  items:
                    type: string
                    enum:
                      - postRenderers
                      - valueFiles
                      - preserveValues
                      - jobImage
                      - unmanaged
                      - unreadableSources
                      - manifests
                      - templates
                action:
                  type: string
                  enum:
                    - Deny
                    - Warn
                    - Audit
                  description: Deny (the default) refuses. Warn admits with a warning, and still writes what does not conflict. Audit
                    writes nothing and only reports.
                onConflict:
                  type: string
                  description: What happens to a team's value that differs from an enforced one. Reject (the default) makes it a finding;
                    Override replaces it, with a warning.
                  enum:
                    - Reject
                    - Override
                priority:
                  type: integer
                  minimum: -2147483648
                  maximum: 2147483647
                  description: "Decides between two policies that write one path: the higher wins, then the name that sorts first. Default
                    0."
                protect:
                  type: boolean
                  description: While true, this object cannot be deleted or set to Audit, since either takes its values out of every
                    release.
                sealed:
                  type: boolean
                  description: For a base that a cluster's owner must not undo. It implies protect, outranks every unsealed policy, and
                    takes no exceptions and no rollout. An edit that would undo it is refused until it is unsealed in a
                    write of its own.
                message:
                  type: string
                  maxLength: 2048
                  description: Added to each finding, such as whom to ask.
                each:
                  type: array
                  maxItems: 1000
                  description: Defaults and enforced values for every map that the team's values have at a path.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      path:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: Such as controllers.*.containers.* Required.
                      defaults:
                        type: object
                        description: Written only where the team sets neither the path nor a non-map above it.
                        x-kubernetes-preserve-unknown-fields: true
                      enforce:
                        type: object
                        description: Each leaf is written and locked; a list is one leaf. Teams may add keys beside it.
                        x-kubernetes-preserve-unknown-fields: true
                ensure:
                  type: array
                  maxItems: 1000
                  description: Lists that must hold certain items. Missing ones are appended, and the team's stay.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      path:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: The list. Wildcards may stand before the last key. Required.
                      key:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: "The field that identifies an item. One with the same key and other content is a conflict. Absent: whole
                          items are compared."
                      items:
                        type: array
                        description: The required items. Required.
                        minItems: 1
                        maxItems: 1000
                        items:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                atomic:
                  type: array
                  maxItems: 1000
                  description: Paths whose default is skipped whole once the team sets anything under them.
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                vars:
                  type: object
                  description: Variables by name. {name} expands, as text, in this policy's rules. A missing value is a finding.
                  maxProperties: 32
                  additionalProperties:
                    type: object
                    description: Where the value comes from. Give exactly one source.
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      namespaceLabel:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: A label of the release object's namespace or, if that lacks it, of the target namespace.
                      configMap:
                        type: object
                        description: A key of a ConfigMap.
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          namespace:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: The ConfigMap's namespace. Required.
                          name:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: The ConfigMap's name. Required.
                          key:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: The key under `data`. Required.
                object:
                  type: object
                  description: Rules over the release object's own spec. They skip kinds that lack the field, and cannot reach values.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    defaults:
                      type: object
                      description: Written only where the team sets neither the path nor a non-map above it.
                      x-kubernetes-preserve-unknown-fields: true
                    enforce:
                      type: object
                      description: Each leaf is written and locked; a list is one leaf. Teams may add keys beside it.
                      x-kubernetes-preserve-unknown-fields: true
                    lock:
                      type: array
                      maxItems: 1000
                      description: "Paths that teams may not set: nor anything under them, nor a non-map above them."
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                    ensure:
                      type: array
                      maxItems: 1000
                      description: Lists that must hold certain items. Missing ones are appended, and the team's stay.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          path:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: The list. Wildcards may stand before the last key. Required.
                          key:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: "The field that identifies an item. One with the same key and other content is a conflict. Absent: whole
                              items are compared."
                          items:
                            type: array
                            description: The required items. Required.
                            minItems: 1
                            maxItems: 1000
                            items:
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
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
