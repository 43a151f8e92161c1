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
                learnedFrom:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: The chart version that was rendered. A default that holds a tag is never written for another one.
                verifiedOn:
                  type: array
                  maxItems: 1000
                  description: The chart versions on which a render proved this profile. A release of another one gets a warning.
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                digest:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: "Marks a learnt profile: the sha256 digest of the archive. It counts only under a mirror with `learn`."
                origin:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: "With `digest`: the archive or the repository that the chart came from. It applies to no other."
                learnOnly:
                  type: boolean
                  description: When true, it counts only under a mirror with `learn`.
                images:
                  type: array
                  maxItems: 1000
                  description: One entry for each image, under the value that holds the start of its name.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      path:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: The value, written as for `helm --set`. With wildcards, every value of the release that matches. Required.
                      role:
                        type: string
                        description: "What the value holds: a name with no tag (repository), a name with its tag (reference), a host (registry),
                          or whatever the chart puts in front of the rest (prefix). Required."
                        enum:
                          - repository
                          - registry
                          - prefix
                          - reference
                      default:
                        type: string
                        maxLength: 1024
                        description: What the chart uses when the value is not set.
                      outrankedBy:
                        type: array
                        maxItems: 16
                        description: Values that take the place of this one when they are set, strongest first.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      rest:
                        type: array
                        description: "After a registry or prefix: the other parts of the name, which the chart joins with slashes."
                        maxItems: 16
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            path:
                              type: string
                              minLength: 1
                              maxLength: 1024
                              description: The value that holds this part. Absent when the template spells it out.
                            default:
                              type: string
                              maxLength: 1024
                              description: What the chart uses when the value is not set.
                            outrankedBy:
                              type: array
                              maxItems: 16
                              description: Values that take the place of this one when they are set, strongest first.
                              items:
                                type: string
                                minLength: 1
                                maxLength: 1024
                            wholeWithHost:
                              type: boolean
                              description: The chart takes a value that has a host for the whole name.
                      suffix:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: What the template appends to the name, such as -generic.
                      prefixedBy:
                        type: array
                        maxItems: 16
                        description: Values that the chart puts in front of the whole name when they are set, strongest first.
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      replacedBy:
                        type: array
                        maxItems: 16
                        description: "Values that name the image another way: while one is set, this entry rests."
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                      use:
                        type: string
                        description: "When the chart pulls it: by default (also when absent), only with some option on, or only in its tests."
                        enum:
                          - default
                          - optional
                          - test
                      verified:
                        type: boolean
                        description: False when no render showed the image, and its shape was judged.
                switches:
                  type: array
                  maxItems: 16
                  description: Values that must be true before the chart accepts an image from another registry.
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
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
                otherPullSecrets:
                  type: array
                  maxItems: 1000
                  description: Further places, for pods that `pullSecrets` does not reach.
                  items:
                    type: object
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
                unreachable:
                  type: array
                  maxItems: 1000
                  description: Images that no value moves.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      image:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: The reference, as the chart renders it. Required.
                      use:
                        type: string
                        description: "When the chart pulls it: by default (also when absent), only with some option on, or only in its tests."
                        enum:
                          - default
                          - optional
                          - test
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
