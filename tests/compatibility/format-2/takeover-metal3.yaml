phases:
  TakingOver:
    configMap:
      namespace: kube-system
      name: moorage-takeover-metal3
      key: state.json.gz
    state:
      phase: TakingOver
      replicas: &id001
        metal3-ipam-system/ipam-controller-manager: 1
      definitions: &id002
      - kind: CustomResourceDefinition
        apiVersion: apiextensions.k8s.io/v1
        metadata:
          name: ippools.ipam.metal3.io
          labels:
            cluster.x-k8s.io/provider: ipam-metal3
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: metal3-ipam-system/ipam-serving-cert
        spec:
          group: ipam.metal3.io
          names:
            plural: ippools
            singular: ippool
            shortNames:
            - ipp
            - m3ipp
            - m3ippool
            - m3ippools
            - metal3ipp
            - metal3ippool
            - metal3ippools
            kind: IPPool
            listKind: IPPoolList
            categories:
            - cluster-api
          scope: Namespaced
          versions:
          - name: v1alpha1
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
                  namespace: metal3-ipam-system
                  name: ipam-webhook-service
                  path: /convert
              conversionReviewVersions:
              - v1
      - kind: CustomResourceDefinition
        apiVersion: apiextensions.k8s.io/v1
        metadata:
          name: ipclaims.ipam.metal3.io
          labels:
            cluster.x-k8s.io/provider: ipam-metal3
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: metal3-ipam-system/ipam-serving-cert
        spec:
          group: ipam.metal3.io
          names:
            plural: ipclaims
            singular: ipclaim
            shortNames:
            - ipc
            - m3ipc
            - m3ipclaim
            - m3ipclaims
            - metal3ipc
            - metal3ipclaim
            - metal3ipclaims
            kind: IPClaim
            listKind: IPClaimList
            categories:
            - cluster-api
          scope: Namespaced
          versions:
          - name: v1alpha1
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
                  namespace: metal3-ipam-system
                  name: ipam-webhook-service
                  path: /convert
              conversionReviewVersions:
              - v1
      - kind: CustomResourceDefinition
        apiVersion: apiextensions.k8s.io/v1
        metadata:
          name: ipaddresses.ipam.metal3.io
          labels:
            cluster.x-k8s.io/provider: ipam-metal3
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: metal3-ipam-system/ipam-serving-cert
        spec:
          group: ipam.metal3.io
          names:
            plural: ipaddresses
            singular: ipaddress
            shortNames:
            - ipa
            - m3ipa
            - m3ipaddress
            - m3ipaddresses
            - metal3ipa
            - metal3ipaddress
            - metal3ipaddresses
            kind: IPAddress
            listKind: IPAddressList
            categories:
            - metal3
          scope: Namespaced
          versions:
          - name: v1alpha1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                x-kubernetes-preserve-unknown-fields: true
          conversion:
            strategy: Webhook
            webhook:
              clientConfig:
                service:
                  namespace: metal3-ipam-system
                  name: ipam-webhook-service
                  path: /convert
              conversionReviewVersions:
              - v1
      webhooks: &id003
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata:
          name: ipam-validating-webhook-configuration
          labels:
            cluster.x-k8s.io/provider: ipam-metal3
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: metal3-ipam-system/ipam-serving-cert
        webhooks:
        - name: validation.ippool.ipam.metal3.io
          clientConfig:
            service:
              namespace: metal3-ipam-system
              name: ipam-webhook-service
              path: /validate-ipam-metal3-io-v1alpha1-ippool
          rules:
          - operations:
            - CREATE
            - UPDATE
            apiGroups:
            - ipam.metal3.io
            apiVersions:
            - v1alpha1
            resources:
            - ippools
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
          name: ipam-mutating-webhook-configuration
          labels:
            cluster.x-k8s.io/provider: ipam-metal3
            clusterctl.cluster.x-k8s.io: ''
          annotations:
            cert-manager.io/inject-ca-from: metal3-ipam-system/ipam-serving-cert
        webhooks:
        - name: mutation.ippool.ipam.metal3.io
          clientConfig:
            service:
              namespace: metal3-ipam-system
              name: ipam-webhook-service
              path: /mutate-ipam-metal3-io-v1alpha1-ippool
          rules:
          - operations:
            - CREATE
            - UPDATE
            apiGroups:
            - ipam.metal3.io
            apiVersions:
            - v1alpha1
            resources:
            - ippools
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
            cluster.x-k8s.io/provider: ipam-metal3
            clusterctl.cluster.x-k8s.io: ''
          name: ipam-metal3
          namespace: metal3-ipam-system
        type: IPAMProvider
        version: v1.1.0
      addresses: &id005
        30090679-f5b4: 10.0.0.10/24
    crdAnnotations:
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      helm.sh/resource-policy: keep
      ipam.moorage.dev/served-by: moorage
      kustomize.toolkit.fluxcd.io/prune: disabled
  TakenOver:
    configMap:
      namespace: kube-system
      name: moorage-takeover-metal3
      key: state.json.gz
    state:
      phase: TakenOver
      replicas: *id001
      definitions: *id002
      webhooks: *id003
      inventory: *id004
    crdAnnotations:
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      helm.sh/resource-policy: keep
      ipam.moorage.dev/served-by: moorage
      kustomize.toolkit.fluxcd.io/prune: disabled
  GoingBack:
    configMap:
      namespace: kube-system
      name: moorage-takeover-metal3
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
      cert-manager.io/inject-ca-from: metal3-ipam-system/ipam-serving-cert
      helm.sh/resource-policy: keep
      ipam.moorage.dev/served-by: metal3 since 2026-12-31T07:54:36.991412Z
      kustomize.toolkit.fluxcd.io/prune: disabled
