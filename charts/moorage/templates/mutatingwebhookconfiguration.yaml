{{ if and (or (empty .Values.serve) (has "address-sets" .Values.serve)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: 00-moorage-fill
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: fill.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /fill
  rules:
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
  namespaceSelector:
    matchLabels:
      ipam.moorage.dev/fill: 'true'
  matchConditions:
  - name: fill
    expression: (('.' + request.kind.group).endsWith('.cluster.x-k8s.io') || (request.kind.group == '' && request.kind.kind == 'ConfigMap')) && (request.operation != 'UPDATE' || object.?spec.orValue(object.?data.orValue({})) != oldObject.?spec.orValue(oldObject.?data.orValue({}))) && ('%s'.format([object.?spec.orValue(object.?data.orValue({}))]).lowerAscii().contains('.moorage.invalid') || request.operation == 'CREATE' && request.kind.kind == 'OpenStackCluster' && object.?spec.?controlPlaneEndpoint.?host.orValue('') == '' && object.?spec.?apiServerFloatingIP.orValue('') == '' && object.?spec.?apiServer.?floatingIP.orValue('') == '' && object.?spec.?disableAPIServerFloatingIP.orValue(false) == false && object.?spec.?apiServer.?enableFloatingIP.orValue(true) == true && object.?spec.?disableExternalNetwork.orValue(false) == false && object.?spec.?enableExternalNetwork.orValue(true) == true)
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  reinvocationPolicy: IfNeeded
  timeoutSeconds: 25
- name: mend.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /fill
  rules:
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
  namespaceSelector:
    matchLabels:
      ipam.moorage.dev/fill: 'true'
  matchConditions:
  - name: mend
    expression: (('.' + request.kind.group).endsWith('.cluster.x-k8s.io') || (request.kind.group == '' && request.kind.kind == 'ConfigMap')) && !(request.operation != 'UPDATE' || object.?spec.orValue(object.?data.orValue({})) != oldObject.?spec.orValue(oldObject.?data.orValue({}))) && !has(object.metadata.deletionTimestamp) && object.metadata.?finalizers == oldObject.metadata.?finalizers && '%s'.format([object.?spec.orValue(object.?data.orValue({}))]).lowerAscii().contains('.moorage.invalid')
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  reinvocationPolicy: IfNeeded
  timeoutSeconds: 25
{{ end -}}
