# Generated from src/policy/schema/ by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: chartprofiles.valuesguard.dev
spec:
  group: valuesguard.dev
  scope: Cluster
  names:
    kind: ChartProfile
    listKind: ChartProfileList
    plural: chartprofiles
    singular: chartprofile
    shortNames:
      - vprofile
    categories:
      - valuesguard
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Chart
          type: string
          jsonPath: .spec.chart
        - name: Versions
          type: string
          jsonPath: .spec.versions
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
          description: Where a chart's values name its images, so that a RegistryMirror can move those that no team sets.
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
              description: Where a chart's values name its images, so that a RegistryMirror can move those that no team sets.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                chart:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: The chart's name. Required.
                versions:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: The chart versions that this describes, as a Helm range. Absent means all.
                images:
                  type: array
                  description: The values that name an image, or a part of one.
                  maxItems: 1000
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      path:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: The value, written as for `helm --set`. Required.
                      role:
                        type: string
                        description: Which part of an image reference the value holds. Required.
                        enum:
                          - repository
                          - registry
                          - prefix
                          - reference
                      default:
                        type: string
                        description: What the chart uses when the value is not set.
                pullSecrets:
                  type: object
                  description: Where the chart takes image pull secrets.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    path:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: The value, written as for `helm --set`. Required.
                    shape:
                      type: string
                      description: A list of {name} objects, a list of names, or one name. Required.
                      enum:
                        - objects
                        - strings
                        - string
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
