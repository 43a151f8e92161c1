# Many charts run values through `tpl`. Template code there can read Secrets with `lookup`, and can change other
# values with `set` after every policy has seen them.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: no-template-code
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  validate:
    - path: "**"
      schema:
        not: {type: string, pattern: '\{\{'}
        propertyNames: {not: {pattern: '\{\{'}}
  message: Values may not hold template code. Write the result instead.
