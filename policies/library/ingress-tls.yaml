# Charts take `tls` as a list of certificates, as a map or as a switch.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: ingress-tls
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  validate:
    - path: "**.ingress"
      rule: >-
        type(self) != map || !has(self.enabled) || self.enabled == false || self.enabled == null ||
        (has(self.tls) && (self.tls == true || (type(self.tls) == list && size(self.tls) > 0) ||
          (type(self.tls) == map && size(self.tls) > 0 && self.tls.?enabled.orValue(true) == true)))
      message: An ingress that is enabled must have tls.
