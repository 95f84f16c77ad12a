phases:
  TakingOver:
    configMap:
      namespace: kube-system
      name: moorage-takeover-in-cluster
      key: state.json.gz
    state:
      phase: TakingOver
      replicas: &id001
        capi-ipam-in-cluster-system/capi-ipam-in-cluster-controller-manager: 1
      definitions: &id002
      - kind: CustomResourceDefinition
        apiVersion: apiextensions.k8s.io/v1
        metadata:
          name: inclusterippools.ipam.cluster.x-k8s.io
          labels:
            cluster.x-k8s.io/provider: ipam-in-cluster
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: capi-ipam-in-cluster-system/capi-ipam-in-cluster-serving-cert
        spec:
          group: ipam.cluster.x-k8s.io
          names:
            plural: inclusterippools
            singular: inclusterippool
            kind: InClusterIPPool
            listKind: InClusterIPPoolList
            categories:
            - cluster-api
          scope: Namespaced
          versions:
          - name: v1alpha2
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            subresources:
              status: {}
          - name: v1alpha1
            served: true
            storage: false
            deprecated: true
            schema:
              openAPIV3Schema:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            subresources:
              status: {}
          conversion:
            strategy: Webhook
            webhook:
              clientConfig:
                service:
                  namespace: capi-ipam-in-cluster-system
                  name: capi-ipam-in-cluster-webhook-service
                  path: /convert
              conversionReviewVersions:
              - v1
      - kind: CustomResourceDefinition
        apiVersion: apiextensions.k8s.io/v1
        metadata:
          name: globalinclusterippools.ipam.cluster.x-k8s.io
          labels:
            cluster.x-k8s.io/provider: ipam-in-cluster
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: capi-ipam-in-cluster-system/capi-ipam-in-cluster-serving-cert
        spec:
          group: ipam.cluster.x-k8s.io
          names:
            plural: globalinclusterippools
            singular: globalinclusterippool
            kind: GlobalInClusterIPPool
            listKind: GlobalInClusterIPPoolList
            categories:
            - cluster-api
          scope: Cluster
          versions:
          - name: v1alpha2
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            subresources:
              status: {}
          - name: v1alpha1
            served: true
            storage: false
            deprecated: true
            schema:
              openAPIV3Schema:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            subresources:
              status: {}
          conversion:
            strategy: Webhook
            webhook:
              clientConfig:
                service:
                  namespace: capi-ipam-in-cluster-system
                  name: capi-ipam-in-cluster-webhook-service
                  path: /convert
              conversionReviewVersions:
              - v1
      - kind: CustomResourceDefinition
        apiVersion: apiextensions.k8s.io/v1
        metadata:
          name: inclusterprefixpools.ipam.cluster.x-k8s.io
          labels:
            cluster.x-k8s.io/provider: ipam-in-cluster
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: capi-ipam-in-cluster-system/capi-ipam-in-cluster-serving-cert
        spec:
          group: ipam.cluster.x-k8s.io
          names:
            plural: inclusterprefixpools
            singular: inclusterprefixpool
            kind: InClusterPrefixPool
            listKind: InClusterPrefixPoolList
            categories:
            - cluster-api
          scope: Namespaced
          versions:
          - name: v1alpha2
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            subresources:
              status: {}
          conversion:
            strategy: Webhook
            webhook:
              clientConfig:
                service:
                  namespace: capi-ipam-in-cluster-system
                  name: capi-ipam-in-cluster-webhook-service
                  path: /convert
              conversionReviewVersions:
              - v1
      - kind: CustomResourceDefinition
        apiVersion: apiextensions.k8s.io/v1
        metadata:
          name: globalinclusterprefixpools.ipam.cluster.x-k8s.io
          labels:
            cluster.x-k8s.io/provider: ipam-in-cluster
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: capi-ipam-in-cluster-system/capi-ipam-in-cluster-serving-cert
        spec:
          group: ipam.cluster.x-k8s.io
          names:
            plural: globalinclusterprefixpools
            singular: globalinclusterprefixpool
            kind: GlobalInClusterPrefixPool
            listKind: GlobalInClusterPrefixPoolList
            categories:
            - cluster-api
          scope: Cluster
          versions:
          - name: v1alpha2
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            subresources:
              status: {}
          conversion:
            strategy: Webhook
            webhook:
              clientConfig:
                service:
                  namespace: capi-ipam-in-cluster-system
                  name: capi-ipam-in-cluster-webhook-service
                  path: /convert
              conversionReviewVersions:
              - v1
      webhooks: &id003
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata:
          name: capi-ipam-in-cluster-validating-webhook-configuration
          labels:
            cluster.x-k8s.io/provider: ipam-in-cluster
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: capi-ipam-in-cluster-system/capi-ipam-in-cluster-serving-cert
        webhooks:
        - name: validation.inclusterippool.ipam.cluster.x-k8s.io
          clientConfig:
            service:
              namespace: capi-ipam-in-cluster-system
              name: capi-ipam-in-cluster-webhook-service
              path: /validate-ipam-cluster-x-k8s-io-v1alpha2-inclusterippool
          rules:
          - operations:
            - CREATE
            - UPDATE
            apiGroups:
            - ipam.cluster.x-k8s.io
            apiVersions:
            - v1alpha2
            resources:
            - inclusterippools
            scope: '*'
          failurePolicy: Fail
          matchPolicy: Equivalent
          namespaceSelector: {}
          objectSelector: {}
          sideEffects: None
          timeoutSeconds: 10
          admissionReviewVersions:
          - v1
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingWebhookConfiguration
        metadata:
          name: capi-ipam-in-cluster-mutating-webhook-configuration
          labels:
            cluster.x-k8s.io/provider: ipam-in-cluster
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: capi-ipam-in-cluster-system/capi-ipam-in-cluster-serving-cert
        webhooks:
        - name: mutation.inclusterippool.ipam.cluster.x-k8s.io
          clientConfig:
            service:
              namespace: capi-ipam-in-cluster-system
              name: capi-ipam-in-cluster-webhook-service
              path: /mutate-ipam-cluster-x-k8s-io-v1alpha2-inclusterippool
          rules:
          - operations:
            - CREATE
            - UPDATE
            apiGroups:
            - ipam.cluster.x-k8s.io
            apiVersions:
            - v1alpha2
            resources:
            - inclusterippools
            scope: '*'
          failurePolicy: Fail
          matchPolicy: Equivalent
          namespaceSelector: {}
          objectSelector: {}
          sideEffects: None
          timeoutSeconds: 10
          admissionReviewVersions:
          - v1
          reinvocationPolicy: Never
      inventory: &id004
      - apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
        kind: Provider
        metadata:
          labels:
            cluster.x-k8s.io/provider: ipam-in-cluster
            clusterctl.cluster.x-k8s.io: ''
          name: ipam-in-cluster
          namespace: capi-ipam-in-cluster-system
        type: IPAMProvider
        version: v1.1.0
      addresses: &id005
        2e9593cf-5e2f: 10.0.0.10/24
    crdAnnotations:
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      cert-manager.io/inject-ca-from: moorage-system/moorage-webhook
      helm.sh/resource-policy: keep
      ipam.moorage.dev/served-by: moorage
      kustomize.toolkit.fluxcd.io/prune: disabled
  TakenOver:
    configMap:
      namespace: kube-system
      name: moorage-takeover-in-cluster
      key: state.json.gz
    state:
      phase: TakenOver
      replicas: *id001
      definitions: *id002
      webhooks: *id003
      inventory: *id004
    crdAnnotations:
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      cert-manager.io/inject-ca-from: moorage-system/moorage-webhook
      helm.sh/resource-policy: keep
      ipam.moorage.dev/served-by: moorage
      kustomize.toolkit.fluxcd.io/prune: disabled
  GoingBack:
    configMap:
      namespace: kube-system
      name: moorage-takeover-in-cluster
      key: state.json.gz
    state:
      phase: GoingBack
      replicas: *id001
      definitions: *id002
      webhooks: *id003
      inventory: *id004
      addresses: *id005
    crdAnnotations:
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      cert-manager.io/inject-ca-from: capi-ipam-in-cluster-system/capi-ipam-in-cluster-serving-cert
      helm.sh/resource-policy: keep
      ipam.moorage.dev/served-by: in-cluster since 2026-12-31T07:54:29.383776Z
      kustomize.toolkit.fluxcd.io/prune: disabled
