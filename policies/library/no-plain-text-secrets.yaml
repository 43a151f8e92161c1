# A path matches whole keys, so each name that charts use is listed. Add those of your charts.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: no-plain-text-secrets
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  secretOnly:
    - "**.password"
    - "**.adminPassword"
    - "**.rootPassword"
    - "**.postgresPassword"
    - "**.replicationPassword"
    - "**.clientSecret"
    - "**.client_secret"
    - "**.apiKey"
    - "**.apiToken"
    - "**.secretAccessKey"
    - "**.privateKey"
