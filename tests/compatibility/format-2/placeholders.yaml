savedAt: '2026-12-31T07:53:58Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: v1
  kind: Secret
  metadata:
    name: early-net
    namespace: site-a
    uid: cd1df9f5-cadc-411a-98e1-8961c11b5237
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"early-net","lineage":"d05f8781-02bb-4520-8566-5b3dccb991ae","uid":"d05f8781-02bb-4520-8566-5b3dccb991ae"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: early-net
      uid: d05f8781-02bb-4520-8566-5b3dccb991ae
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"endpoint\": \"10.0.0.12\",\n  \"balancers\": \"10.0.1.48/28\"\n}\n"
    networkData: "{\n  \"links\": [],\n  \"networks\": [],\n  \"services\": []\n}\n"
- apiVersion: v1
  kind: Secret
  metadata:
    name: kept-net
    namespace: site-a
    uid: c21d2977-830b-4934-afbd-85948c004138
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"kept-net","lineage":"41ee7d7a-8fc6-4110-9c22-5a9a4299c65f","uid":"41ee7d7a-8fc6-4110-9c22-5a9a4299c65f"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: kept-net
      uid: 41ee7d7a-8fc6-4110-9c22-5a9a4299c65f
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"endpoint\": \"10.0.0.11\",\n  \"balancers\": \"10.0.1.32/28\"\n}\n"
    networkData: "{\n  \"links\": [],\n  \"networks\": [],\n  \"services\": []\n}\n"
