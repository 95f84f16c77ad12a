savedAt: '2026-12-31T07:55:14Z'
installation: 0bdeb574-fc0c-444d-9ed1-aa6900062f37
objects:
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 4fcb8286-dc66-4b6d-b97a-0091995b3fb3
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/also-given-to: '{"network":"default","assignment":{"addressName":"second","address":"10.0.0.10","prefix":24},"claim":{"kind":"IPAddressClaim","namespace":"site-a","name":"second","uid":"3734172f-3127-470a-88b1-e2dc1cccbc0a"},"pool":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","namespace":"site-a","name":"nodes"},"state":"Stranded"}'
  spec:
    assignment:
      address: 10.0.0.10
      addressName: first
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: first
      namespace: site-a
      uid: 536b6837-3123-475a-8899-611fe04fdd41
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
    uid: f87d45ae-cf18-4cda-a938-ccbc6bf3715f
    generation: 1
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/lost-in-restore: 'true'
  spec:
    assignment:
      address: 10.0.0.11
      addressName: lost
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: lost
      namespace: site-a
      uid: a24ed87e-e4be-4113-b579-35645c7eca2a
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
      namespace: site-a
    state: Stranded
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: nodes
    namespace: site-a
    uid: 04cdc1a1-d351-408d-b513-f86bffdd64d8
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"04cdc1a1-d351-408d-b513-f86bffdd64d8"}'
  spec:
    addresses:
    - 10.0.0.10-10.0.0.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:09Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:54:13Z'
      message: 1 Stranded; see kubectl get addressrecords --field-selector spec.pool.name=nodes
      observedGeneration: 1
      reason: Held
      status: 'True'
      type: AddressesHeld
    ipAddresses:
      draining: 0
      free: 8
      held: 1
      outOfRange: 0
      total: 10
      used: 1
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: first
    namespace: site-a
    uid: 536b6837-3123-475a-8899-611fe04fdd41
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/binding: '{"claim":"site-a/first","pool":"InClusterIPPool/nodes","network":"default","assignment":{"addressName":"first","address":"10.0.0.10","prefix":24},"allocatedTo":"536b6837-3123-475a-8899-611fe04fdd41"}'
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
  status:
    addressRef:
      name: first
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:09Z'
      message: Bound to 10.0.0.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:09Z'
          message: Bound to 10.0.0.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: first
    namespace: site-a
    uid: f3c22b5f-c32c-4190-98d3-bd7321443ae0
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 0bdeb574-fc0c-444d-9ed1-aa6900062f37
    annotations:
      ipam.moorage.dev/claim-uid: 536b6837-3123-475a-8899-611fe04fdd41
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: first
      uid: 536b6837-3123-475a-8899-611fe04fdd41
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: nodes
      uid: 04cdc1a1-d351-408d-b513-f86bffdd64d8
  spec:
    address: 10.0.0.10
    claimRef:
      name: first
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: nodes
    prefix: 24
