savedAt: '2026-12-31T07:54:56Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: v1
  kind: Secret
  metadata:
    name: credentials
    namespace: site-a
    uid: 7f402a86-e481-4296-b0f2-3942678f0083
    finalizers:
    - ipam.moorage.dev/credentials
    labels:
      clusterctl.cluster.x-k8s.io/move: moorage
      ipam.moorage.dev/credentials: moorage
  type: Opaque
  stringData:
    token: left out
    url: left out
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 19b5545a-d544-427b-b1a5-c0b3b731a738
    uid: 7d02a433-5dcd-4df7-b745-dbd9fd6518d6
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
      uid: 19b5545a-d544-427b-b1a5-c0b3b731a738
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Pending
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 4f821227-07b2-4dc7-890c-343669dcd2af
    uid: 180d52f2-774b-4d62-a49a-a78aef756957
    generation: 2
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.40
      addressName: requested
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: requested
      namespace: site-a
      uid: 4f821227-07b2-4dc7-890c-343669dcd2af
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      resource: '4'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 684d6df2-fd6d-4c4d-b2ba-4c2d24042a79
    uid: 171fe469-e2e7-479a-888f-a6ce3f6ad5b6
    generation: 4
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.8
      addressName: releasing
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: releasing
      namespace: site-a
      uid: 684d6df2-fd6d-4c4d-b2ba-4c2d24042a79
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      failure: NetBox answers 503
      resource: '10'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Releasing
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 6b561928-f62c-4a41-9250-218812d89036
    uid: e6457933-9c64-4e2a-8b47-9518a2c257cc
    generation: 3
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.7
      addressName: stranded
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: stranded
      namespace: site-a
      uid: 6b561928-f62c-4a41-9250-218812d89036
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      resource: '9'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 6dffda9d-3b63-4494-a6bb-ca7b6822cb4d
    uid: 1b2a332f-03c9-4084-b90e-3f779ea7a0b8
    generation: 3
    labels:
      ipam.moorage.dev/credentials: site-a
    annotations:
      ipam.moorage.dev/kept-for: 35931606-d1e5-4307-b55e-0067dcc55fc7
  spec:
    assignment:
      address: 10.30.0.3
      addressName: kept
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: kept
      namespace: site-a
      uid: 6dffda9d-3b63-4494-a6bb-ca7b6822cb4d
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      resource: '5'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:53.829816Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 715dfd87-3a76-4489-a8c4-93e0029370ad
    uid: 6b45d169-0299-45af-95be-f2b228695813
    generation: 4
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.4
      addressName: resting
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: resting
      namespace: site-a
      uid: 715dfd87-3a76-4489-a8c4-93e0029370ad
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      released: '2026-12-31T07:53:55.320030Z'
      resource: '6'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Released
    until: '2027-01-01T07:53:55.319995Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: a8a22efd-5575-4a13-8b91-e937b4cfe049
    uid: 3df07a16-edd6-4d58-b813-b1517600caf0
    generation: 2
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.2
      addressName: own
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: own
      namespace: site-a
      uid: a8a22efd-5575-4a13-8b91-e937b4cfe049
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      resource: '3'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: ca031935-7f30-419b-a1c8-f36140e1e139
    uid: f105a83d-a25f-40eb-9a4b-620c141a9f6f
    generation: 3
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.5
      addressName: moved
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: moved
      namespace: site-a
      uid: ca031935-7f30-419b-a1c8-f36140e1e139
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      resource: '7'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: MovedAway
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: cb0e1293-31d6-4e18-a1c6-a9fcbba8499e
    uid: e0f43005-82ab-4c55-ab1a-12ff9b7f08b8
    generation: 3
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.6
      addressName: orphaned
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: orphaned
      namespace: site-a
      uid: cb0e1293-31d6-4e18-a1c6-a9fcbba8499e
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          dnsZone: example.org
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      resource: '8'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:55.519161Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-2
    uid: b4656c3b-8dbc-47e8-808c-8aa0e62ad898
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.30.0.2
      addressName: own
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: own
      namespace: site-a
      uid: a8a22efd-5575-4a13-8b91-e937b4cfe049
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-3
    uid: 46403963-f621-4627-b40e-9cbe27a0fb98
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: machine=node&cluster=cluster
      ipam.moorage.dev/kept-for: 35931606-d1e5-4307-b55e-0067dcc55fc7
  spec:
    assignment:
      address: 10.30.0.3
      addressName: kept
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: kept
      namespace: site-a
      uid: 6dffda9d-3b63-4494-a6bb-ca7b6822cb4d
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:53.829874Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-4
    uid: 34ab27c1-8e79-407b-8e8e-ef956580a78a
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.30.0.4
      addressName: resting
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: resting
      namespace: site-a
      uid: 715dfd87-3a76-4489-a8c4-93e0029370ad
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Resting
    until: '2026-12-31T08:53:55.341754Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-40
    uid: 14cfdf2c-4757-4515-8db6-1ad745fa0e64
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.30.0.40
      addressName: requested
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: requested
      namespace: site-a
      uid: 4f821227-07b2-4dc7-890c-343669dcd2af
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-5
    uid: f738e36a-a283-4135-948c-5d7650fe93a2
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.30.0.5
      addressName: moved
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: moved
      namespace: site-a
      uid: ca031935-7f30-419b-a1c8-f36140e1e139
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: MovedAway
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-6
    uid: f6aa20ea-ae70-4d3e-ae3d-7b57499a6767
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.30.0.6
      addressName: orphaned
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: orphaned
      namespace: site-a
      uid: cb0e1293-31d6-4e18-a1c6-a9fcbba8499e
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Orphaned
    until: '2026-12-31T08:53:55.519212Z'
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-7
    uid: 1dae88b4-31c9-469c-af9f-b8ae6a19fe23
    generation: 3
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.30.0.7
      addressName: stranded
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: stranded
      namespace: site-a
      uid: 6b561928-f62c-4a41-9250-218812d89036
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-8
    uid: 9baeef28-a479-41c0-b495-7e875a3ede78
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.30.0.8
      addressName: releasing
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: releasing
      namespace: site-a
      uid: 684d6df2-fd6d-4c4d-b2ba-4c2d24042a79
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: NetBoxPool
  metadata:
    name: public
    namespace: site-a
    uid: 22d1dc4c-920f-43d3-a697-b63c3ea1a813
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/reuse-delay: 1h
      ipam.moorage.dev/stamp: '{"network":"default","uid":"22d1dc4c-920f-43d3-a697-b63c3ea1a813"}'
  spec:
    credentialsRef:
      name: credentials
    dnsZone: example.org
    gateway: 10.30.0.1
    prefix: 10.30.0.0/24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:52Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:53:53Z'
      message: 1 MovedAway, 2 Orphaned, 1 Resting, 1 Stranded; see kubectl get addressrecords --field-selector spec.pool.name=public
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      held: 5
      used: 3
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: own
    namespace: site-a
    uid: a8a22efd-5575-4a13-8b91-e937b4cfe049
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/own","pool":"NetBoxPool/public","network":"default","assignment":{"addressName":"own","address":"10.30.0.2","prefix":24,"gateway":"10.30.0.1"},"allocatedTo":"a8a22efd-5575-4a13-8b91-e937b4cfe049"}'
      ipam.moorage.dev/token: '{"claim":"site-a/own","pool":"NetBoxPool/public","token":"a8a22efd-5575-4a13-8b91-e937b4cfe049","resource":"3"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
  status:
    addressRef:
      name: own
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:53Z'
      message: Bound to 10.30.0.2/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:53Z'
          message: Bound to 10.30.0.2/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: pending
    namespace: site-a
    uid: 19b5545a-d544-427b-b1a5-c0b3b731a738
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/token: '{"claim":"site-a/pending","pool":"NetBoxPool/public","token":"19b5545a-d544-427b-b1a5-c0b3b731a738"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: releasing
    namespace: site-a
    uid: 684d6df2-fd6d-4c4d-b2ba-4c2d24042a79
    generation: 2
    deletionTimestamp: '2026-12-31T07:53:56Z'
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/releasing","pool":"NetBoxPool/public","network":"default","assignment":{"addressName":"releasing","address":"10.30.0.8","prefix":24,"gateway":"10.30.0.1"},"allocatedTo":"684d6df2-fd6d-4c4d-b2ba-4c2d24042a79"}'
      ipam.moorage.dev/token: '{"claim":"site-a/releasing","pool":"NetBoxPool/public","token":"684d6df2-fd6d-4c4d-b2ba-4c2d24042a79","resource":"10"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
  status:
    addressRef:
      name: releasing
    conditions:
    - lastTransitionTime: '2026-12-31T07:54:56Z'
      message: 'the release from NetBoxPool site-a/public is being tried again: NetBox answers 503. To let the claim go without a release, annotate it ipam.moorage.dev/abandon=true'
      observedGeneration: 2
      reason: ReleaseBlocked
      status: 'False'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:54:56Z'
          message: 'the release from NetBoxPool site-a/public is being tried again: NetBox answers 503. To let the claim go without a release, annotate it ipam.moorage.dev/abandon=true'
          reason: ReleaseBlocked
          severity: Warning
          status: 'False'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: requested
    namespace: site-a
    uid: 4f821227-07b2-4dc7-890c-343669dcd2af
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/requested","pool":"NetBoxPool/public","network":"default","assignment":{"addressName":"requested","address":"10.30.0.40","prefix":24,"gateway":"10.30.0.1"},"allocatedTo":"4f821227-07b2-4dc7-890c-343669dcd2af"}'
      ipam.moorage.dev/requested-address: 10.30.0.40
      ipam.moorage.dev/token: '{"claim":"site-a/requested","pool":"NetBoxPool/public","token":"4f821227-07b2-4dc7-890c-343669dcd2af","resource":"4"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
  status:
    addressRef:
      name: requested
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:53Z'
      message: Bound to 10.30.0.40/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:53Z'
          message: Bound to 10.30.0.40/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: own
    namespace: site-a
    uid: d555b9a7-7692-4e57-854e-85a7782156c2
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: a8a22efd-5575-4a13-8b91-e937b4cfe049
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: own
      uid: a8a22efd-5575-4a13-8b91-e937b4cfe049
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NetBoxPool
      name: public
      uid: 22d1dc4c-920f-43d3-a697-b63c3ea1a813
  spec:
    address: 10.30.0.2
    claimRef:
      name: own
    gateway: 10.30.0.1
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: releasing
    namespace: site-a
    uid: 0f91bee3-a2e5-476b-bf88-a1c32c99503e
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 684d6df2-fd6d-4c4d-b2ba-4c2d24042a79
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: releasing
      uid: 684d6df2-fd6d-4c4d-b2ba-4c2d24042a79
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NetBoxPool
      name: public
      uid: 22d1dc4c-920f-43d3-a697-b63c3ea1a813
  spec:
    address: 10.30.0.8
    claimRef:
      name: releasing
    gateway: 10.30.0.1
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: requested
    namespace: site-a
    uid: a4143a0c-1032-47ca-ac36-95da91b9ba8e
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 4f821227-07b2-4dc7-890c-343669dcd2af
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: requested
      uid: 4f821227-07b2-4dc7-890c-343669dcd2af
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NetBoxPool
      name: public
      uid: 22d1dc4c-920f-43d3-a697-b63c3ea1a813
  spec:
    address: 10.30.0.40
    claimRef:
      name: requested
    gateway: 10.30.0.1
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
    prefix: 24
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: cluster
    namespace: site-a
    uid: 1d46ec00-2313-4830-8664-f7d031d3b4bb
    generation: 1
  spec:
    paused: false
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    name: node
    namespace: site-a
    uid: 35931606-d1e5-4307-b55e-0067dcc55fc7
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
- address: 10.30.0.2
  description: moorage:a8a22efd-5575-4a13-8b91-e937b4cfe049
  id: 3
  port: null
  fields:
    dns_name: own.example.org
    custom_fields: {}
