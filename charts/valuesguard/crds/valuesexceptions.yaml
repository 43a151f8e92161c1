# Generated from src/policy/schema/ by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: valuesexceptions.valuesguard.dev
spec:
  group: valuesguard.dev
  scope: Cluster
  names:
    kind: ValuesException
    listKind: ValuesExceptionList
    plural: valuesexceptions
    singular: valuesexception
    shortNames:
      - vexception
    categories:
      - valuesguard
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Policy
          type: string
          jsonPath: .spec.policy
        - name: Expires
          type: string
          jsonPath: .spec.expires
        - name: Reason
          type: string
          jsonPath: .spec.reason
          priority: 1
        - name: Matched
          type: integer
          jsonPath: .status.matched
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
          description: Frees some releases from a ValuesPolicy, or from some of its paths or objects.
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
              description: Frees some releases from a ValuesPolicy, or from some of its paths or objects.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                policy:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: The ValuesPolicy's name. Required.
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
                paths:
                  type: array
                  maxItems: 1000
                  description: Paths that the policy neither judges nor writes. With neither this nor `objects`, the whole policy is
                    lifted.
                  minItems: 1
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                objects:
                  type: array
                  maxItems: 1000
                  description: Rendered objects that the policy's `rendered` rules pass over, as globs such as DaemonSet/node-*.
                  minItems: 1
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                expires:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: When the exception ends, such as 2027-03-01T00:00:00Z. Absent means never.
                reason:
                  type: string
                  description: Why it was granted.
                  maxLength: 2048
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