- apiVersion: v1
  kind: Secret
  metadata:
    name: owned-net
    namespace: site-a
    uid: 082ee220-b723-41c7-bdb6-6b293102d0c0
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"owned-net","lineage":"21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7","uid":"21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: owned-net
      uid: 21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"endpoint\": \"10.0.0.10\",\n  \"balancers\": \"10.0.1.16/28\"\n}\n"
    networkData: "{\n  \"links\": [],\n  \"networks\": [],\n  \"services\": []\n}\n"
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: a932d077-bbe8-468d-9fe0-e3e6c82a3b57
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: owned-net-endpoint
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: owned-net-endpoint
      namespace: site-a
      uid: e401489b-f017-45a4-bb1f-797d3218e486
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-11
    uid: 50f8b6ed-f55b-407b-9f6c-22268ab0cecd
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.11
      addressName: kept-net-endpoint
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: kept-net-endpoint
      namespace: site-a
      uid: 34aa1768-84f1-4c0a-9d66-d907b597ff92
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-12
    uid: 43044adc-53bd-4baa-a25e-8c6bc7456944
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.12
      addressName: early-net-endpoint
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: early-net-endpoint
      namespace: site-a
      uid: 69c7b67f-098f-4bc3-aa5d-5979e33f5823
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-16-p28
    uid: e4157163-facd-4e08-8e8a-88112b0546c3
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '28'
  spec:
    assignment:
      address: 10.0.1.16
      addressName: owned-net-balancers
      isBlock: true
      prefix: 28
    claim:
      kind: IPAddressClaim
      name: owned-net-balancers
      namespace: site-a
      uid: d5e07884-035d-4867-abbf-272e10dc0125
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-32-p28
    uid: 1f6c97da-f113-4c9f-96e4-4da60771f6f8
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '28'
  spec:
    assignment:
      address: 10.0.1.32
      addressName: kept-net-balancers
      isBlock: true
      prefix: 28
    claim:
      kind: IPAddressClaim
      name: kept-net-balancers
      namespace: site-a
      uid: 841885d9-a9db-48c9-95e2-10eb3d9929eb
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-48-p28
    uid: 8a128fd2-f089-4b6d-804c-d650e3b3c8f0
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '28'
  spec:
    assignment:
      address: 10.0.1.48
      addressName: early-net-balancers
      isBlock: true
      prefix: 28
    claim:
      kind: IPAddressClaim
      name: early-net-balancers
      namespace: site-a
      uid: 590a6427-ab1e-43ce-8d51-aed012de4509
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
      namespace: site-a
    state: Bound
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: balancers
    namespace: site-a
    uid: 15c6fe44-fe1a-48a1-af1b-53cc83fa5ee8
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"15c6fe44-fe1a-48a1-af1b-53cc83fa5ee8"}'
  spec:
    addresses:
    - 10.0.1.16-10.0.1.95
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 32
      held: 0
      outOfRange: 0
      total: 80
      used: 48
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: endpoint
    namespace: site-a
    uid: 3af643c8-c3e3-4448-80d6-f8046405c80b
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"3af643c8-c3e3-4448-80d6-f8046405c80b"}'
  spec:
    addresses:
    - 10.0.0.10-10.0.0.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 7
      held: 0
      outOfRange: 0
      total: 10
      used: 3
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: early-net-balancers
    namespace: site-a
    uid: 590a6427-ab1e-43ce-8d51-aed012de4509
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/address-set: '{"set":"early-net","lineage":"d05f8781-02bb-4520-8566-5b3dccb991ae","uid":"d05f8781-02bb-4520-8566-5b3dccb991ae"}'
      ipam.moorage.dev/binding: '{"claim":"site-a/early-net-balancers","pool":"InClusterIPPool/balancers","network":"default","assignment":{"addressName":"early-net-balancers","address":"10.0.1.48","prefix":28,"isBlock":true},"allocatedTo":"590a6427-ab1e-43ce-8d51-aed012de4509"}'
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: early-net
      uid: d05f8781-02bb-4520-8566-5b3dccb991ae
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
  status:
    addressRef:
      name: early-net-balancers
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:58Z'
      message: Bound to 10.0.1.48/28
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:58Z'
          message: Bound to 10.0.1.48/28
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: early-net-endpoint
    namespace: site-a
    uid: 69c7b67f-098f-4bc3-aa5d-5979e33f5823
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/address-set: '{"set":"early-net","lineage":"d05f8781-02bb-4520-8566-5b3dccb991ae","uid":"d05f8781-02bb-4520-8566-5b3dccb991ae"}'
      ipam.moorage.dev/binding: '{"claim":"site-a/early-net-endpoint","pool":"InClusterIPPool/endpoint","network":"default","assignment":{"addressName":"early-net-endpoint","address":"10.0.0.12","prefix":24},"allocatedTo":"69c7b67f-098f-4bc3-aa5d-5979e33f5823"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: early-net
      uid: d05f8781-02bb-4520-8566-5b3dccb991ae
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
  status:
    addressRef:
      name: early-net-endpoint
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:58Z'
      message: Bound to 10.0.0.12/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:58Z'
          message: Bound to 10.0.0.12/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: kept-net-balancers
    namespace: site-a
    uid: 841885d9-a9db-48c9-95e2-10eb3d9929eb
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/address-set: '{"set":"kept-net","lineage":"41ee7d7a-8fc6-4110-9c22-5a9a4299c65f","uid":"41ee7d7a-8fc6-4110-9c22-5a9a4299c65f"}'
      ipam.moorage.dev/binding: '{"claim":"site-a/kept-net-balancers","pool":"InClusterIPPool/balancers","network":"default","assignment":{"addressName":"kept-net-balancers","address":"10.0.1.32","prefix":28,"isBlock":true},"allocatedTo":"841885d9-a9db-48c9-95e2-10eb3d9929eb"}'
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: kept-net
      uid: 41ee7d7a-8fc6-4110-9c22-5a9a4299c65f
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
  status:
    addressRef:
      name: kept-net-balancers
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Bound to 10.0.1.32/28
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:57Z'
          message: Bound to 10.0.1.32/28
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: kept-net-endpoint
    namespace: site-a
    uid: 34aa1768-84f1-4c0a-9d66-d907b597ff92
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/address-set: '{"set":"kept-net","lineage":"41ee7d7a-8fc6-4110-9c22-5a9a4299c65f","uid":"41ee7d7a-8fc6-4110-9c22-5a9a4299c65f"}'
      ipam.moorage.dev/binding: '{"claim":"site-a/kept-net-endpoint","pool":"InClusterIPPool/endpoint","network":"default","assignment":{"addressName":"kept-net-endpoint","address":"10.0.0.11","prefix":24},"allocatedTo":"34aa1768-84f1-4c0a-9d66-d907b597ff92"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: kept-net
      uid: 41ee7d7a-8fc6-4110-9c22-5a9a4299c65f
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
  status:
    addressRef:
      name: kept-net-endpoint
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Bound to 10.0.0.11/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:57Z'
          message: Bound to 10.0.0.11/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: owned-net-balancers
    namespace: site-a
    uid: d5e07884-035d-4867-abbf-272e10dc0125
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    labels:
      cluster.x-k8s.io/cluster-name: owned
    annotations:
      ipam.moorage.dev/address-set: '{"set":"owned-net","lineage":"21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7","uid":"21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7","keptFor":[{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Cluster","name":"owned","uid":"b035e247-7931-4823-912e-0a2c01d17f28"}]}'
      ipam.moorage.dev/binding: '{"claim":"site-a/owned-net-balancers","pool":"InClusterIPPool/balancers","network":"default","assignment":{"addressName":"owned-net-balancers","address":"10.0.1.16","prefix":28,"isBlock":true},"allocatedTo":"d5e07884-035d-4867-abbf-272e10dc0125"}'
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: owned-net
      uid: 21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
  status:
    addressRef:
      name: owned-net-balancers
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Bound to 10.0.1.16/28
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:57Z'
          message: Bound to 10.0.1.16/28
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: owned-net-endpoint
    namespace: site-a
    uid: e401489b-f017-45a4-bb1f-797d3218e486
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    labels:
      cluster.x-k8s.io/cluster-name: owned
    annotations:
      ipam.moorage.dev/address-set: '{"set":"owned-net","lineage":"21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7","uid":"21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7","keptFor":[{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Cluster","name":"owned","uid":"b035e247-7931-4823-912e-0a2c01d17f28"}]}'
      ipam.moorage.dev/binding: '{"claim":"site-a/owned-net-endpoint","pool":"InClusterIPPool/endpoint","network":"default","assignment":{"addressName":"owned-net-endpoint","address":"10.0.0.10","prefix":24},"allocatedTo":"e401489b-f017-45a4-bb1f-797d3218e486"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: owned-net
      uid: 21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
  status:
    addressRef:
      name: owned-net-endpoint
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Bound to 10.0.0.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:57Z'
          message: Bound to 10.0.0.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: early-net-balancers
    namespace: site-a
    uid: 5d3f9ecc-3a7e-42ee-b2c6-4fec25d3c33a
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 590a6427-ab1e-43ce-8d51-aed012de4509
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: early-net-balancers
      uid: 590a6427-ab1e-43ce-8d51-aed012de4509
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: balancers
      uid: 15c6fe44-fe1a-48a1-af1b-53cc83fa5ee8
  spec:
    address: 10.0.1.48
    claimRef:
      name: early-net-balancers
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
    prefix: 28
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: early-net-endpoint
    namespace: site-a
    uid: 1507d5d0-64a9-48c6-9645-409cf3c9f62d
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 69c7b67f-098f-4bc3-aa5d-5979e33f5823
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: early-net-endpoint
      uid: 69c7b67f-098f-4bc3-aa5d-5979e33f5823
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: endpoint
      uid: 3af643c8-c3e3-4448-80d6-f8046405c80b
  spec:
    address: 10.0.0.12
    claimRef:
      name: early-net-endpoint
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: kept-net-balancers
    namespace: site-a
    uid: f2a35822-91e6-475f-8c4d-75d9a7ba765c
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 841885d9-a9db-48c9-95e2-10eb3d9929eb
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: kept-net-balancers
      uid: 841885d9-a9db-48c9-95e2-10eb3d9929eb
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: balancers
      uid: 15c6fe44-fe1a-48a1-af1b-53cc83fa5ee8
  spec:
    address: 10.0.1.32
    claimRef:
      name: kept-net-balancers
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
    prefix: 28
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: kept-net-endpoint
    namespace: site-a
    uid: 565524da-ebbc-4967-b87b-79ee82a0aeaa
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 34aa1768-84f1-4c0a-9d66-d907b597ff92
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: kept-net-endpoint
      uid: 34aa1768-84f1-4c0a-9d66-d907b597ff92
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: endpoint
      uid: 3af643c8-c3e3-4448-80d6-f8046405c80b
  spec:
    address: 10.0.0.11
    claimRef:
      name: kept-net-endpoint
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: owned-net-balancers
    namespace: site-a
    uid: d213a2be-5dae-4f8e-8d23-ab0e088a8cdd
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      cluster.x-k8s.io/cluster-name: owned
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: d5e07884-035d-4867-abbf-272e10dc0125
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: owned-net-balancers
      uid: d5e07884-035d-4867-abbf-272e10dc0125
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: balancers
      uid: 15c6fe44-fe1a-48a1-af1b-53cc83fa5ee8
  spec:
    address: 10.0.1.16
    claimRef:
      name: owned-net-balancers
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: balancers
    prefix: 28
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: owned-net-endpoint
    namespace: site-a
    uid: 8d4fb859-e540-4c67-b44e-b2da67c885d6
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      cluster.x-k8s.io/cluster-name: owned
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: e401489b-f017-45a4-bb1f-797d3218e486
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: owned-net-endpoint
      uid: e401489b-f017-45a4-bb1f-797d3218e486
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: endpoint
      uid: 3af643c8-c3e3-4448-80d6-f8046405c80b
  spec:
    address: 10.0.0.10
    claimRef:
      name: owned-net-endpoint
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: endpoint
    prefix: 24
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: kept
    namespace: site-a
    uid: 6d94966a-c524-48be-b607-ca7cd3ce269a
    generation: 1
  spec:
    controlPlaneEndpoint:
      host: 10.0.0.11
      port: 6443
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: owned
    namespace: site-a
    uid: b035e247-7931-4823-912e-0a2c01d17f28
    generation: 1
  spec:
    controlPlaneEndpoint:
      host: 10.0.0.10
      port: 6443
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: early-net
    namespace: site-a
    uid: d05f8781-02bb-4520-8566-5b3dccb991ae
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    labels:
      ipam.moorage.dev/filled-from: net
    annotations:
      ipam.moorage.dev/rendered: '{"set":"site-a/early-net","lineage":"d05f8781-02bb-4520-8566-5b3dccb991ae","uid":"d05f8781-02bb-4520-8566-5b3dccb991ae","addresses":[{"name":"endpoint","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"endpoint"},"address":"10.0.0.12","prefix":24},{"name":"balancers","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"balancers"},"address":"10.0.1.48","prefix":28,"isBlock":true}]}'
  spec:
    addresses:
    - name: endpoint
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: endpoint
    - name: balancers
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: balancers
      prefixLength: 28
    claimPrefix: early-net
    secretName: early-net
  status:
    addresses:
    - address: 10.0.0.12
      name: endpoint
      prefix: 24
    - address: 10.0.1.48
      name: balancers
      prefix: 28
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:58Z'
      message: Every entry has its address
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:52:58Z'
      message: Cluster early becomes the set's owner once it exists and is not paused
      reason: WaitingForCluster
      status: 'False'
      type: Owned
    rendered:
    - address: 10.0.0.12
      name: endpoint
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: endpoint
      prefix: 24
    - address: 10.0.1.48
      isBlock: true
      name: balancers
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: balancers
      prefix: 28
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: kept-net
    namespace: site-a
    uid: 41ee7d7a-8fc6-4110-9c22-5a9a4299c65f
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    labels:
      ipam.moorage.dev/filled-from: net
      ipam.moorage.dev/keep: 'true'
    annotations:
      ipam.moorage.dev/rendered: '{"set":"site-a/kept-net","lineage":"41ee7d7a-8fc6-4110-9c22-5a9a4299c65f","uid":"41ee7d7a-8fc6-4110-9c22-5a9a4299c65f","addresses":[{"name":"endpoint","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"endpoint"},"address":"10.0.0.11","prefix":24},{"name":"balancers","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"balancers"},"address":"10.0.1.32","prefix":28,"isBlock":true}]}'
  spec:
    addresses:
    - name: endpoint
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: endpoint
    - name: balancers
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: balancers
      prefixLength: 28
    claimPrefix: kept-net
    secretName: kept-net
  status:
    addresses:
    - address: 10.0.0.11
      name: endpoint
      prefix: 24
    - address: 10.0.1.32
      name: balancers
      prefix: 28
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Every entry has its address
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    rendered:
    - address: 10.0.0.11
      name: endpoint
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: endpoint
      prefix: 24
    - address: 10.0.1.32
      isBlock: true
      name: balancers
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: balancers
      prefix: 28
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: owned-net
    namespace: site-a
    uid: 21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7
    generation: 2
    finalizers:
    - ipam.moorage.dev/address-set
    labels:
      cluster.x-k8s.io/cluster-name: owned
      ipam.moorage.dev/filled-from: net
    annotations:
      ipam.moorage.dev/rendered: '{"set":"site-a/owned-net","lineage":"21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7","uid":"21e5b0bd-af65-48d8-8ce3-7b868bcbdbc7","addresses":[{"name":"endpoint","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"endpoint"},"address":"10.0.0.10","prefix":24},{"name":"balancers","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"balancers"},"address":"10.0.1.16","prefix":28,"isBlock":true}]}'
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: Cluster
      name: owned
      uid: b035e247-7931-4823-912e-0a2c01d17f28
  spec:
    addresses:
    - name: endpoint
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: endpoint
    - name: balancers
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: balancers
      prefixLength: 28
    claimPrefix: owned-net
    clusterName: owned
    secretName: owned-net
  status:
    addresses:
    - address: 10.0.0.10
      name: endpoint
      prefix: 24
    - address: 10.0.1.16
      name: balancers
      prefix: 28
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Every entry has its address
      observedGeneration: 2
      reason: Rendered
      status: 'True'
      type: Ready
    rendered:
    - address: 10.0.0.10
      name: endpoint
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: endpoint
      prefix: 24
    - address: 10.0.1.16
      isBlock: true
      name: balancers
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: balancers
      prefix: 28
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSetTemplate
  metadata:
    name: net
    namespace: site-a
    uid: 72c8692f-cc9d-40d7-a3c8-513cc3654a1c
    generation: 1
    annotations:
      ipam.moorage.dev/served-as: 72c8692f-cc9d-40d7-a3c8-513cc3654a1c
  spec:
    target:
      kind: Cluster
      selector:
        matchLabels:
          role: worker
    template:
      addresses:
      - name: endpoint
        poolRef:
          apiGroup: ipam.cluster.x-k8s.io
          kind: InClusterIPPool
          name: endpoint
      - name: balancers
        poolRef:
          apiGroup: ipam.cluster.x-k8s.io
          kind: InClusterIPPool
          name: balancers
        prefixLength: 28
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Every selected object has its addresses
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    ready: 0
    selected: 0