savedAt: '2026-12-31T07:54:36Z'
installation: 7bf27a76-90e0-4c9e-8f6e-1245a2fdb709
objects:
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 5b100c16-1aba-4255-ab4a-87ecc3729607
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: pool-10-0-0-10
      prefix: 24
    claim:
      kind: IPClaim
      name: node
      namespace: site-a
      uid: 30090679-f5b4-4bd6-a60e-5ebb98760616
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: pool
      namespace: site-a
    state: Bound
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: pool
    namespace: site-a
    uid: 9ae06ddc-b5c5-4263-abd6-5347f5b3f3a3
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    labels:
      clusterctl.cluster.x-k8s.io/move-hierarchy: ''
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"9ae06ddc-b5c5-4263-abd6-5347f5b3f3a3"}'
  spec:
    allocationStrategy: sequential
    namePrefix: pool
    pools:
    - end: 10.0.0.19
      start: 10.0.0.10
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:54:36Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    indexes:
      node: 10.0.0.10
    ipAddresses:
      draining: 0
      free: 9
      held: 0
      outOfRange: 0
      total: 10
      used: 1
    lastUpdated: '2026-12-31T07:54:36Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPClaim
  metadata:
    name: node
    namespace: site-a
    uid: 30090679-f5b4-4bd6-a60e-5ebb98760616
    generation: 1
    finalizers:
    - ipclaim.ipam.metal3.io
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/node","pool":"IPPool/pool","network":"default","assignment":{"addressName":"pool-10-0-0-10","address":"10.0.0.10","prefix":24}}'
  spec:
    pool:
      name: pool
      namespace: site-a
  status:
    address:
      name: pool-10-0-0-10
      namespace: site-a
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPAddress
  metadata:
    name: pool-10-0-0-10
    namespace: site-a
    uid: 9b4a1f4f-1e6e-4508-9e87-b0b5cabf9ad0
    generation: 1
    finalizers:
    - ipaddress.ipam.metal3.io
    labels:
      ipam.moorage.dev/installation: 7bf27a76-90e0-4c9e-8f6e-1245a2fdb709
    annotations:
      ipam.moorage.dev/claim-uid: 30090679-f5b4-4bd6-a60e-5ebb98760616
    ownerReferences:
    - apiVersion: ipam.metal3.io/v1alpha1
      kind: IPClaim
      name: node
      uid: 30090679-f5b4-4bd6-a60e-5ebb98760616
    - apiVersion: ipam.metal3.io/v1alpha1
      kind: IPPool
      name: pool
      uid: 9ae06ddc-b5c5-4263-abd6-5347f5b3f3a3
  spec:
    address: 10.0.0.10
    claim:
      name: node
      namespace: site-a
    pool:
      name: pool
      namespace: site-a
    prefix: 24