savedAt: '2026-12-31T07:54:29Z'
installation: 04f833b3-b5d6-4639-980c-8bbe94c651f9
objects:
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 10a709b3-1a47-483e-a0b4-e57ed64e0e19
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: node
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: node
      namespace: site-a
      uid: 2e9593cf-5e2f-4588-a78c-a02745fe7e72
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: pool
      namespace: site-a
    state: Bound
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: pool
    namespace: site-a
    uid: d10bb49e-09f9-4bb7-8ab6-450fb3faf0a9
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"d10bb49e-09f9-4bb7-8ab6-450fb3faf0a9"}'
  spec:
    addresses:
    - 10.0.0.10-10.0.0.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:54:28Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 9
      held: 0
      outOfRange: 0
      total: 10
      used: 1
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: node
    namespace: site-a
    uid: 2e9593cf-5e2f-4588-a78c-a02745fe7e72
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/node","pool":"InClusterIPPool/pool","network":"default","assignment":{"addressName":"node","address":"10.0.0.10","prefix":24}}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: pool
  status:
    addressRef:
      name: node
    conditions:
    - lastTransitionTime: '2026-12-31T07:54:28Z'
      message: Bound to 10.0.0.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:54:28Z'
          message: Bound to 10.0.0.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: node
    namespace: site-a
    uid: 26d9ac1d-27c9-4fa7-8622-6ab392c3a97a
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 04f833b3-b5d6-4639-980c-8bbe94c651f9
    annotations:
      ipam.moorage.dev/claim-uid: 2e9593cf-5e2f-4588-a78c-a02745fe7e72
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: node
      uid: 2e9593cf-5e2f-4588-a78c-a02745fe7e72
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: pool
      uid: d10bb49e-09f9-4bb7-8ab6-450fb3faf0a9
  spec:
    address: 10.0.0.10
    claimRef:
      name: node
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: pool
    prefix: 24
