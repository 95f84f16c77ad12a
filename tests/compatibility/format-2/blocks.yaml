savedAt: '2026-12-31T07:53:56Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-16-p28
    uid: 74fea334-a1af-41c5-a1b0-f17fdaac2bd7
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '28'
  spec:
    assignment:
      address: 10.0.0.16
      addressName: block
      isBlock: true
      prefix: 28
    claim:
      kind: IPAddressClaim
      name: block
      namespace: site-a
      uid: a6d51307-6326-4827-a808-95102f4b5658
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: mixed
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-32-p28
    uid: f108ae5a-818c-4561-9d34-6ab88d84c7d0
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '28'
  spec:
    assignment:
      address: 10.0.0.32
      addressName: resting
      isBlock: true
      prefix: 28
    claim:
      kind: IPAddressClaim
      name: resting
      namespace: site-a
      uid: 6d248ba1-1b42-416f-9ab4-5cebef6872dc
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: mixed
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:52:55.623837Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-48-p28
    uid: 945cfd76-aa41-48f6-b1e7-2db696128852
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '28'
  spec:
    assignment:
      address: 10.0.0.48
      addressName: orphaned
      isBlock: true
      prefix: 28
    claim:
      kind: IPAddressClaim
      name: orphaned
      namespace: site-a
      uid: bb7fee56-7399-49df-a0f3-b554bce8a6ae
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: mixed
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:52:55.832982Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-64
    uid: d28911e0-b8c1-43aa-a1fd-dbc2706fe386
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.64
      addressName: single
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: single
      namespace: site-a
      uid: 4fb277b0-0425-4b88-8b33-571ca5726b31
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: mixed
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-0-p28
    uid: 7b398fcf-075b-435d-a42a-cce7d9152e16
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '28'
  spec:
    assignment:
      address: 10.0.1.0
      addressName: whole
      isBlock: true
      prefix: 28
    claim:
      kind: IPAddressClaim
      name: whole
      namespace: site-a
      uid: 62ce7203-4220-41a7-84d8-0cff50943ce3
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: whole
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-2-16-p28
    uid: c5bc7ece-8832-4e6e-b67b-c414c5fb9aaa
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '28'
  spec:
    assignment:
      address: 10.0.2.16
      addressName: metal3-10-0-2-16
      isBlock: true
      prefix: 28
    claim:
      kind: IPClaim
      name: metal3
      namespace: site-a
      uid: 310fe75f-fa82-402e-aa84-e732b8250c65
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: metal3
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.fd00-0-0-0-0-0-0-0-p60
    uid: a0b66b6c-f1c9-435b-9387-59db895e66d4
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '60'
  spec:
    assignment:
      address: 'fd00::'
      addressName: larger
      isBlock: true
      prefix: 60
    claim:
      kind: IPAddressClaim
      name: larger
      namespace: site-a
      uid: 51ba2e9b-de94-48b1-9599-fb0ff1db4db9
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterPrefixPool
      name: ipv6
      namespace: site-a
    state: Bound
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: mixed
    namespace: site-a
    uid: 08efaf63-2c97-458f-962b-052382883a14
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/reuse-delay: 1h
      ipam.moorage.dev/stamp: '{"network":"default","uid":"08efaf63-2c97-458f-962b-052382883a14"}'
  spec:
    addresses:
    - 10.0.0.16-10.0.0.71
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:55Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:52:55Z'
      message: 1 Orphaned, 1 Resting; see kubectl get addressrecords --field-selector spec.pool.name=mixed
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 7
      held: 32
      outOfRange: 0
      total: 56
      used: 17
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: whole
    namespace: site-a
    uid: 36245d63-8eb6-4d0e-928b-2fdd9b9e77e3
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"36245d63-8eb6-4d0e-928b-2fdd9b9e77e3"}'
  spec:
    addresses:
    - 10.0.1.0/28
    allocateReservedIPAddresses: true
    prefix: 28
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:55Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 0
      held: 0
      outOfRange: 0
      total: 16
      used: 16
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterPrefixPool
  metadata:
    name: ipv6
    namespace: site-a
    uid: 31761fd2-7329-4761-8fc8-484c30f98f77
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"31761fd2-7329-4761-8fc8-484c30f98f77"}'
  spec:
    allocationPrefixLength: 64
    prefixes:
    - fd00::/56
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:55Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 240
      held: 0
      outOfRange: 0
      total: 256
      used: 16
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: metal3
    namespace: site-a
    uid: 76c8d347-6e59-43bf-bade-3a42183b5d29
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"76c8d347-6e59-43bf-bade-3a42183b5d29"}'
  spec:
    allocationStrategy: sequential
    namePrefix: metal3
    pools:
    - end: 10.0.2.39
      start: 10.0.2.16
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:56Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    indexes:
      metal3: 10.0.2.16
    ipAddresses:
      draining: 0
      free: 8
      held: 0
      outOfRange: 0
      total: 24
      used: 16
    lastUpdated: '2026-12-31T07:52:56Z'
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: block
    namespace: site-a
    uid: a6d51307-6326-4827-a808-95102f4b5658
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/block","pool":"InClusterIPPool/mixed","network":"default","assignment":{"addressName":"block","address":"10.0.0.16","prefix":28,"isBlock":true},"allocatedTo":"a6d51307-6326-4827-a808-95102f4b5658"}'
      ipam.moorage.dev/prefix-length: '28'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: mixed
  status:
    addressRef:
      name: block
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:55Z'
      message: Bound to 10.0.0.16/28
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:55Z'
          message: Bound to 10.0.0.16/28
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: larger
    namespace: site-a
    uid: 51ba2e9b-de94-48b1-9599-fb0ff1db4db9
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/larger","pool":"InClusterPrefixPool/ipv6","network":"default","assignment":{"addressName":"larger","address":"fd00::","prefix":60,"isBlock":true},"allocatedTo":"51ba2e9b-de94-48b1-9599-fb0ff1db4db9"}'
      ipam.moorage.dev/prefix-length: '60'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterPrefixPool
      name: ipv6
  status:
    addressRef:
      name: larger
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:55Z'
      message: Bound to fd00::/60
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:55Z'
          message: Bound to fd00::/60
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: single
    namespace: site-a
    uid: 4fb277b0-0425-4b88-8b33-571ca5726b31
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/single","pool":"InClusterIPPool/mixed","network":"default","assignment":{"addressName":"single","address":"10.0.0.64","prefix":24},"allocatedTo":"4fb277b0-0425-4b88-8b33-571ca5726b31"}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: mixed
  status:
    addressRef:
      name: single
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:55Z'
      message: Bound to 10.0.0.64/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:55Z'
          message: Bound to 10.0.0.64/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: whole
    namespace: site-a
    uid: 62ce7203-4220-41a7-84d8-0cff50943ce3
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/whole","pool":"InClusterIPPool/whole","network":"default","assignment":{"addressName":"whole","address":"10.0.1.0","prefix":28,"isBlock":true},"allocatedTo":"62ce7203-4220-41a7-84d8-0cff50943ce3"}'
      ipam.moorage.dev/prefix-length: '28'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: whole
  status:
    addressRef:
      name: whole
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:55Z'
      message: Bound to 10.0.1.0/28
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:55Z'
          message: Bound to 10.0.1.0/28
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: block
    namespace: site-a
    uid: 3c32fad4-c0d4-4eeb-bc8b-2f47bd5c404a
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: a6d51307-6326-4827-a808-95102f4b5658
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: block
      uid: a6d51307-6326-4827-a808-95102f4b5658
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: mixed
      uid: 08efaf63-2c97-458f-962b-052382883a14
  spec:
    address: 10.0.0.16
    claimRef:
      name: block
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: mixed
    prefix: 28
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: larger
    namespace: site-a
    uid: b9fff4cf-53d3-4f4a-ba1d-7b257023f108
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 51ba2e9b-de94-48b1-9599-fb0ff1db4db9
      ipam.moorage.dev/prefix-length: '60'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: larger
      uid: 51ba2e9b-de94-48b1-9599-fb0ff1db4db9
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterPrefixPool
      name: ipv6
      uid: 31761fd2-7329-4761-8fc8-484c30f98f77
  spec:
    address: 'fd00::'
    claimRef:
      name: larger
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterPrefixPool
      name: ipv6
    prefix: 60
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: single
    namespace: site-a
    uid: 579c78ee-df28-4351-b363-800359725b94
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 4fb277b0-0425-4b88-8b33-571ca5726b31
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: single
      uid: 4fb277b0-0425-4b88-8b33-571ca5726b31
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: mixed
      uid: 08efaf63-2c97-458f-962b-052382883a14
  spec:
    address: 10.0.0.64
    claimRef:
      name: single
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: mixed
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: whole
    namespace: site-a
    uid: 89616af8-c8e5-49df-ad7d-2d52ffb71854
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 62ce7203-4220-41a7-84d8-0cff50943ce3
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: whole
      uid: 62ce7203-4220-41a7-84d8-0cff50943ce3
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: whole
      uid: 36245d63-8eb6-4d0e-928b-2fdd9b9e77e3
  spec:
    address: 10.0.1.0
    claimRef:
      name: whole
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: whole
    prefix: 28
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPClaim
  metadata:
    name: metal3
    namespace: site-a
    uid: 310fe75f-fa82-402e-aa84-e732b8250c65
    generation: 1
    finalizers:
    - ipclaim.ipam.metal3.io
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/metal3","pool":"IPPool/metal3","network":"default","assignment":{"addressName":"metal3-10-0-2-16","address":"10.0.2.16","prefix":28,"isBlock":true},"allocatedTo":"310fe75f-fa82-402e-aa84-e732b8250c65"}'
      ipam.moorage.dev/prefix-length: '28'
  spec:
    pool:
      name: metal3
      namespace: site-a
  status:
    address:
      name: metal3-10-0-2-16
      namespace: site-a
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPAddress
  metadata:
    name: metal3-10-0-2-16
    namespace: site-a
    uid: 38ac33e1-4861-405e-bab5-897becf732f5
    generation: 1
    finalizers:
    - ipaddress.ipam.metal3.io
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 310fe75f-fa82-402e-aa84-e732b8250c65
      ipam.moorage.dev/prefix-length: '28'
    ownerReferences:
    - apiVersion: ipam.metal3.io/v1alpha1
      kind: IPClaim
      name: metal3
      uid: 310fe75f-fa82-402e-aa84-e732b8250c65
    - apiVersion: ipam.metal3.io/v1alpha1
      kind: IPPool
      name: metal3
      uid: 76c8d347-6e59-43bf-bade-3a42183b5d29
  spec:
    address: 10.0.2.16
    claim:
      name: metal3
      namespace: site-a
    pool:
      name: metal3
      namespace: site-a
    prefix: 28
