{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve)) (not (has "in-cluster" .Values.beside)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorage-in-cluster
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: pools.in-cluster.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.cluster.x-k8s.io
    apiVersions:
    - v1alpha2
    resources:
    - inclusterippools
    - globalinclusterippools
    - inclusterprefixpools
    - globalinclusterprefixpools
    operations:
    - CREATE
    - UPDATE
    - DELETE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: pools
    expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 25
- name: annotations.in-cluster.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.cluster.x-k8s.io
    apiVersions:
    - v1alpha2
    resources:
    - inclusterippools
    - globalinclusterippools
    - inclusterprefixpools
    - globalinclusterprefixpools
    operations:
    - UPDATE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: annotations
    expression: '!(request.operation != ''UPDATE'' || object.?spec != oldObject.?spec) && (object.metadata.?labels[?''ipam.moorage.dev/network''] != oldObject.metadata.?labels[?''ipam.moorage.dev/network''] || object.metadata.?annotations.orValue({}).exists(key, key.startsWith(''ipam.moorage.dev/'') && !(key in [''ipam.moorage.dev/stamp'', ''ipam.moorage.dev/spare-mark'']) && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))'
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
{{ end -}}
{{ if and (or (empty .Values.serve) (has "metal3" .Values.serve)) (not (has "metal3" .Values.beside)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorage-metal3
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: pools.metal3.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.metal3.io
    apiVersions:
    - v1alpha1
    resources:
    - ippools
    operations:
    - CREATE
    - UPDATE
    - DELETE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: pools
    expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 25
- name: annotations.metal3.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.metal3.io
    apiVersions:
    - v1alpha1
    resources:
    - ippools
    operations:
    - UPDATE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: annotations
    expression: '!(request.operation != ''UPDATE'' || object.?spec != oldObject.?spec) && (object.metadata.?labels[?''ipam.moorage.dev/network''] != oldObject.metadata.?labels[?''ipam.moorage.dev/network''] || object.metadata.?annotations.orValue({}).exists(key, key.startsWith(''ipam.moorage.dev/'') && !(key in [''ipam.moorage.dev/stamp'', ''ipam.moorage.dev/spare-mark'']) && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))'
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
{{ end -}}
{{ if and (or (empty .Values.serve) (has "netbox" .Values.serve)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorage-netbox
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: pools.netbox.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - netboxpools
    operations:
    - CREATE
    - UPDATE
    - DELETE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: pools
    expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 25
- name: annotations.netbox.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - netboxpools
    operations:
    - UPDATE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: annotations
    expression: '!(request.operation != ''UPDATE'' || object.?spec != oldObject.?spec) && (object.metadata.?labels[?''ipam.moorage.dev/network''] != oldObject.metadata.?labels[?''ipam.moorage.dev/network''] || object.metadata.?annotations.orValue({}).exists(key, key.startsWith(''ipam.moorage.dev/'') && !(key in [''ipam.moorage.dev/stamp'', ''ipam.moorage.dev/spare-mark'']) && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))'
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
{{ end -}}
{{ if and (or (empty .Values.serve) (has "neutron" .Values.serve)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorage-neutron
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: pools.neutron.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - neutronfloatingippools
    operations:
    - CREATE
    - UPDATE
    - DELETE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: pools
    expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 25
- name: annotations.neutron.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - neutronfloatingippools
    operations:
    - UPDATE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: annotations
    expression: '!(request.operation != ''UPDATE'' || object.?spec != oldObject.?spec) && (object.metadata.?labels[?''ipam.moorage.dev/network''] != oldObject.metadata.?labels[?''ipam.moorage.dev/network''] || object.metadata.?annotations.orValue({}).exists(key, key.startsWith(''ipam.moorage.dev/'') && !(key in [''ipam.moorage.dev/stamp'', ''ipam.moorage.dev/spare-mark'']) && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))'
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
{{ end -}}
{{ if and (or (empty .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorage-remote
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: pools.remote.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - remotepools
    operations:
    - CREATE
    - UPDATE
    - DELETE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: pools
    expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 25
- name: annotations.remote.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - remotepools
    operations:
    - UPDATE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: annotations
    expression: '!(request.operation != ''UPDATE'' || object.?spec != oldObject.?spec) && (object.metadata.?labels[?''ipam.moorage.dev/network''] != oldObject.metadata.?labels[?''ipam.moorage.dev/network''] || object.metadata.?annotations.orValue({}).exists(key, key.startsWith(''ipam.moorage.dev/'') && !(key in [''ipam.moorage.dev/stamp'', ''ipam.moorage.dev/spare-mark'']) && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))'
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
{{ end -}}
{{ if and (or (empty .Values.serve) (has "address-sets" .Values.serve)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorage-address-sets
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: sets.address-sets.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - addresssets
    - addresssettemplates
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: sets
    expression: (request.operation != 'UPDATE' || object.?spec != oldObject.?spec) && !request.userInfo.username.matches('^system:serviceaccount:[^:]+:moorage$')
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 10
{{ end -}}
{{ if and (or (empty .Values.serve) (has "pool-groups" .Values.serve)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorage-pool-groups
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: groups.pool-groups.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - addresspoolgroups
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: groups
    expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 10
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: moorage-shared-ranges
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
webhooks:
- name: ranges.shared-ranges.ipam.moorage.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: {{ quote $.Release.Namespace }}
      name: moorage-webhook
      port: 443
      path: /validate
  rules:
  - apiGroups:
    - ipam.moorage.dev
    apiVersions:
    - v1alpha1
    resources:
    - sharedranges
    - addressreservations
    operations:
    - CREATE
    - UPDATE
    scope: '*'
  matchPolicy: Equivalent
  matchConditions:
  - name: ranges
    expression: (request.operation != 'UPDATE' || object.?spec != oldObject.?spec) && !request.userInfo.username.matches('^system:serviceaccount:[^:]+:moorage$')
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 3
{{ end -}}
