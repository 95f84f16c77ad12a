savedAt: '2026-12-31T07:57:14Z'
installation: 57812921-7cec-437c-940a-d5b02102c561
objects:
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 26c676aa-a2d1-4e74-b815-cdec0e79a256
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: stranded
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: stranded
      namespace: site-a
      uid: 98a64f40-71d2-4136-9080-b5920611ac2e
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: stranded
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-11
    uid: 41deb9d1-393c-4ea9-8156-6f92dc4c64e5
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.11
      addressName: moved
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: moved
      namespace: site-a
      uid: 0382612b-ad27-4621-8fdf-17b2a537dfb8
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: moved
      namespace: site-a
    state: MovedAway
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-12
    uid: 5b8da79a-3dd2-46dd-b76f-2738f2263872
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.12
      addressName: orphaned
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: orphaned
      namespace: site-a
      uid: 239ea0cf-ff43-4a26-a58e-03966ae8933e
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: orphaned
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:12:14.182765Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-13
    uid: d5888317-d1a9-4af5-baf3-de36e1c0c82f
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: machine=node&cluster=cluster
      ipam.moorage.dev/kept-for: 894917a0-3098-4fa6-8d24-34636d38be15
  spec:
    assignment:
      address: 10.0.0.13
      addressName: kept-for-machine
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: kept-for-machine
      namespace: site-a
      uid: 5e98199f-bc69-41df-85ab-61eb952182f6
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: kept-for-machine
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:12:14.217176Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-14
    uid: effa3309-5b23-4d98-a096-7b340475a55d
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/kept-for: 77bf86c5-9e15-4f3e-85ac-8a942369da24
  spec:
    assignment:
      address: 10.0.0.14
      addressName: kept-for-data
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: kept-for-data
      namespace: site-a
      uid: e44265fb-e579-44e2-a951-c49384e484a5
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: kept-for-data
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:12:14.223649Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-15
    uid: c731b2b9-1fd2-413c-99f2-9aaa53a47cac
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.15
      addressName: resting
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: resting
      namespace: site-a
      uid: d23e3a54-1b9b-4c20-9c72-28b9bd146795
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: resting
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:57:14.277885Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-16
    uid: 40ea8a03-b3a3-4361-88c1-9f19a4373dbd
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/reusable-at: '2026-12-31T07:57:14.368594Z'
  spec:
    assignment:
      address: 10.0.0.16
      addressName: stale-read
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: stale-read
      namespace: site-a
      uid: e4c186ce-9ece-4910-932d-1844a5b10321
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: stale-read
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:02:14.368555Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-17
    uid: 7cbf3c8f-ef96-4d5a-aaff-7db8d10bec4d
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/reusable-at: '2026-12-31T08:00:14.466938Z'
  spec:
    assignment:
      address: 10.0.0.17
      addressName: stale-read-and-resting
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: stale-read-and-resting
      namespace: site-a
      uid: e824a001-28a8-422f-b64d-1407f3d32a02
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: stale-read-and-resting
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:02:14.466899Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-18
    uid: 90e76d95-54ef-4da5-a130-8df985a739be
    generation: 1
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.18
      addressName: pending
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: pending
      namespace: site-a
      uid: d7ea9cd5-5d59-41f5-b0ce-a9ac3f90cc5d
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: pending
      namespace: site-a
    state: Pending
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: kept-for-data
    namespace: site-a
    uid: 5bd1be90-a3f9-45e9-9848-9cf5c8bf7a96
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"5bd1be90-a3f9-45e9-9848-9cf5c8bf7a96"}'
  spec:
    addresses:
    - 10.0.0.14
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: 1 Orphaned; see kubectl get addressrecords --field-selector spec.pool.name=kept-for-data
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 0
      held: 1
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: kept-for-machine
    namespace: site-a
    uid: 3fc4d3fd-22f4-4f8c-af53-c0622739e9bf
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"3fc4d3fd-22f4-4f8c-af53-c0622739e9bf"}'
  spec:
    addresses:
    - 10.0.0.13
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:11Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: 1 Orphaned; see kubectl get addressrecords --field-selector spec.pool.name=kept-for-machine
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 0
      held: 1
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: moved
    namespace: site-a
    uid: 53dcb281-d44d-45c2-a828-63da71557131
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"53dcb281-d44d-45c2-a828-63da71557131"}'
  spec:
    addresses:
    - 10.0.0.11
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:11Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:11Z'
      message: 1 MovedAway; see kubectl get addressrecords --field-selector spec.pool.name=moved
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 0
      held: 1
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: orphaned
    namespace: site-a
    uid: 408c14cd-10b0-4eb9-a733-e88db6d9e1c0
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"408c14cd-10b0-4eb9-a733-e88db6d9e1c0"}'
  spec:
    addresses:
    - 10.0.0.12
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:11Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: 1 Orphaned; see kubectl get addressrecords --field-selector spec.pool.name=orphaned
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 0
      held: 1
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: pending
    namespace: site-a
    uid: 3e705519-3d87-452d-b6b4-e85b7163a8c3
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"3e705519-3d87-452d-b6b4-e85b7163a8c3"}'
  spec:
    addresses:
    - 10.0.0.18
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 1
      held: 0
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: resting
    namespace: site-a
    uid: 8d3bba9b-0035-4b88-829a-dc62f861faa9
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/reuse-delay: 1h
      ipam.moorage.dev/stamp: '{"network":"default","uid":"8d3bba9b-0035-4b88-829a-dc62f861faa9"}'
  spec:
    addresses:
    - 10.0.0.15
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: 1 Resting; see kubectl get addressrecords --field-selector spec.pool.name=resting
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 0
      held: 1
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: stale-read
    namespace: site-a
    uid: d66ba3d8-dfaf-432b-9af1-88187ee16c1c
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"d66ba3d8-dfaf-432b-9af1-88187ee16c1c"}'
  spec:
    addresses:
    - 10.0.0.16
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: 1 Resting; see kubectl get addressrecords --field-selector spec.pool.name=stale-read
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 0
      held: 1
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: stale-read-and-resting
    namespace: site-a
    uid: 1551f8fe-b5f8-47b6-b35d-9ede74f33ddf
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/reuse-delay: 3m
      ipam.moorage.dev/stamp: '{"network":"default","uid":"1551f8fe-b5f8-47b6-b35d-9ede74f33ddf"}'
  spec:
    addresses:
    - 10.0.0.17
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:14Z'
      message: 1 Resting; see kubectl get addressrecords --field-selector spec.pool.name=stale-read-and-resting
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 0
      held: 1
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: stranded
    namespace: site-a
    uid: f47f9fdf-9832-4f5e-a4c9-4c565ed04538
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"f47f9fdf-9832-4f5e-a4c9-4c565ed04538"}'
  spec:
    addresses:
    - 10.0.0.10
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:56:11Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:11Z'
      message: 1 Stranded; see kubectl get addressrecords --field-selector spec.pool.name=stranded
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 0
      held: 1
      outOfRange: 0
      total: 1
      used: 0
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: cluster
    namespace: site-a
    uid: a6960cf3-b862-4087-9271-4b30a1daef75
    generation: 1
  spec:
    paused: false
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    name: node
    namespace: site-a
    uid: 894917a0-3098-4fa6-8d24-34636d38be15
    generation: 1
  spec:
    bootstrap:
      dataSecretName: bootstrap
    clusterName: cluster
    infrastructureRef:
      apiGroup: infrastructure.cluster.x-k8s.io
      kind: Metal3Machine
      name: node
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Data
  metadata:
    name: kept-for-data
    namespace: site-a
    uid: 77bf86c5-9e15-4f3e-85ac-8a942369da24
    generation: 1
  spec:
    claim:
      name: kept-for-data
      namespace: site-a
    template:
      name: kept-for-data
      namespace: site-a
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Data
  metadata:
    name: stale-read
    namespace: site-a
    uid: 98753b9a-0846-4b35-9235-07008bd56dea
    generation: 1
  spec:
    claim:
      name: stale-read
      namespace: site-a
    template:
      name: stale-read
      namespace: site-a
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Data
  metadata:
    name: stale-read-and-resting
    namespace: site-a
    uid: 29258c35-4c21-4501-a2ba-9a64474930ca
    generation: 1
  spec:
    claim:
      name: stale-read-and-resting
      namespace: site-a
    template:
      name: stale-read-and-resting
      namespace: site-a
