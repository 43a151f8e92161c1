# Generated from src/policy/schema/ by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: valuesoverlays.valuesguard.dev
spec:
  group: valuesguard.dev
  scope: Namespaced
  names:
    kind: ValuesOverlay
    listKind: ValuesOverlayList
    plural: valuesoverlays
    singular: valuesoverlay
    shortNames:
      - voverlay
    categories:
      - valuesguard
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Kind
          type: string
          jsonPath: .spec.release.kind
        - name: Release
          type: string
          jsonPath: .spec.release.name
        - name: Order
          type: integer
          jsonPath: .spec.order
        - name: In-Force
          type: boolean
          jsonPath: .status.inForce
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
          description: Values to add to one release in this namespace. They are judged like the team's own.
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
              description: Values to add to one release in this namespace. They are judged like the team's own.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                release:
                  type: object
                  description: The release, in the overlay's own namespace. Required.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    kind:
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
                      description: The release object's kind. A HelmChart and its HelmChartConfig are one release, of kind HelmChart.
                        Required.
                    name:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: The release object's name. Required.
                    chart:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: Picks one release of an object that has several, by its chart.
                order:
                  type: integer
                  minimum: -2147483648
                  maximum: 2147483647
                  description: A release's overlays apply in ascending order, then by name; the later wins. Default 0.
                values:
                  type: object
                  description: The Helm values to add.
                  x-kubernetes-preserve-unknown-fields: true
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
                inForce:
                  type: boolean
                  description: True when the stored release holds every key that is neither shadowed nor rejected.
                shadowed:
                  type: array
                  description: Keys that another layer outranks.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      path:
                        type: string
                        description: A path in the overlay's values. Required.
                      by:
                        type: string
                        description: The layer that wins. Required.
                rejected:
                  type: array
                  description: Keys that break a rule, and are left out.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      path:
                        type: string
                        description: A path in the overlay's values.
                      message:
                        type: string
                        description: The rule that it breaks. Required.
