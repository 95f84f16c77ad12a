savedAt: '2026-12-31T07:54:51Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: v1
  kind: Secret
  metadata:
    name: credentials
    namespace: site-a
    uid: f1e1972a-3b2b-4484-9f35-6e91baf8a91a
    finalizers:
    - ipam.moorage.dev/credentials
    labels:
      clusterctl.cluster.x-k8s.io/move: moorage
      ipam.moorage.dev/credentials: moorage
  type: Opaque
  stringData:
    clouds.yaml: left out
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 36b6415d-1ee6-4ff6-8b67-efdf55dd082a
    uid: d2561a52-047a-4301-90e5-3aa38eed1e91
    generation: 2
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.133
      addressName: attached
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: attached
      namespace: site-a
      uid: 36b6415d-1ee6-4ff6-8b67-efdf55dd082a
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
      applied:
        port-id: e84e3155-e71c-4126-bbc0-e1ff16a09046
      options:
        port-id: e84e3155-e71c-4126-bbc0-e1ff16a09046
      resource: f458c3f4-508a-43e3-bc1d-03c99eefa1c3
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 4a8c072e-8a4e-4ca6-8705-5fee242ec7c6
    uid: 52d7d138-7995-4766-a373-762cf020ecf3
    generation: 2
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.40
      addressName: lent
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: lent
      namespace: site-a
      uid: 4a8c072e-8a4e-4ca6-8705-5fee242ec7c6
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          preAllocatedFloatingIPs:
          - 203.0.113.40
          reclaimPolicy: Delete
        secret: credentials
      lent: true
      resource: 04c242ce-7de3-4550-ac4f-fac70d798e83
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: lending
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 67e68513-33b4-4be1-8137-423224880d60
    uid: f1b7b93f-3b8c-4687-a42e-cbca8913100a
    generation: 4
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.4
      addressName: resting
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: resting
      namespace: site-a
      uid: 67e68513-33b4-4be1-8137-423224880d60
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
      released: '2026-12-31T07:53:49.795204Z'
      resource: 8a21a41c-76a1-458b-809b-dc1e77f3fd29
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Released
    until: '2027-01-01T07:53:49.795166Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 790db443-12e5-4f05-b0e8-4ac3666b3401
    uid: 610e108c-585d-4fb3-b200-017bc75d0880
    generation: 4
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.100
      addressName: releasing
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: releasing
      namespace: site-a
      uid: 790db443-12e5-4f05-b0e8-4ac3666b3401
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
      failure: Neutron answers 503
      resource: 217361c3-d9a1-4538-a492-589e4a0d0ab8
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Releasing
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 8d847d1b-3a9f-4332-9ecf-5d133885fedf
    uid: b6db0eaf-5ed9-4a5b-a99d-f2584247f5b1
    generation: 4
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.139
      addressName: retained
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: retained
      namespace: site-a
      uid: 8d847d1b-3a9f-4332-9ecf-5d133885fedf
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Retain
        secret: credentials
      released: '2026-12-31T07:53:48.125864Z'
      resource: cd03ced7-09a0-4d40-a161-c5fc21e2dac0
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: retaining
      namespace: site-a
    state: Released
    until: '2027-01-01T07:53:48.125828Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 8ef4cc00-f367-4a3b-b538-823e23e3d129
    uid: 2394aa34-eed8-4d60-bf38-8f116e9085db
    generation: 3
    labels:
      ipam.moorage.dev/credentials: site-a
    annotations:
      ipam.moorage.dev/kept-for: ba372c13-5fd2-4e6a-be57-bdd5ba4f9bfd
  spec:
    assignment:
      address: 203.0.113.246
      addressName: kept
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: kept
      namespace: site-a
      uid: 8ef4cc00-f367-4a3b-b538-823e23e3d129
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
      resource: 3b3750ac-0f70-4128-8580-92f2eea2a08b
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:48.510261Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: adda1089-d06f-4ff5-a9a1-cff9971c812a
    uid: fda7dfaa-01e7-4d63-a0f9-9816701dfeb2
    generation: 3
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.204
      addressName: moved
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: moved
      namespace: site-a
      uid: adda1089-d06f-4ff5-a9a1-cff9971c812a
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
      resource: 075e4888-8b3a-4620-b29f-ff6b0aa1972b
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: MovedAway
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: cbf5e823-37e2-4e11-b871-30eb1255fc4b
    uid: c18fedca-b527-4cfa-9d31-a2b3654e7c56
    generation: 3
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.20
      addressName: stranded
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: stranded
      namespace: site-a
      uid: cbf5e823-37e2-4e11-b871-30eb1255fc4b
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
      resource: 3a362ec4-7a5b-44f3-8b17-000cb11ec25c
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4
    uid: 5321b734-1fc2-4c09-9946-962666f41c7f
    generation: 2
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.25
      addressName: own
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: own
      namespace: site-a
      uid: ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
      resource: a3b69962-c77f-4408-b308-001073185d48
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-100
    uid: cc0f5955-18fd-4b18-9910-eb96612d1ebe
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 203.0.113.100
      addressName: releasing
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: releasing
      namespace: site-a
      uid: 790db443-12e5-4f05-b0e8-4ac3666b3401
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-133
    uid: 3ec48447-7261-45df-93fe-d8a69ba5d0b8
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 203.0.113.133
      addressName: attached
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: attached
      namespace: site-a
      uid: 36b6415d-1ee6-4ff6-8b67-efdf55dd082a
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-20
    uid: 0cfb7414-378b-4cde-b180-fea388e03eb9
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 203.0.113.20
      addressName: stranded
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: stranded
      namespace: site-a
      uid: cbf5e823-37e2-4e11-b871-30eb1255fc4b
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-204
    uid: 436e1426-1fff-4de2-8769-da45a49df369
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 203.0.113.204
      addressName: moved
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: moved
      namespace: site-a
      uid: adda1089-d06f-4ff5-a9a1-cff9971c812a
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: MovedAway
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-246
    uid: f6411709-36d2-4579-914d-bf9d0d2589d3
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: machine=node&cluster=cluster
      ipam.moorage.dev/kept-for: ba372c13-5fd2-4e6a-be57-bdd5ba4f9bfd
  spec:
    assignment:
      address: 203.0.113.246
      addressName: kept
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: kept
      namespace: site-a
      uid: 8ef4cc00-f367-4a3b-b538-823e23e3d129
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:48.510371Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-25
    uid: d3999181-5812-42bd-8e11-db016ed43dea
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 203.0.113.25
      addressName: own
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: own
      namespace: site-a
      uid: ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-30
    uid: ab8142e4-7cda-41ef-b9a4-40d25ca75c6e
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 203.0.113.30
      addressName: orphaned
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: orphaned
      namespace: site-a
      uid: fe12c4fd-340e-4635-a0d9-ca8b713c8bff
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:50.026618Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-4
    uid: 503abff9-fb03-45f6-be02-ef612ca333e0
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 203.0.113.4
      addressName: resting
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: resting
      namespace: site-a
      uid: 67e68513-33b4-4be1-8137-423224880d60
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:53:49.822621Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.203-0-113-40
    uid: 8551247c-85e7-4042-8c17-f0bd5e652a80
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 203.0.113.40
      addressName: lent
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: lent
      namespace: site-a
      uid: 4a8c072e-8a4e-4ca6-8705-5fee242ec7c6
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: lending
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: e95e470b-2ba7-4603-9069-a7deb9424d6b
    uid: 0460b5e5-f924-4674-ad99-65f4da8c04cb
    generation: 1
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: ''
      addressName: pending
      prefix: 0
    claim:
      kind: IPAddressClaim
      name: pending
      namespace: site-a
      uid: e95e470b-2ba7-4603-9069-a7deb9424d6b
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Pending
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: fe12c4fd-340e-4635-a0d9-ca8b713c8bff
    uid: 6183fe13-5de6-4c0d-8f6a-a947950118c6
    generation: 3
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 203.0.113.30
      addressName: orphaned
      prefix: 32
    claim:
      kind: IPAddressClaim
      name: orphaned
      namespace: site-a
      uid: fe12c4fd-340e-4635-a0d9-ca8b713c8bff
    network: default
    outside:
      access:
        poolSpec:
          floatingIPNetwork:
            filter:
              name: public
          identityRef:
            cloudName: openstack
            name: credentials
          reclaimPolicy: Delete
        secret: credentials
      resource: 3cb3afda-b320-42fe-998e-6da880c51d9d
    pool:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:50.026568Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: NeutronFloatingIPPool
  metadata:
    name: lending
    namespace: site-a
    uid: 8fde8f47-5de7-45b6-8525-7a98b2dc43ba
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"8fde8f47-5de7-45b6-8525-7a98b2dc43ba"}'
  spec:
    floatingIPNetwork:
      filter:
        name: public
    identityRef:
      cloudName: openstack
      name: credentials
    preAllocatedFloatingIPs:
    - 203.0.113.40
    reclaimPolicy: Delete
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:46Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      held: 0
      used: 1
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: NeutronFloatingIPPool
  metadata:
    name: public
    namespace: site-a
    uid: b9c252ea-03fc-458d-8177-9a8a9b129150
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/reuse-delay: 1h
      ipam.moorage.dev/stamp: '{"network":"default","uid":"b9c252ea-03fc-458d-8177-9a8a9b129150"}'
  spec:
    floatingIPNetwork:
      filter:
        name: public
    identityRef:
      cloudName: openstack
      name: credentials
    reclaimPolicy: Delete
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:44Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:53:48Z'
      message: 1 MovedAway, 2 Orphaned, 1 Resting, 1 Stranded; see kubectl get addressrecords --field-selector spec.pool.name=public
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      held: 5
      used: 3
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: NeutronFloatingIPPool
  metadata:
    name: retaining
    namespace: site-a
    uid: aba7e857-9ed9-49d4-8a1e-3d0bb68b4f5a
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/spare-mark: retaining/aba7e857-9ed9-49d4-8a1e-3d0bb68b4f5a
      ipam.moorage.dev/stamp: '{"network":"default","uid":"aba7e857-9ed9-49d4-8a1e-3d0bb68b4f5a"}'
  spec:
    floatingIPNetwork:
      filter:
        name: public
    identityRef:
      cloudName: openstack
      name: credentials
    reclaimPolicy: Retain
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:47Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      held: 0
      used: 0
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: attached
    namespace: site-a
    uid: 36b6415d-1ee6-4ff6-8b67-efdf55dd082a
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/attached","pool":"NeutronFloatingIPPool/public","network":"default","assignment":{"addressName":"attached","address":"203.0.113.133","prefix":32},"allocatedTo":"36b6415d-1ee6-4ff6-8b67-efdf55dd082a"}'
      ipam.moorage.dev/port-id: e84e3155-e71c-4126-bbc0-e1ff16a09046
      ipam.moorage.dev/token: '{"claim":"site-a/attached","pool":"NeutronFloatingIPPool/public","token":"36b6415d-1ee6-4ff6-8b67-efdf55dd082a","resource":"f458c3f4-508a-43e3-bc1d-03c99eefa1c3","applied":{"port-id":"e84e3155-e71c-4126-bbc0-e1ff16a09046"}}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
  status:
    addressRef:
      name: attached
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:46Z'
      message: Bound to 203.0.113.133/32
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:46Z'
          message: Bound to 203.0.113.133/32
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: lent
    namespace: site-a
    uid: 4a8c072e-8a4e-4ca6-8705-5fee242ec7c6
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/lent","pool":"NeutronFloatingIPPool/lending","network":"default","assignment":{"addressName":"lent","address":"203.0.113.40","prefix":32},"allocatedTo":"4a8c072e-8a4e-4ca6-8705-5fee242ec7c6"}'
      ipam.moorage.dev/token: '{"claim":"site-a/lent","pool":"NeutronFloatingIPPool/lending","token":"4a8c072e-8a4e-4ca6-8705-5fee242ec7c6","resource":"04c242ce-7de3-4550-ac4f-fac70d798e83","lent":true}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: lending
  status:
    addressRef:
      name: lent
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:47Z'
      message: Bound to 203.0.113.40/32
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:47Z'
          message: Bound to 203.0.113.40/32
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: own
    namespace: site-a
    uid: ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/abandon: 'true'
      ipam.moorage.dev/binding: '{"claim":"site-a/own","pool":"NeutronFloatingIPPool/public","network":"default","assignment":{"addressName":"own","address":"203.0.113.25","prefix":32},"allocatedTo":"ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4"}'
      ipam.moorage.dev/token: '{"claim":"site-a/own","pool":"NeutronFloatingIPPool/public","token":"ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4","resource":"a3b69962-c77f-4408-b308-001073185d48"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
  status:
    addressRef:
      name: own
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:44Z'
      message: Bound to 203.0.113.25/32
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:44Z'
          message: Bound to 203.0.113.25/32
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: pending
    namespace: site-a
    uid: e95e470b-2ba7-4603-9069-a7deb9424d6b
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/token: '{"claim":"site-a/pending","pool":"NeutronFloatingIPPool/public","token":"e95e470b-2ba7-4603-9069-a7deb9424d6b"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: releasing
    namespace: site-a
    uid: 790db443-12e5-4f05-b0e8-4ac3666b3401
    generation: 2
    deletionTimestamp: '2026-12-31T07:53:50Z'
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/releasing","pool":"NeutronFloatingIPPool/public","network":"default","assignment":{"addressName":"releasing","address":"203.0.113.100","prefix":32},"allocatedTo":"790db443-12e5-4f05-b0e8-4ac3666b3401"}'
      ipam.moorage.dev/token: '{"claim":"site-a/releasing","pool":"NeutronFloatingIPPool/public","token":"790db443-12e5-4f05-b0e8-4ac3666b3401","resource":"217361c3-d9a1-4538-a492-589e4a0d0ab8"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
  status:
    addressRef:
      name: releasing
    conditions:
    - lastTransitionTime: '2026-12-31T07:54:51Z'
      message: 'the release from NeutronFloatingIPPool site-a/public is being tried again: Neutron answers 503. To let the claim go without a release, annotate it ipam.moorage.dev/abandon=true'
      observedGeneration: 2
      reason: ReleaseBlocked
      status: 'False'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:54:51Z'
          message: 'the release from NeutronFloatingIPPool site-a/public is being tried again: Neutron answers 503. To let the claim go without a release, annotate it ipam.moorage.dev/abandon=true'
          reason: ReleaseBlocked
          severity: Warning
          status: 'False'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: attached
    namespace: site-a
    uid: 38297640-8179-4a54-9c69-c079f62028c6
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 36b6415d-1ee6-4ff6-8b67-efdf55dd082a
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: attached
      uid: 36b6415d-1ee6-4ff6-8b67-efdf55dd082a
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NeutronFloatingIPPool
      name: public
      uid: b9c252ea-03fc-458d-8177-9a8a9b129150
  spec:
    address: 203.0.113.133
    claimRef:
      name: attached
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
    prefix: 32
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: lent
    namespace: site-a
    uid: 9435818b-e5ee-4b9d-a169-afa35e90b62f
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 4a8c072e-8a4e-4ca6-8705-5fee242ec7c6
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: lent
      uid: 4a8c072e-8a4e-4ca6-8705-5fee242ec7c6
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NeutronFloatingIPPool
      name: lending
      uid: 8fde8f47-5de7-45b6-8525-7a98b2dc43ba
  spec:
    address: 203.0.113.40
    claimRef:
      name: lent
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: lending
    prefix: 32
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: own
    namespace: site-a
    uid: 803f5761-48b1-41e2-9519-5a52b445b02d
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: own
      uid: ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NeutronFloatingIPPool
      name: public
      uid: b9c252ea-03fc-458d-8177-9a8a9b129150
  spec:
    address: 203.0.113.25
    claimRef:
      name: own
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
    prefix: 32
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: releasing
    namespace: site-a
    uid: 10876fe8-b6e5-4870-a2fa-a9da85592fa5
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 790db443-12e5-4f05-b0e8-4ac3666b3401
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: releasing
      uid: 790db443-12e5-4f05-b0e8-4ac3666b3401
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NeutronFloatingIPPool
      name: public
      uid: b9c252ea-03fc-458d-8177-9a8a9b129150
  spec:
    address: 203.0.113.100
    claimRef:
      name: releasing
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NeutronFloatingIPPool
      name: public
    prefix: 32
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: cluster
    namespace: site-a
    uid: f93f94e7-f310-4e1d-bab1-6440efca2d10
    generation: 1
  spec:
    paused: false
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    name: node
    namespace: site-a
    uid: ba372c13-5fd2-4e6a-be57-bdd5ba4f9bfd
    generation: 1
  spec:
    bootstrap:
      dataSecretName: bootstrap
    clusterName: cluster
    infrastructureRef:
      apiGroup: infrastructure.cluster.x-k8s.io
      kind: Metal3Machine
      name: node
