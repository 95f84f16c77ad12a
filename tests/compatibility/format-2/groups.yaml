savedAt: '2026-12-31T07:53:57Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: v1
  kind: Secret
  metadata:
    name: set
    namespace: site-a
    uid: 4a6ad2a4-b2d5-4337-9af9-e38f4a67f844
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"set","lineage":"9beffb0b-8607-4840-8735-31970d9b210d","uid":"9beffb0b-8607-4840-8735-31970d9b210d"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: set
      uid: 9beffb0b-8607-4840-8735-31970d9b210d
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"lan\": \"10.0.1.12\"\n}\n"
    networkData: "{\n  \"links\": [],\n  \"networks\": [],\n  \"services\": []\n}\n"
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 86662270-3b97-4061-92d8-f076613f054d
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: first
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: first
      namespace: site-a
      uid: 94978100-804d-4457-bad3-2ffe71395920
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: a
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-10
    uid: ae5c24b8-0d5b-4ed8-896f-0b6c599afcfc
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: machine=node&cluster=cluster
  spec:
    assignment:
      address: 10.0.1.10
      addressName: in-rack-b
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: in-rack-b
      namespace: site-a
      uid: 1c5f7468-48a9-43a3-9825-ee392fce1a63
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: b
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-11
    uid: 83d67454-872f-4660-9b0c-1579b24cd60d
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.1.11
      addressName: overflowed
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: overflowed
      namespace: site-a
      uid: e767e30a-2885-498f-87d8-53df383c6049
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: b
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-12
    uid: 5d129e27-a684-4fe9-b960-6a171a6ad1a4
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.1.12
      addressName: set-lan
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: set-lan
      namespace: site-a
      uid: cc567029-780a-4e34-82cc-1c0832ef98b3
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: b
      namespace: site-a
    state: Bound
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: a
    namespace: site-a
    uid: 1f50808b-f10e-4a9b-aaf0-81cc0bc95241
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"1f50808b-f10e-4a9b-aaf0-81cc0bc95241"}'
  spec:
    addresses:
    - 10.0.0.10-10.0.0.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:56Z'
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
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: b
    namespace: site-a
    uid: b3474290-2073-444a-a408-bd93dd123225
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"b3474290-2073-444a-a408-bd93dd123225"}'
  spec:
    addresses:
    - 10.0.1.10-10.0.1.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:56Z'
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
    name: first
    namespace: site-a
    uid: 94978100-804d-4457-bad3-2ffe71395920
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/first","pool":"InClusterIPPool/a","network":"default","assignment":{"addressName":"first","address":"10.0.0.10","prefix":24},"allocatedTo":"94978100-804d-4457-bad3-2ffe71395920"}'
      ipam.moorage.dev/member: '{"claim":"site-a/first","pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"a"}}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: AddressPoolGroup
      name: in-order
  status:
    addressRef:
      name: first
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:56Z'
      message: Bound to 10.0.0.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:56Z'
          message: Bound to 10.0.0.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: in-rack-b
    namespace: site-a
    uid: 1c5f7468-48a9-43a3-9825-ee392fce1a63
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/in-rack-b","pool":"InClusterIPPool/b","network":"default","assignment":{"addressName":"in-rack-b","address":"10.0.1.10","prefix":24},"allocatedTo":"1c5f7468-48a9-43a3-9825-ee392fce1a63"}'
      ipam.moorage.dev/member: '{"claim":"site-a/in-rack-b","pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"b"}}'
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Machine
      name: node
      uid: 496d50eb-300a-4c08-a346-60c52cb98aac
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: AddressPoolGroup
      name: by-rack
  status:
    addressRef:
      name: in-rack-b
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Bound to 10.0.1.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:57Z'
          message: Bound to 10.0.1.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: overflowed
    namespace: site-a
    uid: e767e30a-2885-498f-87d8-53df383c6049
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/overflowed","pool":"InClusterIPPool/b","network":"default","assignment":{"addressName":"overflowed","address":"10.0.1.11","prefix":24},"allocatedTo":"e767e30a-2885-498f-87d8-53df383c6049"}'
      ipam.moorage.dev/member: '{"claim":"site-a/overflowed","pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"b"}}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: AddressPoolGroup
      name: in-order
  status:
    addressRef:
      name: overflowed
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Bound to 10.0.1.11/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:57Z'
          message: Bound to 10.0.1.11/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: set-lan
    namespace: site-a
    uid: cc567029-780a-4e34-82cc-1c0832ef98b3
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/address-set: '{"set":"set","lineage":"9beffb0b-8607-4840-8735-31970d9b210d","uid":"9beffb0b-8607-4840-8735-31970d9b210d"}'
      ipam.moorage.dev/binding: '{"claim":"site-a/set-lan","pool":"InClusterIPPool/b","network":"default","assignment":{"addressName":"set-lan","address":"10.0.1.12","prefix":24},"allocatedTo":"cc567029-780a-4e34-82cc-1c0832ef98b3"}'
      ipam.moorage.dev/member: '{"claim":"site-a/set-lan","pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"b"}}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: set
      uid: 9beffb0b-8607-4840-8735-31970d9b210d
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: AddressPoolGroup
      name: in-order
  status:
    addressRef:
      name: set-lan
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Bound to 10.0.1.12/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:57Z'
          message: Bound to 10.0.1.12/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: first
    namespace: site-a
    uid: 6b9a6985-8b0b-4dea-81c2-a8d09087115a
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 94978100-804d-4457-bad3-2ffe71395920
      ipam.moorage.dev/member: '{"claim":"site-a/first","pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"a"}}'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: first
      uid: 94978100-804d-4457-bad3-2ffe71395920
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: a
      uid: 1f50808b-f10e-4a9b-aaf0-81cc0bc95241
  spec:
    address: 10.0.0.10
    claimRef:
      name: first
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: AddressPoolGroup
      name: in-order
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: in-rack-b
    namespace: site-a
    uid: 9c4f5678-c1c1-4d40-b805-8885c6eba8a7
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 1c5f7468-48a9-43a3-9825-ee392fce1a63
      ipam.moorage.dev/member: '{"claim":"site-a/in-rack-b","pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"b"}}'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: in-rack-b
      uid: 1c5f7468-48a9-43a3-9825-ee392fce1a63
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: b
      uid: b3474290-2073-444a-a408-bd93dd123225
  spec:
    address: 10.0.1.10
    claimRef:
      name: in-rack-b
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: AddressPoolGroup
      name: by-rack
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: overflowed
    namespace: site-a
    uid: 0eb61c04-e898-405a-87ae-eabcaf2a61a4
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: e767e30a-2885-498f-87d8-53df383c6049
      ipam.moorage.dev/member: '{"claim":"site-a/overflowed","pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"b"}}'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: overflowed
      uid: e767e30a-2885-498f-87d8-53df383c6049
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: b
      uid: b3474290-2073-444a-a408-bd93dd123225
  spec:
    address: 10.0.1.11
    claimRef:
      name: overflowed
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: AddressPoolGroup
      name: in-order
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: set-lan
    namespace: site-a
    uid: 681f99d2-1b17-4a03-8cf5-3971f5def69a
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: cc567029-780a-4e34-82cc-1c0832ef98b3
      ipam.moorage.dev/member: '{"claim":"site-a/set-lan","pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"b"}}'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: set-lan
      uid: cc567029-780a-4e34-82cc-1c0832ef98b3
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: b
      uid: b3474290-2073-444a-a408-bd93dd123225
  spec:
    address: 10.0.1.12
    claimRef:
      name: set-lan
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: AddressPoolGroup
      name: in-order
    prefix: 24
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: cluster
    namespace: site-a
    uid: c126f9d4-8a5e-4f96-b0ca-8f422012801e
    generation: 1
  spec:
    paused: false
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: set
    namespace: site-a
    uid: 9beffb0b-8607-4840-8735-31970d9b210d
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    annotations:
      ipam.moorage.dev/rendered: '{"set":"site-a/set","lineage":"9beffb0b-8607-4840-8735-31970d9b210d","uid":"9beffb0b-8607-4840-8735-31970d9b210d","addresses":[{"name":"lan","poolRef":{"apiGroup":"ipam.moorage.dev","kind":"AddressPoolGroup","name":"in-order"},"address":"10.0.1.12","prefix":24,"member":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"b"}}]}'
  spec:
    addresses:
    - name: lan
      poolRef:
        apiGroup: ipam.moorage.dev
        kind: AddressPoolGroup
        name: in-order
    secretName: set
  status:
    addresses:
    - address: 10.0.1.12
      name: lan
      prefix: 24
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:57Z'
      message: Every entry has its address
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    rendered:
    - address: 10.0.1.12
      member:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: b
      name: lan
      poolRef:
        apiGroup: ipam.moorage.dev
        kind: AddressPoolGroup
        name: in-order
      prefix: 24
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    name: node
    namespace: site-a
    uid: 496d50eb-300a-4c08-a346-60c52cb98aac
    generation: 1
  spec:
    bootstrap:
      dataSecretName: bootstrap
    clusterName: cluster
    failureDomain: b
    infrastructureRef:
      apiGroup: infrastructure.cluster.x-k8s.io
      kind: VSphereMachine
      name: node
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressPoolGroup
  metadata:
    name: by-rack
    namespace: site-a
    uid: 63d6eba0-6553-4b31-b043-1c9447c03f91
    generation: 1
  spec:
    pools:
    - failureDomain: a
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: a
    - failureDomain: b
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: b
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:56Z'
      message: Every member is serving
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    pools:
    - free: 9
      kind: InClusterIPPool
      name: a
      reason: Serving
      used: 0
    - free: 7
      kind: InClusterIPPool
      name: b
      reason: Serving
      used: 1
    used: 1
    waiting: 0
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressPoolGroup
  metadata:
    name: in-order
    namespace: site-a
    uid: e6c5aa71-2b26-4627-9151-34f8b09b4f1a
    generation: 1
  spec:
    pools:
    - poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: a
    - poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: b
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:56Z'
      message: Every member is serving
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    pools:
    - free: 9
      kind: InClusterIPPool
      name: a
      reason: Serving
      used: 1
    - free: 7
      kind: InClusterIPPool
      name: b
      reason: Serving
      used: 2
    used: 3
    waiting: 0
