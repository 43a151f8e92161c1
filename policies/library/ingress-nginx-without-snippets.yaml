# With snippets on, whoever can write an Ingress can run configuration inside the controller, which reads every Secret.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: ingress-nginx-without-snippets
spec:
  match:
    - charts: [ingress-nginx, rke2-ingress-nginx]
  enforce:
    controller:
      allowSnippetAnnotations: false
      enableAnnotationValidations: true
  lock:
    # These swap the controller's configuration or its template for one that we cannot see.
    - controller.configMapNamespace
    - controller.extraArgs.configmap
    - controller.extraArgs.enable-annotation-validation
    - controller.customTemplate
  validate:
    - path: controller.config
      schema:
        properties:
          allow-snippet-annotations: {enum: [false, "false"]}
          annotations-risk-level: {enum: [Low, Medium, High]}
        patternProperties:
          -snippet$: false
        # The chart prints these keys unquoted, so a key with other characters could hold a second setting.
        propertyNames: {pattern: "^[A-Za-z0-9_-]+$"}
  message: Snippets are off on this cluster. Use the controller's own options and annotations.