outside:
- address: 203.0.113.40
  description: made by hand
  id: 04c242ce-7de3-4550-ac4f-fac70d798e83
  port: null
- address: 203.0.113.204
  description: moorage:adda1089-d06f-4ff5-a9a1-cff9971c812a
  id: 075e4888-8b3a-4620-b29f-ff6b0aa1972b
  port: null
- address: 203.0.113.100
  description: moorage:790db443-12e5-4f05-b0e8-4ac3666b3401
  id: 217361c3-d9a1-4538-a492-589e4a0d0ab8
  port: null
- address: 203.0.113.20
  description: moorage:cbf5e823-37e2-4e11-b871-30eb1255fc4b
  id: 3a362ec4-7a5b-44f3-8b17-000cb11ec25c
  port: null
- address: 203.0.113.246
  description: moorage:8ef4cc00-f367-4a3b-b538-823e23e3d129
  id: 3b3750ac-0f70-4128-8580-92f2eea2a08b
  port: null
- address: 203.0.113.30
  description: moorage:fe12c4fd-340e-4635-a0d9-ca8b713c8bff
  id: 3cb3afda-b320-42fe-998e-6da880c51d9d
  port: null
- address: 203.0.113.148
  description: moorage:e95e470b-2ba7-4603-9069-a7deb9424d6b
  id: 85404ed8-1176-4add-8b9c-2588e079118b
  port: null
- address: 203.0.113.25
  description: moorage:ce2cbba5-a5cd-4ed0-afb2-3cf2cb73d7e4
  id: a3b69962-c77f-4408-b308-001073185d48
  port: null
- address: 203.0.113.139
  description: moorage:spare:retaining/aba7e857-9ed9-49d4-8a1e-3d0bb68b4f5a
  id: cd03ced7-09a0-4d40-a161-c5fc21e2dac0
  port: null
- address: 203.0.113.133
  description: moorage:36b6415d-1ee6-4ff6-8b67-efdf55dd082a
  id: f458c3f4-508a-43e3-bc1d-03c99eefa1c3
  port: e84e3155-e71c-4126-bbc0-e1ff16a09046
