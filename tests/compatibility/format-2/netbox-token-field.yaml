savedAt: '2026-12-31T07:53:58Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: v1
  kind: Secret
  metadata:
    name: credentials
    namespace: site-a
    uid: 059e075f-6b38-4fa8-854c-d9119a75c5b6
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
    name: 8414422f-5735-415e-87bc-1925b393d130
    uid: 6abe20fc-3ddb-445e-9ef8-2a8844f8e382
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
      uid: 8414422f-5735-415e-87bc-1925b393d130
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
          tokenField: owner
        secret: credentials
      resource: '12'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: pool
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-2
    uid: 055a2a8a-9101-421f-a800-78ee4ef3ec55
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
      uid: 8414422f-5735-415e-87bc-1925b393d130
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: pool
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: NetBoxPool
  metadata:
    name: pool
    namespace: site-a
    uid: 9c109eea-8f32-4e89-9564-726030a61381
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"9c109eea-8f32-4e89-9564-726030a61381"}'
  spec:
    credentialsRef:
      name: credentials
    gateway: 10.30.0.1
    prefix: 10.30.0.0/24
    tokenField: owner
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:57Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      held: 0
      used: 1
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: own
    namespace: site-a
    uid: 8414422f-5735-415e-87bc-1925b393d130
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/own","pool":"NetBoxPool/pool","network":"default","assignment":{"addressName":"own","address":"10.30.0.2","prefix":24,"gateway":"10.30.0.1"},"allocatedTo":"8414422f-5735-415e-87bc-1925b393d130"}'
      ipam.moorage.dev/token: '{"claim":"site-a/own","pool":"NetBoxPool/pool","token":"8414422f-5735-415e-87bc-1925b393d130","resource":"12"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: pool
  status:
    addressRef:
      name: own
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:58Z'
      message: Bound to 10.30.0.2/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:58Z'
          message: Bound to 10.30.0.2/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: own
    namespace: site-a
    uid: feeb3a3a-8397-4447-b6d2-7eac3bc97889
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 8414422f-5735-415e-87bc-1925b393d130
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: own
      uid: 8414422f-5735-415e-87bc-1925b393d130
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NetBoxPool
      name: pool
      uid: 9c109eea-8f32-4e89-9564-726030a61381
  spec:
    address: 10.30.0.2
    claimRef:
      name: own
    gateway: 10.30.0.1
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: pool
    prefix: 24
outside:
- address: 10.30.0.2
  description: moorage:8414422f-5735-415e-87bc-1925b393d130
  id: 12
  port: null
  fields:
    dns_name: ''
    custom_fields:
      owner: 8414422f-5735-415e-87bc-1925b393d130
