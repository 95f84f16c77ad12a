savedAt: '2026-12-31T07:54:33Z'
installation: a3f98ddf-0939-41ce-95a5-a0af4bb49de7
objects:
- apiVersion: v1
  kind: Secret
  metadata:
    name: credentials
    namespace: site-a
    uid: 6e3df7df-df68-44fe-83a7-487ac7a84866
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
    name: 02965a67-1d0c-4bec-a6e9-50e1075248a1
    uid: 6f01b788-f568-4066-a5b3-3971d05a2734
    generation: 1
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.3
      addressName: lost
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: lost
      namespace: site-a
      uid: 02965a67-1d0c-4bec-a6e9-50e1075248a1
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      resource: '2'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: 91cfd246-814e-401f-9f7d-ed418d8d08c4
    uid: 96ca601f-e16c-41c9-9046-3d9cb0cc490e
    generation: 2
    labels:
      ipam.moorage.dev/credentials: site-a
  spec:
    assignment:
      address: 10.30.0.2
      addressName: first
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: first
      namespace: site-a
      uid: 91cfd246-814e-401f-9f7d-ed418d8d08c4
    network: default
    outside:
      access:
        poolSpec:
          credentialsRef:
            name: credentials
          gateway: 10.30.0.1
          prefix: 10.30.0.0/24
        secret: credentials
      resource: '1'
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-30-0-2
    uid: 0e658f05-add4-4abe-b5b3-7644a56978fd
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.30.0.2
      addressName: first
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: first
      namespace: site-a
      uid: 91cfd246-814e-401f-9f7d-ed418d8d08c4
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
    uid: 88163d0c-82f3-4add-867b-6e273f445cfc
    generation: 1
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/lost-in-restore: 'true'
  spec:
    assignment:
      address: 10.30.0.3
      addressName: lost
      gateway: 10.30.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: lost
      namespace: site-a
      uid: 02965a67-1d0c-4bec-a6e9-50e1075248a1
    network: default
    pool:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
      namespace: site-a
    state: Stranded
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: NetBoxPool
  metadata:
    name: public
    namespace: site-a
    uid: 31d764c2-4cb9-49ca-a2b0-5d110c9cd302
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"31d764c2-4cb9-49ca-a2b0-5d110c9cd302"}'
  spec:
    credentialsRef:
      name: credentials
    gateway: 10.30.0.1
    prefix: 10.30.0.0/24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:26Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:53:33Z'
      message: 1 Stranded; see kubectl get addressrecords --field-selector spec.pool.name=public
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      held: 1
      used: 1
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: first
    namespace: site-a
    uid: 91cfd246-814e-401f-9f7d-ed418d8d08c4
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/first","pool":"NetBoxPool/public","network":"default","assignment":{"addressName":"first","address":"10.30.0.2","prefix":24,"gateway":"10.30.0.1"},"allocatedTo":"91cfd246-814e-401f-9f7d-ed418d8d08c4"}'
      ipam.moorage.dev/token: '{"claim":"site-a/first","pool":"NetBoxPool/public","token":"91cfd246-814e-401f-9f7d-ed418d8d08c4","resource":"1"}'
  spec:
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
  status:
    addressRef:
      name: first
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:27Z'
      message: Bound to 10.30.0.2/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:27Z'
          message: Bound to 10.30.0.2/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: first
    namespace: site-a
    uid: 23f6c19e-73cb-46a9-9a1d-4bf22955e35e
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: a3f98ddf-0939-41ce-95a5-a0af4bb49de7
    annotations:
      ipam.moorage.dev/claim-uid: 91cfd246-814e-401f-9f7d-ed418d8d08c4
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: first
      uid: 91cfd246-814e-401f-9f7d-ed418d8d08c4
    - apiVersion: ipam.moorage.dev/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: NetBoxPool
      name: public
      uid: 31d764c2-4cb9-49ca-a2b0-5d110c9cd302
  spec:
    address: 10.30.0.2
    claimRef:
      name: first
    gateway: 10.30.0.1
    poolRef:
      apiGroup: ipam.moorage.dev
      kind: NetBoxPool
      name: public
    prefix: 24
outside:
- address: 10.30.0.2
  description: moorage:91cfd246-814e-401f-9f7d-ed418d8d08c4
  id: 1
  port: null
  fields:
    dns_name: ''
    custom_fields: {}
- address: 10.30.0.3
  description: moorage:02965a67-1d0c-4bec-a6e9-50e1075248a1
  id: 2
  port: null
  fields:
    dns_name: ''
    custom_fields: {}
