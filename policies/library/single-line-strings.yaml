# Charts paste strings into YAML as they are, so a second line can add any field or object. Helm's YAML also breaks
# lines at a carriage return and at three Unicode characters.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: single-line-strings
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  validate:
    - path: "**"
      schema:
        not: {type: string, pattern: '[\n\r\x{85}\x{2028}\x{2029}]'}
        propertyNames: {not: {pattern: '[\n\r\x{85}\x{2028}\x{2029}]'}}
  message: Values and keys must fit on one line.
