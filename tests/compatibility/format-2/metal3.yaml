savedAt: '2026-12-31T07:54:39Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: e9904338-2268-4148-9222-6ec55989f738
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: nodes-10-0-0-10
      dnsServers:
      - 10.0.0.2
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPClaim
      name: bound
      namespace: site-a
      uid: b570df97-bce2-46e7-ac6e-57a5ab6b08d6
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-11
    uid: d1ea3cf2-c274-4e72-9da7-5f1fdccfd681
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.11
      addressName: nodes-10-0-0-11
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: cluster-api
      namespace: site-a
      uid: a15fd4c8-d5aa-427c-943e-61be6eae3a04
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-12
    uid: 07c1fe04-06c9-4ae5-844f-b1476b67823c
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.12
      addressName: nodes-10-0-0-12
      dnsServers:
      - 10.0.0.2
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPClaim
      name: resting
      namespace: site-a
      uid: 3d14b3f3-033b-490f-b04c-d6d948bd2862
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:53:39.195031Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-13
    uid: b624619f-27a4-4f74-9c18-e415b4b1263b
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.13
      addressName: nodes-10-0-0-13
      dnsServers:
      - 10.0.0.2
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPClaim
      name: moved
      namespace: site-a
      uid: 538d0ba2-e067-4bbd-a4d8-1acb61752319
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
      namespace: site-a
    state: MovedAway
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-14
    uid: eaf35542-973a-4f7e-bcdd-6eb19e879c7b
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.14
      addressName: nodes-10-0-0-14
      dnsServers:
      - 10.0.0.2
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPClaim
      name: orphaned
      namespace: site-a
      uid: 249f92fa-5bfb-4f73-9b35-4464f3bf431b
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:39.310426Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-15
    uid: 66c35b22-4e84-4af0-8045-50b363983401
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.15
      addressName: nodes-10-0-0-15
      dnsServers:
      - 10.0.0.2
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPClaim
      name: stranded
      namespace: site-a
      uid: f8d01ac6-97e3-4fd4-a9a4-d54854e0c528
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-16
    uid: 6f47f5ac-6259-46cc-bb73-1ff39c856b46
    generation: 1
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.16
      addressName: nodes-10-0-0-16
      dnsServers:
      - 10.0.0.2
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPClaim
      name: pending
      namespace: site-a
      uid: e6e8625d-47ce-43c7-82cc-4382702ecb1f
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
      namespace: site-a
    state: Pending
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: storage.2001-db8-1-0-0-0-0-10
    uid: 03ccf5aa-7d46-4f6f-aa2b-49b8cb53d41d
    generation: 2
    labels:
      ipam.moorage.dev/network: storage
      ipam.moorage.dev/prefix-length: '128'
  spec:
    assignment:
      address: 2001:db8:1::10
      addressName: ipv6-2001-db8-1--10
      prefix: 64
    claim:
      kind: IPClaim
      name: ipv6
      namespace: site-a
      uid: 5f446b87-a0c8-418b-9828-dd18d66251ae
    network: storage
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: ipv6
      namespace: site-a
    state: Bound
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: ipv6
    namespace: site-a
    uid: 6df238c1-54b2-4d10-a26f-82a4ab9a969b
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    labels:
      ipam.moorage.dev/network: storage
    annotations:
      ipam.moorage.dev/stamp: '{"network":"storage","uid":"6df238c1-54b2-4d10-a26f-82a4ab9a969b"}'
  spec:
    allocationStrategy: sequential
    namePrefix: ipv6
    pools:
    - end: 2001:db8:1::19
      start: 2001:db8:1::10
    prefix: 64
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:39Z'
      message: Serving claims in network 'storage'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    indexes:
      ipv6: 2001:db8:1::10
    ipAddresses:
      draining: 0
      free: 9
      held: 0
      outOfRange: 0
      total: 10
      used: 1
    lastUpdated: '2026-12-31T07:53:39Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: nodes
    namespace: site-a
    uid: 62887dd3-6d26-4d0c-93a5-1345b477c424
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/reuse-delay: 1h
      ipam.moorage.dev/stamp: '{"network":"default","uid":"62887dd3-6d26-4d0c-93a5-1345b477c424"}'
  spec:
    allocationStrategy: sequential
    dnsServers:
    - 10.0.0.2
    gateway: 10.0.0.1
    namePrefix: nodes
    pools:
    - end: 10.0.0.19
      start: 10.0.0.10
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:38Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:53:39Z'
      message: 1 MovedAway, 1 Orphaned, 1 Resting, 1 Stranded; see kubectl get addressrecords --field-selector spec.pool.name=nodes
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    indexes:
      bound: 10.0.0.10
      cluster-api: 10.0.0.11
    ipAddresses:
      draining: 0
      free: 4
      held: 4
      outOfRange: 0
      total: 10
      used: 2
    lastUpdated: '2026-12-31T07:53:39Z'
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: cluster-api
    namespace: site-a
    uid: a15fd4c8-d5aa-427c-943e-61be6eae3a04
    generation: 1
    finalizers:
    - ipam.metal3.io/ipaddressclaim
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/cluster-api","pool":"IPPool/nodes","network":"default","assignment":{"addressName":"nodes-10-0-0-11","address":"10.0.0.11","prefix":24,"gateway":"10.0.0.1"},"allocatedTo":"a15fd4c8-d5aa-427c-943e-61be6eae3a04"}'
  spec:
    poolRef:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
  status:
    addressRef:
      name: nodes-10-0-0-11
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:39Z'
      message: Bound to 10.0.0.11/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:39Z'
          message: Bound to 10.0.0.11/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: nodes-10-0-0-11
    namespace: site-a
    uid: 5b8ac160-ebb8-4967-b3e4-e63886cd90d2
    generation: 1
    finalizers:
    - ipam.metal3.io/ipaddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: a15fd4c8-d5aa-427c-943e-61be6eae3a04
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: cluster-api
      uid: a15fd4c8-d5aa-427c-943e-61be6eae3a04
    - apiVersion: ipam.metal3.io/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: IPPool
      name: nodes
      uid: 62887dd3-6d26-4d0c-93a5-1345b477c424
  spec:
    address: 10.0.0.11
    claimRef:
      name: cluster-api
    gateway: 10.0.0.1
    poolRef:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: nodes
    prefix: 24
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPClaim
  metadata:
    name: bound
    namespace: site-a
    uid: b570df97-bce2-46e7-ac6e-57a5ab6b08d6
    generation: 1
    finalizers:
    - ipclaim.ipam.metal3.io
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/bound","pool":"IPPool/nodes","network":"default","assignment":{"addressName":"nodes-10-0-0-10","address":"10.0.0.10","prefix":24,"gateway":"10.0.0.1","dnsServers":["10.0.0.2"]},"allocatedTo":"b570df97-bce2-46e7-ac6e-57a5ab6b08d6"}'
  spec:
    pool:
      name: nodes
      namespace: site-a
  status:
    address:
      name: nodes-10-0-0-10
      namespace: site-a
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPClaim
  metadata:
    name: ipv6
    namespace: site-a
    uid: 5f446b87-a0c8-418b-9828-dd18d66251ae
    generation: 1
    finalizers:
    - ipclaim.ipam.metal3.io
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/ipv6","pool":"IPPool/ipv6","network":"storage","assignment":{"addressName":"ipv6-2001-db8-1--10","address":"2001:db8:1::10","prefix":64},"allocatedTo":"5f446b87-a0c8-418b-9828-dd18d66251ae"}'
  spec:
    pool:
      name: ipv6
      namespace: site-a
  status:
    address:
      name: ipv6-2001-db8-1--10
      namespace: site-a
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPClaim
  metadata:
    name: pending
    namespace: site-a
    uid: e6e8625d-47ce-43c7-82cc-4382702ecb1f
    generation: 1
  spec:
    pool:
      name: nodes
      namespace: site-a
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPAddress
  metadata:
    name: ipv6-2001-db8-1--10
    namespace: site-a
    uid: ec686f7b-1096-4ef2-8534-2ee8b2b9ccde
    generation: 1
    finalizers:
    - ipaddress.ipam.metal3.io
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 5f446b87-a0c8-418b-9828-dd18d66251ae
    ownerReferences:
    - apiVersion: ipam.metal3.io/v1alpha1
      kind: IPClaim
      name: ipv6
      uid: 5f446b87-a0c8-418b-9828-dd18d66251ae
    - apiVersion: ipam.metal3.io/v1alpha1
      kind: IPPool
      name: ipv6
      uid: 6df238c1-54b2-4d10-a26f-82a4ab9a969b
  spec:
    address: 2001:db8:1::10
    claim:
      name: ipv6
      namespace: site-a
    pool:
      name: ipv6
      namespace: site-a
    prefix: 64
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPAddress
  metadata:
    name: nodes-10-0-0-10
    namespace: site-a
    uid: f4f16161-f58f-4837-80ad-01c4f8ea1bc0
    generation: 1
    finalizers:
    - ipaddress.ipam.metal3.io
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: b570df97-bce2-46e7-ac6e-57a5ab6b08d6
    ownerReferences:
    - apiVersion: ipam.metal3.io/v1alpha1
      kind: IPClaim
      name: bound
      uid: b570df97-bce2-46e7-ac6e-57a5ab6b08d6
    - apiVersion: ipam.metal3.io/v1alpha1
      kind: IPPool
      name: nodes
      uid: 62887dd3-6d26-4d0c-93a5-1345b477c424
  spec:
    address: 10.0.0.10
    claim:
      name: bound
      namespace: site-a
    dnsServers:
    - 10.0.0.2
    gateway: 10.0.0.1
    pool:
      name: nodes
      namespace: site-a
    prefix: 24
