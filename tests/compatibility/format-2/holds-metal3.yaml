savedAt: '2026-12-31T07:57:16Z'
installation: 57812921-7cec-437c-940a-d5b02102c561
objects:
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 2b9f1509-38df-4a8a-9fe9-59a7046683de
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: stranded-10-0-0-10
      prefix: 24
    claim:
      kind: IPClaim
      name: stranded
      namespace: site-a
      uid: 1eace7d1-3a6d-41cb-ab80-ea8014b06e57
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: stranded
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-11
    uid: a0dfcc45-d498-4ca0-aafe-936d20230c24
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.11
      addressName: moved-10-0-0-11
      prefix: 24
    claim:
      kind: IPClaim
      name: moved
      namespace: site-a
      uid: 7ee303f8-ba55-41ba-a95b-5c7645eba68e
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: moved
      namespace: site-a
    state: MovedAway
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-12
    uid: c2726842-9f0a-4ebc-94db-55027693b9e7
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.12
      addressName: orphaned-10-0-0-12
      prefix: 24
    claim:
      kind: IPClaim
      name: orphaned
      namespace: site-a
      uid: 54ad193b-5041-4d5d-adad-f2d0986f225a
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: orphaned
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:12:15.797424Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-13
    uid: 9c4592b7-3cc3-4509-8459-e5430da1787f
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: machine=node&cluster=cluster
      ipam.moorage.dev/kept-for: c9924a6e-eb2a-43fc-aa70-5d21f1a0ad85
  spec:
    assignment:
      address: 10.0.0.13
      addressName: kept-for-machine-10-0-0-13
      prefix: 24
    claim:
      kind: IPClaim
      name: kept-for-machine
      namespace: site-a
      uid: 61cc21fa-6809-40df-b9d8-027cc967f0d1
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: kept-for-machine
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:12:15.842755Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-14
    uid: c9ac929c-df6a-4336-a5bf-fc446b3597a3
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/kept-for: 70bad9d9-28f4-4b62-9b9b-b7b9d354f0e1
  spec:
    assignment:
      address: 10.0.0.14
      addressName: kept-for-data-10-0-0-14
      prefix: 24
    claim:
      kind: IPClaim
      name: kept-for-data
      namespace: site-a
      uid: 833c23e0-82c3-4c90-bd42-5786ce9e68fd
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: kept-for-data
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:12:15.886258Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-15
    uid: 858661d4-dfe0-4a0e-a7b2-6b27e518ebe8
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.15
      addressName: resting-10-0-0-15
      prefix: 24
    claim:
      kind: IPClaim
      name: resting
      namespace: site-a
      uid: 60c03671-c696-431f-8f05-260801f3a074
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: resting
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:57:15.910858Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-16
    uid: 6f8edd29-2bef-487f-9f4a-c88e246eaf7d
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/reusable-at: '2026-12-31T07:57:15.989299Z'
  spec:
    assignment:
      address: 10.0.0.16
      addressName: stale-read-10-0-0-16
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: stale-read
      namespace: site-a
      uid: 795f10a8-a68d-44d1-881f-8d492b1c76ff
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: stale-read
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:02:15.989275Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-17
    uid: c04920de-4ce4-4a40-b10a-92355ee1f64d
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/reusable-at: '2026-12-31T08:00:16.062607Z'
  spec:
    assignment:
      address: 10.0.0.17
      addressName: stale-read-and-resting-10-0-0-17
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: stale-read-and-resting
      namespace: site-a
      uid: ad51ad15-752f-4335-b984-12cfbf9badfc
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: stale-read-and-resting
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:02:16.062577Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-18
    uid: b69d9fa7-14b4-4534-8e06-3a6bdf2128a4
    generation: 1
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.0.18
      addressName: pending-10-0-0-18
      prefix: 24
    claim:
      kind: IPClaim
      name: pending
      namespace: site-a
      uid: 5c33f3c6-fc32-42fc-827e-4d0ad9a921ae
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: pending
      namespace: site-a
    state: Pending
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: kept-for-data
    namespace: site-a
    uid: 2d178e74-37af-4fdb-8164-d40bb4647406
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"2d178e74-37af-4fdb-8164-d40bb4647406"}'
  spec:
    allocationStrategy: sequential
    namePrefix: kept-for-data
    pools:
    - end: 10.0.0.14
      start: 10.0.0.14
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:15Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:15Z'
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
    lastUpdated: '2026-12-31T07:57:15Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: kept-for-machine
    namespace: site-a
    uid: 0870af45-292f-4d83-9d82-45e94bec1345
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"0870af45-292f-4d83-9d82-45e94bec1345"}'
  spec:
    allocationStrategy: sequential
    namePrefix: kept-for-machine
    pools:
    - end: 10.0.0.13
      start: 10.0.0.13
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:15Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:15Z'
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
    lastUpdated: '2026-12-31T07:57:15Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: moved
    namespace: site-a
    uid: 5b5e3761-583d-40ae-bc05-2f00ef6e562f
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"5b5e3761-583d-40ae-bc05-2f00ef6e562f"}'
  spec:
    allocationStrategy: sequential
    namePrefix: moved
    pools:
    - end: 10.0.0.11
      start: 10.0.0.11
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:15Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:15Z'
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
    lastUpdated: '2026-12-31T07:57:15Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: orphaned
    namespace: site-a
    uid: 8dd7e3af-5e51-4934-b319-ba8463444707
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"8dd7e3af-5e51-4934-b319-ba8463444707"}'
  spec:
    allocationStrategy: sequential
    namePrefix: orphaned
    pools:
    - end: 10.0.0.12
      start: 10.0.0.12
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:15Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:15Z'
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
    lastUpdated: '2026-12-31T07:57:15Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: pending
    namespace: site-a
    uid: bab158fa-78d0-485b-a1b6-80404488d8b5
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"bab158fa-78d0-485b-a1b6-80404488d8b5"}'
  spec:
    allocationStrategy: sequential
    namePrefix: pending
    pools:
    - end: 10.0.0.18
      start: 10.0.0.18
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:16Z'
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
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: resting
    namespace: site-a
    uid: e42ef51a-c132-490a-bb60-35e437a064d1
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/reuse-delay: 1h
      ipam.moorage.dev/stamp: '{"network":"default","uid":"e42ef51a-c132-490a-bb60-35e437a064d1"}'
  spec:
    allocationStrategy: sequential
    namePrefix: resting
    pools:
    - end: 10.0.0.15
      start: 10.0.0.15
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:15Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:15Z'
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
    lastUpdated: '2026-12-31T07:57:15Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: stale-read
    namespace: site-a
    uid: 5ea0ddbb-8bd4-46f5-ba60-3a5c4306a532
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"5ea0ddbb-8bd4-46f5-ba60-3a5c4306a532"}'
  spec:
    allocationStrategy: sequential
    namePrefix: stale-read
    pools:
    - end: 10.0.0.16
      start: 10.0.0.16
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:15Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:15Z'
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
    lastUpdated: '2026-12-31T07:57:15Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: stale-read-and-resting
    namespace: site-a
    uid: e3136cf3-8bae-4829-bcc9-431aee9fe1ad
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/reuse-delay: 3m
      ipam.moorage.dev/stamp: '{"network":"default","uid":"e3136cf3-8bae-4829-bcc9-431aee9fe1ad"}'
  spec:
    allocationStrategy: sequential
    namePrefix: stale-read-and-resting
    pools:
    - end: 10.0.0.17
      start: 10.0.0.17
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:57:16Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:16Z'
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
    lastUpdated: '2026-12-31T07:57:16Z'
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: stranded
    namespace: site-a
    uid: 485566f1-7135-41d3-a2fc-e448af5f27fa
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"485566f1-7135-41d3-a2fc-e448af5f27fa"}'
  spec:
    allocationStrategy: sequential
    namePrefix: stranded
    pools:
    - end: 10.0.0.10
      start: 10.0.0.10
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:56:15Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:57:15Z'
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
    lastUpdated: '2026-12-31T07:56:15Z'
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: cluster
    namespace: site-a
    uid: 25b5e4ce-b4bd-4d96-a2a2-b164f2559fd3
    generation: 1
  spec:
    paused: false
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    name: node
    namespace: site-a
    uid: c9924a6e-eb2a-43fc-aa70-5d21f1a0ad85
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
    uid: 70bad9d9-28f4-4b62-9b9b-b7b9d354f0e1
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
    uid: bf72eeaa-9806-4ec6-90e1-3cc6c8c1e612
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
    uid: f651e894-a8c0-484d-8d9f-ab4048dd7f88
    generation: 1
  spec:
    claim:
      name: stale-read-and-resting
      namespace: site-a
    template:
      name: stale-read-and-resting
      namespace: site-a
