---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: moorage-placeholders
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - '*'
      apiVersions:
      - '*'
      resources:
      - '*'
      operations:
      - CREATE
      - UPDATE
      scope: Namespaced
    excludeResourceRules:
    - apiGroups:
      - ''
      - apps
      - batch
      - coordination.k8s.io
      - discovery.k8s.io
      - events.k8s.io
      - ipam.moorage.dev
      - ipam.metal3.io
      apiVersions:
      - '*'
      resources:
      - '*'
      operations:
      - CREATE
      - UPDATE
      scope: Namespaced
    - apiGroups:
      - ipam.cluster.x-k8s.io
      apiVersions:
      - '*'
      resources:
      - ipaddressclaims
      - ipaddresses
      operations:
      - CREATE
      - UPDATE
      scope: Namespaced
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
  matchConditions:
  - name: spec-changes
    expression: ('.' + request.kind.group).endsWith('.cluster.x-k8s.io') && (request.operation != 'UPDATE' || object.?spec.orValue(object.?data.orValue({})) != oldObject.?spec.orValue(oldObject.?data.orValue({})))
  validations:
  - expression: '!(''%s''.format([object.?spec.orValue(object.?data.orValue({}))]).lowerAscii().contains(''.moorage.invalid''))'
    message: the spec has a placeholder (.moorage.invalid), which must not be stored. Pass the manifest through moorage fill, or label the namespace ipam.moorage.dev/fill=true where Moorage is installed, or write the real address
    reason: Forbidden