- address: 10.30.0.3
  description: moorage:6dffda9d-3b63-4494-a6bb-ca7b6822cb4d
  id: 5
  port: null
  fields:
    dns_name: kept.example.org
    custom_fields: {}
- address: 10.30.0.5
  description: moorage:ca031935-7f30-419b-a1c8-f36140e1e139
  id: 7
  port: null
  fields:
    dns_name: moved.example.org
    custom_fields: {}
- address: 10.30.0.6
  description: moorage:cb0e1293-31d6-4e18-a1c6-a9fcbba8499e
  id: 8
  port: null
  fields:
    dns_name: orphaned.example.org
    custom_fields: {}
- address: 10.30.0.7
  description: moorage:6b561928-f62c-4a41-9250-218812d89036
  id: 9
  port: null
  fields:
    dns_name: stranded.example.org
    custom_fields: {}
- address: 10.30.0.8
  description: moorage:684d6df2-fd6d-4c4d-b2ba-4c2d24042a79
  id: 10
  port: null
  fields:
    dns_name: releasing.example.org
    custom_fields: {}
- address: 10.30.0.9
  description: moorage:19b5545a-d544-427b-b1a5-c0b3b731a738
  id: 11
  port: null
  fields:
    dns_name: pending.example.org
    custom_fields: {}
- address: 10.30.0.40
  description: moorage:4f821227-07b2-4dc7-890c-343669dcd2af
  id: 4
  port: null
  fields:
    dns_name: requested.example.org
    custom_fields: {}
