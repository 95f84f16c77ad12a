savedAt: '2026-12-31T07:54:35Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 3ca90a05-ce89-4bb4-b62c-a2ae0f6265c7
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: cluster=cluster
  spec:
    assignment:
      address: 10.0.0.10
      addressName: bound
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: bound
      namespace: site-a
      uid: e15d585e-7cf4-436c-9baf-e730a6f305be
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-11
    uid: 795a1ebe-e806-46ab-b634-7ef233e1c1e7
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.11
      addressName: resting
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: resting
      namespace: site-a
      uid: 701a7e21-33f4-442f-8897-f82c9d501024
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:53:35.039599Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-12
    uid: ced86fd6-963f-4d9b-9dc7-33c3120c9df5
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.12
      addressName: moved
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: moved
      namespace: site-a
      uid: 19e23de5-64e8-48fc-8ca5-8ba7c37be17b
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
      namespace: site-a
    state: MovedAway
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-13
    uid: acda32c5-1be6-4548-8559-22b280fcaa80
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.13
      addressName: orphaned
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: orphaned
      namespace: site-a
      uid: 0d092aa4-c902-472b-b12a-e95298145be9
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:35.222606Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-14
    uid: dd39d9cc-f376-403d-b005-07c8fa3d6de0
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.14
      addressName: stranded
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: stranded
      namespace: site-a
      uid: 9336364e-748f-4efa-bdf2-9e8eaf949e95
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-15
    uid: c4314f71-a63e-433a-a1ad-efeb38fdc1ff
    generation: 1
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.15
      addressName: pending
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: pending
      namespace: site-a
      uid: 893a0949-4d24-4047-a9b1-41d55a6cd6df
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
      namespace: site-a
    state: Pending
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-16
    uid: fcb0d215-eccf-4249-a92d-ea4cdbc5eef4
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.16
      addressName: requested
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: requested
      namespace: site-a
      uid: 29b3d096-bd1e-4916-83d2-47c2b69e8ae7
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-9-10
    uid: a8bc0c7f-d284-4ad7-9803-f494ea59bad3
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.9.10
      addressName: adopted
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: adopted
      namespace: site-a
      uid: 47d1fc4a-93d5-4737-a76a-9d4ecafebf9b
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: inherited
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.2001-db8-2-0-0-0-0-0-p64
    uid: 09e30f28-cf90-4ba9-b87c-e1de5ca236f3
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '64'
  spec:
    assignment:
      address: '2001:db8:2::'
      addressName: prefix
      prefix: 64
    claim:
      kind: IPAddressClaim
      name: prefix
      namespace: site-a
      uid: 728ac9b4-129d-4c63-96fa-7a1253510e29
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterPrefixPool
      name: blocks
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.2001-db8-3-0-0-0-0-0-p64
    uid: 246da6cc-7471-4756-aa08-96cd9b2c9807
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '64'
  spec:
    assignment:
      address: '2001:db8:3::'
      addressName: global-prefix
      prefix: 64
    claim:
      kind: IPAddressClaim
      name: global-prefix
      namespace: site-a
      uid: ab880360-65c4-40e6-8459-2b01c86081aa
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: GlobalInClusterPrefixPool
      name: global-blocks
      namespace: ''
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: rack-7-east.a07021fe113a1cce.10-0-0-10
    uid: 01d67560-0ff5-463f-8ecb-dc8772a4987b
    generation: 2
    labels:
      ipam.moorage.dev/network: rack-7-east.a07021fe113a1cce
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: hashed
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: hashed
      namespace: site-a
      uid: c0e61a8e-2ed7-4d93-a131-fd65ac622777
    network: Rack_7.East
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: GlobalInClusterIPPool
      name: global
      namespace: ''
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: storage.2001-db8-1-0-0-0-0-10
    uid: b0fd0875-962a-4e4e-8432-48b4ee1d54d0
    generation: 2
    labels:
      ipam.moorage.dev/network: storage
      ipam.moorage.dev/prefix-length: '128'
  spec:
    assignment:
      address: 2001:db8:1::10
      addressName: ipv6
      prefix: 64
    claim:
      kind: IPAddressClaim
      name: ipv6
      namespace: site-a
      uid: 6649e8c6-31c8-418d-b48d-cfdd34f0aa05
    network: storage
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: ipv6
      namespace: site-a
    state: Bound
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: inherited
    namespace: site-a
    uid: 760d9b67-edf2-45fe-a6de-a9b79e0ae8fa
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"760d9b67-edf2-45fe-a6de-a9b79e0ae8fa"}'
  spec:
    addresses:
    - 10.0.9.10-10.0.9.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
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
    name: ipv6
    namespace: site-a
    uid: b7ca94e3-8b62-49ae-854f-f1edbc3d2633
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    labels:
      ipam.moorage.dev/network: storage
    annotations:
      ipam.moorage.dev/stamp: '{"network":"storage","uid":"b7ca94e3-8b62-49ae-854f-f1edbc3d2633"}'
  spec:
    addresses:
    - 2001:db8:1::10-2001:db8:1::19
    prefix: 64
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Serving claims in network 'storage'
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
    name: nodes
    namespace: site-a
    uid: 3d1bb12f-a6d5-4dc3-83e5-ae4e994254b3
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/draining: 10.0.0.19
      ipam.moorage.dev/reuse-delay: 1h
      ipam.moorage.dev/stamp: '{"network":"default","uid":"3d1bb12f-a6d5-4dc3-83e5-ae4e994254b3"}'
  spec:
    addresses:
    - 10.0.0.10-10.0.0.19
    gateway: 10.0.0.1
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:53:35Z'
      message: 1 MovedAway, 1 Orphaned, 1 Resting, 1 Stranded; see kubectl get addressrecords --field-selector spec.pool.name=nodes
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 3
      held: 4
      outOfRange: 0
      total: 10
      used: 2
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: GlobalInClusterIPPool
  metadata:
    name: global
    uid: 6b61cc6e-1298-4fe0-a7d7-5086ed8609b7
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    labels:
      ipam.moorage.dev/network: Rack_7.East
    annotations:
      ipam.moorage.dev/stamp: '{"network":"Rack_7.East","uid":"6b61cc6e-1298-4fe0-a7d7-5086ed8609b7"}'
  spec:
    addresses:
    - 10.0.0.10-10.0.0.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Serving claims in network 'Rack_7.East'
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
  kind: InClusterPrefixPool
  metadata:
    name: blocks
    namespace: site-a
    uid: f59b4f09-f37b-404f-9360-8239690ba2c2
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"f59b4f09-f37b-404f-9360-8239690ba2c2"}'
  spec:
    allocationPrefixLength: 64
    prefixes:
    - 2001:db8:2::/62
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 3
      held: 0
      outOfRange: 0
      total: 4
      used: 1
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: GlobalInClusterPrefixPool
  metadata:
    name: global-blocks
    uid: 8e249a7b-1dcf-44cf-aff1-47a1a4bfb01b
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"8e249a7b-1dcf-44cf-aff1-47a1a4bfb01b"}'
  spec:
    allocationPrefixLength: 64
    prefixes:
    - 2001:db8:3::/62
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 3
      held: 0
      outOfRange: 0
      total: 4
      used: 1
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: adopted
    namespace: site-a
    uid: 47d1fc4a-93d5-4737-a76a-9d4ecafebf9b
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/adopted","pool":"InClusterIPPool/inherited","network":"default","assignment":{"addressName":"adopted","address":"10.0.9.10","prefix":24}}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: inherited
  status:
    addressRef:
      name: adopted
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Bound to 10.0.9.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:34Z'
          message: Bound to 10.0.9.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: bound
    namespace: site-a
    uid: e15d585e-7cf4-436c-9baf-e730a6f305be
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    labels:
      cluster.x-k8s.io/cluster-name: cluster
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/bound","pool":"InClusterIPPool/nodes","network":"default","assignment":{"addressName":"bound","address":"10.0.0.10","prefix":24,"gateway":"10.0.0.1"},"allocatedTo":"e15d585e-7cf4-436c-9baf-e730a6f305be"}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
  status:
    addressRef:
      name: bound
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Bound to 10.0.0.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:34Z'
          message: Bound to 10.0.0.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: global-prefix
    namespace: site-a
    uid: ab880360-65c4-40e6-8459-2b01c86081aa
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/global-prefix","pool":"GlobalInClusterPrefixPool/global-blocks","network":"default","assignment":{"addressName":"global-prefix","address":"2001:db8:3::","prefix":64},"allocatedTo":"ab880360-65c4-40e6-8459-2b01c86081aa"}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: GlobalInClusterPrefixPool
      name: global-blocks
  status:
    addressRef:
      name: global-prefix
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Bound to 2001:db8:3::/64
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:34Z'
          message: Bound to 2001:db8:3::/64
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: hashed
    namespace: site-a
    uid: c0e61a8e-2ed7-4d93-a131-fd65ac622777
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/hashed","pool":"GlobalInClusterIPPool/global","network":"Rack_7.East","assignment":{"addressName":"hashed","address":"10.0.0.10","prefix":24},"allocatedTo":"c0e61a8e-2ed7-4d93-a131-fd65ac622777"}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: GlobalInClusterIPPool
      name: global
  status:
    addressRef:
      name: hashed
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Bound to 10.0.0.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:34Z'
          message: Bound to 10.0.0.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: ipv6
    namespace: site-a
    uid: 6649e8c6-31c8-418d-b48d-cfdd34f0aa05
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/ipv6","pool":"InClusterIPPool/ipv6","network":"storage","assignment":{"addressName":"ipv6","address":"2001:db8:1::10","prefix":64},"allocatedTo":"6649e8c6-31c8-418d-b48d-cfdd34f0aa05"}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: ipv6
  status:
    addressRef:
      name: ipv6
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Bound to 2001:db8:1::10/64
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:34Z'
          message: Bound to 2001:db8:1::10/64
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: pending
    namespace: site-a
    uid: 893a0949-4d24-4047-a9b1-41d55a6cd6df
    generation: 1
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: prefix
    namespace: site-a
    uid: 728ac9b4-129d-4c63-96fa-7a1253510e29
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/prefix","pool":"InClusterPrefixPool/blocks","network":"default","assignment":{"addressName":"prefix","address":"2001:db8:2::","prefix":64},"allocatedTo":"728ac9b4-129d-4c63-96fa-7a1253510e29"}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterPrefixPool
      name: blocks
  status:
    addressRef:
      name: prefix
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Bound to 2001:db8:2::/64
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:34Z'
          message: Bound to 2001:db8:2::/64
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: requested
    namespace: site-a
    uid: 29b3d096-bd1e-4916-83d2-47c2b69e8ae7
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/requested","pool":"InClusterIPPool/nodes","network":"default","assignment":{"addressName":"requested","address":"10.0.0.16","prefix":24,"gateway":"10.0.0.1"},"allocatedTo":"29b3d096-bd1e-4916-83d2-47c2b69e8ae7"}'
      ipam.moorage.dev/requested-address: 10.0.0.16
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
  status:
    addressRef:
      name: requested
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:34Z'
      message: Bound to 10.0.0.16/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:34Z'
          message: Bound to 10.0.0.16/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: adopted
    namespace: site-a
    uid: 6292aad4-a941-45a6-9fee-63dfb35fdc93
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 47d1fc4a-93d5-4737-a76a-9d4ecafebf9b
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: adopted
      uid: 47d1fc4a-93d5-4737-a76a-9d4ecafebf9b
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: inherited
      uid: 760d9b67-edf2-45fe-a6de-a9b79e0ae8fa
  spec:
    address: 10.0.9.10
    claimRef:
      name: adopted
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: inherited
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: bound
    namespace: site-a
    uid: e9e8cfcb-fe77-488f-8f33-bc4bc0fcd7b8
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      cluster.x-k8s.io/cluster-name: cluster
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: e15d585e-7cf4-436c-9baf-e730a6f305be
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: bound
      uid: e15d585e-7cf4-436c-9baf-e730a6f305be
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: nodes
      uid: 3d1bb12f-a6d5-4dc3-83e5-ae4e994254b3
  spec:
    address: 10.0.0.10
    claimRef:
      name: bound
    gateway: 10.0.0.1
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: global-prefix
    namespace: site-a
    uid: f03eeada-305b-44c0-813a-0461344be171
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: ab880360-65c4-40e6-8459-2b01c86081aa
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: global-prefix
      uid: ab880360-65c4-40e6-8459-2b01c86081aa
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: GlobalInClusterPrefixPool
      name: global-blocks
      uid: 8e249a7b-1dcf-44cf-aff1-47a1a4bfb01b
  spec:
    address: '2001:db8:3::'
    claimRef:
      name: global-prefix
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: GlobalInClusterPrefixPool
      name: global-blocks
    prefix: 64
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: hashed
    namespace: site-a
    uid: ab4afc62-4725-4633-b2b9-a4305a1252d6
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: c0e61a8e-2ed7-4d93-a131-fd65ac622777
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: hashed
      uid: c0e61a8e-2ed7-4d93-a131-fd65ac622777
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: GlobalInClusterIPPool
      name: global
      uid: 6b61cc6e-1298-4fe0-a7d7-5086ed8609b7
  spec:
    address: 10.0.0.10
    claimRef:
      name: hashed
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: GlobalInClusterIPPool
      name: global
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: ipv6
    namespace: site-a
    uid: acddfeb7-c3c6-4cc7-93a3-4867e40ba487
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 6649e8c6-31c8-418d-b48d-cfdd34f0aa05
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: ipv6
      uid: 6649e8c6-31c8-418d-b48d-cfdd34f0aa05
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: ipv6
      uid: b7ca94e3-8b62-49ae-854f-f1edbc3d2633
  spec:
    address: 2001:db8:1::10
    claimRef:
      name: ipv6
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: ipv6
    prefix: 64
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: prefix
    namespace: site-a
    uid: 76fa1b9e-669e-49ca-be26-956bd8fc13a3
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 728ac9b4-129d-4c63-96fa-7a1253510e29
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: prefix
      uid: 728ac9b4-129d-4c63-96fa-7a1253510e29
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterPrefixPool
      name: blocks
      uid: f59b4f09-f37b-404f-9360-8239690ba2c2
  spec:
    address: '2001:db8:2::'
    claimRef:
      name: prefix
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterPrefixPool
      name: blocks
    prefix: 64
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: requested
    namespace: site-a
    uid: 87122800-3b8b-44e1-99bf-422749cb0149
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 29b3d096-bd1e-4916-83d2-47c2b69e8ae7
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: requested
      uid: 29b3d096-bd1e-4916-83d2-47c2b69e8ae7
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: nodes
      uid: 3d1bb12f-a6d5-4dc3-83e5-ae4e994254b3
  spec:
    address: 10.0.0.16
    claimRef:
      name: requested
    gateway: 10.0.0.1
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
    prefix: 24
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: cluster
    namespace: site-a
    uid: 5aaa0aa5-22e6-42cd-b925-c8f7152195b6
    generation: 1
  spec:
    paused: false
