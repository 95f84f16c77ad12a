savedAt: '2026-12-31T07:54:40Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: v1
  kind: Secret
  metadata:
    name: discarding
    namespace: site-a
    uid: 4c81bbdf-ec62-47d7-9274-35eb007509fa
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"discarding","lineage":"03884738-5d77-4e50-9f5d-2a56caadaa07","uid":"03884738-5d77-4e50-9f5d-2a56caadaa07"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: discarding
      uid: 03884738-5d77-4e50-9f5d-2a56caadaa07
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"front\": \"10.0.1.11\"\n}\n"
    networkData: "{\n  \"links\": [],\n  \"networks\": [],\n  \"services\": []\n}\n"
- apiVersion: v1
  kind: Secret
  metadata:
    name: host-hosts
    namespace: site-a
    uid: 7e1aaca1-6973-49f0-ae1b-cbbbd7573c65
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"host-hosts","lineage":"efc005a2-5756-46df-9471-cb90fe57f811","uid":"efc005a2-5756-46df-9471-cb90fe57f811"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: host-hosts
      uid: efc005a2-5756-46df-9471-cb90fe57f811
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"front\": \"10.0.0.11\",\n  \"back\": \"10.0.1.10\"\n}\n"
    networkData: "{\n  \"links\": [\n    {\n      \"id\": \"eno1\",\n      \"type\": \"phy\",\n      \"name\": \"eno1\"\n    },\n    {\n      \"id\": \"eno2\",\n      \"type\": \"phy\",\n      \"name\": \"eno2\"\n    }\n  ],\n  \"networks\": [\n    {\n      \"id\": \"front\",\n      \"network_id\": \"front\",\n      \"type\": \"ipv4\",\n      \"link\": \"eno1\",\n      \"ip_address\": \"10.0.0.11\",\n      \"netmask\": \"255.255.255.0\",\n      \"routes\": []\n    },\n    {\n      \"id\": \"back\",\n      \"network_id\": \"back\",\n      \"type\": \"ipv4\",\n      \"link\": \"eno2\",\n      \"ip_address\": \"10.0.1.10\",\n      \"netmask\": \"255.255.255.0\",\n      \"routes\": []\n    }\n  ],\n  \"services\": []\n}\n"
- apiVersion: v1
  kind: Secret
  metadata:
    name: node-machines
    namespace: site-a
    uid: a571196d-5033-460a-9d20-201732464603
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"node-machines","lineage":"1589e3f3-ba9e-47cc-b430-1204c3986ea4","uid":"1589e3f3-ba9e-47cc-b430-1204c3986ea4"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: node-machines
      uid: 1589e3f3-ba9e-47cc-b430-1204c3986ea4
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"front\": \"10.0.0.10\"\n}\n"
    networkData: "{\n  \"links\": [],\n  \"networks\": [],\n  \"services\": []\n}\n"
- apiVersion: v1
  kind: Secret
  metadata:
    name: shrunk
    namespace: site-a
    uid: c0e93e1a-cebc-4797-90dc-0d02ce9ff618
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"shrunk","lineage":"316248c0-dc05-407c-a7c9-f5ec3d581f0c","uid":"316248c0-dc05-407c-a7c9-f5ec3d581f0c"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: shrunk
      uid: 316248c0-dc05-407c-a7c9-f5ec3d581f0c
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"front\": \"10.0.0.12\"\n}\n"
    networkData: "{\n  \"links\": [],\n  \"networks\": [],\n  \"services\": []\n}\n"
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 555cdbe7-a5b6-4862-af0c-635ff229e260
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: machine=node&cluster=cluster
  spec:
    assignment:
      address: 10.0.0.10
      addressName: node-machines-front
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: node-machines-front
      namespace: site-a
      uid: 8e3bdb04-3649-4e6c-abf8-b7a77ee97f9c
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-11
    uid: e67bbbed-4427-436b-ae21-954d0568b9bd
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: host=host
  spec:
    assignment:
      address: 10.0.0.11
      addressName: host-hosts-front
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: host-hosts-front
      namespace: site-a
      uid: 136cbce5-1c3b-4d5e-a58e-c4cd8b9df280
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-12
    uid: cca10bbc-ecb1-428c-9649-b31bd3732399
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: machine=other&cluster=cluster
  spec:
    assignment:
      address: 10.0.0.12
      addressName: shrunk-front
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: shrunk-front
      namespace: site-a
      uid: 22651fce-c101-4f34-bc76-a5d1b2714962
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-10
    uid: 4cc016f2-2b63-4a1f-8033-801666d14a30
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: host=host
  spec:
    assignment:
      address: 10.0.1.10
      addressName: host-hosts-back
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: host-hosts-back
      namespace: site-a
      uid: 2e1e9123-95d0-4c56-ba50-9f4260799bf6
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: back
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-1-11
    uid: d2c16a16-d09a-4931-8dc9-0678c84b72f1
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
  spec:
    assignment:
      address: 10.0.1.11
      addressName: discarding-front
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: discarding-front
      namespace: site-a
      uid: 66b690b9-ccf6-4aa4-84f1-eecdcc8d75ba
    network: default
    pool:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: back
      namespace: site-a
    state: Bound
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: back
    namespace: site-a
    uid: 7266d14f-a710-4a6a-baac-a56f785697d4
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"7266d14f-a710-4a6a-baac-a56f785697d4"}'
  spec:
    addresses:
    - 10.0.1.10-10.0.1.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:39Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 8
      held: 0
      outOfRange: 0
      total: 10
      used: 2
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: front
    namespace: site-a
    uid: 9d3ac688-ce80-4ce7-b7f0-5e631df0dc73
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"9d3ac688-ce80-4ce7-b7f0-5e631df0dc73"}'
  spec:
    addresses:
    - 10.0.0.10-10.0.0.19
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:39Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    ipAddresses:
      draining: 0
      free: 7
      held: 0
      outOfRange: 0
      total: 10
      used: 3
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: discarding-front
    namespace: site-a
    uid: 66b690b9-ccf6-4aa4-84f1-eecdcc8d75ba
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/address-set: '{"set":"discarding","lineage":"03884738-5d77-4e50-9f5d-2a56caadaa07","uid":"03884738-5d77-4e50-9f5d-2a56caadaa07"}'
      ipam.moorage.dev/binding: '{"claim":"site-a/discarding-front","pool":"InClusterIPPool/back","network":"default","assignment":{"addressName":"discarding-front","address":"10.0.1.11","prefix":24},"allocatedTo":"66b690b9-ccf6-4aa4-84f1-eecdcc8d75ba"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: discarding
      uid: 03884738-5d77-4e50-9f5d-2a56caadaa07
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: back
  status:
    addressRef:
      name: discarding-front
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Bound to 10.0.1.11/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:40Z'
          message: Bound to 10.0.1.11/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: host-hosts-back
    namespace: site-a
    uid: 2e1e9123-95d0-4c56-ba50-9f4260799bf6
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/address-set: '{"set":"host-hosts","lineage":"efc005a2-5756-46df-9471-cb90fe57f811","uid":"efc005a2-5756-46df-9471-cb90fe57f811","keptFor":[{"apiVersion":"metal3.io/v1alpha1","kind":"BareMetalHost","name":"host","uid":"73d5ec28-5003-4b1f-9155-53c413aecfd4"}]}'
      ipam.moorage.dev/binding: '{"claim":"site-a/host-hosts-back","pool":"InClusterIPPool/back","network":"default","assignment":{"addressName":"host-hosts-back","address":"10.0.1.10","prefix":24},"allocatedTo":"2e1e9123-95d0-4c56-ba50-9f4260799bf6"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: host-hosts
      uid: efc005a2-5756-46df-9471-cb90fe57f811
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: back
  status:
    addressRef:
      name: host-hosts-back
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Bound to 10.0.1.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:40Z'
          message: Bound to 10.0.1.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: host-hosts-front
    namespace: site-a
    uid: 136cbce5-1c3b-4d5e-a58e-c4cd8b9df280
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    annotations:
      ipam.moorage.dev/address-set: '{"set":"host-hosts","lineage":"efc005a2-5756-46df-9471-cb90fe57f811","uid":"efc005a2-5756-46df-9471-cb90fe57f811","keptFor":[{"apiVersion":"metal3.io/v1alpha1","kind":"BareMetalHost","name":"host","uid":"73d5ec28-5003-4b1f-9155-53c413aecfd4"}]}'
      ipam.moorage.dev/binding: '{"claim":"site-a/host-hosts-front","pool":"InClusterIPPool/front","network":"default","assignment":{"addressName":"host-hosts-front","address":"10.0.0.11","prefix":24},"allocatedTo":"136cbce5-1c3b-4d5e-a58e-c4cd8b9df280"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: host-hosts
      uid: efc005a2-5756-46df-9471-cb90fe57f811
  spec:
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
  status:
    addressRef:
      name: host-hosts-front
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Bound to 10.0.0.11/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:40Z'
          message: Bound to 10.0.0.11/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: node-machines-front
    namespace: site-a
    uid: 8e3bdb04-3649-4e6c-abf8-b7a77ee97f9c
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    labels:
      cluster.x-k8s.io/cluster-name: cluster
    annotations:
      ipam.moorage.dev/address-set: '{"set":"node-machines","lineage":"1589e3f3-ba9e-47cc-b430-1204c3986ea4","uid":"1589e3f3-ba9e-47cc-b430-1204c3986ea4","keptFor":[{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Machine","name":"node","uid":"97b4e7eb-87bf-495a-8fe8-418d4128d2bd"}]}'
      ipam.moorage.dev/binding: '{"claim":"site-a/node-machines-front","pool":"InClusterIPPool/front","network":"default","assignment":{"addressName":"node-machines-front","address":"10.0.0.10","prefix":24},"allocatedTo":"8e3bdb04-3649-4e6c-abf8-b7a77ee97f9c"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: node-machines
      uid: 1589e3f3-ba9e-47cc-b430-1204c3986ea4
  spec:
    clusterName: cluster
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
  status:
    addressRef:
      name: node-machines-front
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Bound to 10.0.0.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:40Z'
          message: Bound to 10.0.0.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: shrunk-front
    namespace: site-a
    uid: 22651fce-c101-4f34-bc76-a5d1b2714962
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.cluster.x-k8s.io/ReleaseAddress
    labels:
      cluster.x-k8s.io/cluster-name: cluster
    annotations:
      ipam.moorage.dev/address-set: '{"set":"shrunk","lineage":"316248c0-dc05-407c-a7c9-f5ec3d581f0c","uid":"316248c0-dc05-407c-a7c9-f5ec3d581f0c","keptFor":[{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Machine","name":"other","uid":"d2bd8c0c-8dcc-47ff-95f2-b1c888f1e6f0"}]}'
      ipam.moorage.dev/binding: '{"claim":"site-a/shrunk-front","pool":"InClusterIPPool/front","network":"default","assignment":{"addressName":"shrunk-front","address":"10.0.0.12","prefix":24},"allocatedTo":"22651fce-c101-4f34-bc76-a5d1b2714962"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: shrunk
      uid: 316248c0-dc05-407c-a7c9-f5ec3d581f0c
  spec:
    clusterName: cluster
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
  status:
    addressRef:
      name: shrunk-front
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Bound to 10.0.0.12/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:53:40Z'
          message: Bound to 10.0.0.12/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: discarding-front
    namespace: site-a
    uid: 87908c64-720d-4ab4-9da8-4fa89f538efb
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 66b690b9-ccf6-4aa4-84f1-eecdcc8d75ba
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: discarding-front
      uid: 66b690b9-ccf6-4aa4-84f1-eecdcc8d75ba
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: back
      uid: 7266d14f-a710-4a6a-baac-a56f785697d4
  spec:
    address: 10.0.1.11
    claimRef:
      name: discarding-front
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: back
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: host-hosts-back
    namespace: site-a
    uid: a4469ba6-cc51-4a4b-80a9-fd9a393004b6
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 2e1e9123-95d0-4c56-ba50-9f4260799bf6
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: host-hosts-back
      uid: 2e1e9123-95d0-4c56-ba50-9f4260799bf6
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: back
      uid: 7266d14f-a710-4a6a-baac-a56f785697d4
  spec:
    address: 10.0.1.10
    claimRef:
      name: host-hosts-back
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: back
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: host-hosts-front
    namespace: site-a
    uid: 3ad01b0e-30bc-4bfe-883f-a7ac689eff4d
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 136cbce5-1c3b-4d5e-a58e-c4cd8b9df280
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: host-hosts-front
      uid: 136cbce5-1c3b-4d5e-a58e-c4cd8b9df280
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: front
      uid: 9d3ac688-ce80-4ce7-b7f0-5e631df0dc73
  spec:
    address: 10.0.0.11
    claimRef:
      name: host-hosts-front
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: node-machines-front
    namespace: site-a
    uid: 4375a2cf-421c-4d8b-a5de-5d4917c45330
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      cluster.x-k8s.io/cluster-name: cluster
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 8e3bdb04-3649-4e6c-abf8-b7a77ee97f9c
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: node-machines-front
      uid: 8e3bdb04-3649-4e6c-abf8-b7a77ee97f9c
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: front
      uid: 9d3ac688-ce80-4ce7-b7f0-5e631df0dc73
  spec:
    address: 10.0.0.10
    claimRef:
      name: node-machines-front
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: shrunk-front
    namespace: site-a
    uid: f2cc097b-a22c-4a2d-af07-6ceff8b5acac
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectAddress
    labels:
      cluster.x-k8s.io/cluster-name: cluster
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 22651fce-c101-4f34-bc76-a5d1b2714962
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: shrunk-front
      uid: 22651fce-c101-4f34-bc76-a5d1b2714962
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      blockOwnerDeletion: true
      controller: false
      kind: InClusterIPPool
      name: front
      uid: 9d3ac688-ce80-4ce7-b7f0-5e631df0dc73
  spec:
    address: 10.0.0.12
    claimRef:
      name: shrunk-front
    poolRef:
      apiGroup: ipam.cluster.x-k8s.io
      kind: InClusterIPPool
      name: front
    prefix: 24
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: cluster
    namespace: site-a
    uid: 13f25ac3-6a78-43e1-a4a1-b0b2d8516b0a
    generation: 1
  spec:
    paused: false
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: discarding
    namespace: site-a
    uid: 03884738-5d77-4e50-9f5d-2a56caadaa07
    generation: 3
    finalizers:
    - ipam.moorage.dev/address-set
    annotations:
      ipam.moorage.dev/discarded: 606c9d46-39f6-4ed8-8fbd-7e4bfa873d94
      ipam.moorage.dev/rendered: '{"set":"site-a/discarding","lineage":"03884738-5d77-4e50-9f5d-2a56caadaa07","uid":"03884738-5d77-4e50-9f5d-2a56caadaa07","addresses":[{"name":"front","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"back"},"address":"10.0.1.11","prefix":24}]}'
  spec:
    addresses:
    - name: front
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: back
    secretName: discarding
  status:
    addresses:
    - address: 10.0.1.11
      name: front
      prefix: 24
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Every entry has its address
      observedGeneration: 3
      reason: Rendered
      status: 'True'
      type: Ready
    rendered:
    - address: 10.0.1.11
      name: front
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: back
      prefix: 24
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: host-hosts
    namespace: site-a
    uid: efc005a2-5756-46df-9471-cb90fe57f811
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    labels:
      ipam.moorage.dev/template: hosts
    annotations:
      ipam.moorage.dev/rendered: '{"set":"site-a/host-hosts","lineage":"efc005a2-5756-46df-9471-cb90fe57f811","uid":"efc005a2-5756-46df-9471-cb90fe57f811","addresses":[{"name":"front","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"front"},"address":"10.0.0.11","prefix":24},{"name":"back","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"back"},"address":"10.0.1.10","prefix":24}]}'
    ownerReferences:
    - apiVersion: metal3.io/v1alpha1
      controller: true
      kind: BareMetalHost
      name: host
      uid: 73d5ec28-5003-4b1f-9155-53c413aecfd4
  spec:
    addresses:
    - interface: eno1
      name: front
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: front
    - interface: eno2
      name: back
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: back
    claimPrefix: host-hosts
    secretName: host-hosts
  status:
    addresses:
    - address: 10.0.0.11
      name: front
      prefix: 24
    - address: 10.0.1.10
      name: back
      prefix: 24
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Every entry has its address
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    rendered:
    - address: 10.0.0.11
      name: front
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: front
      prefix: 24
    - address: 10.0.1.10
      name: back
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: back
      prefix: 24
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: node-machines
    namespace: site-a
    uid: 1589e3f3-ba9e-47cc-b430-1204c3986ea4
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    labels:
      cluster.x-k8s.io/cluster-name: cluster
      ipam.moorage.dev/template: machines
    annotations:
      ipam.moorage.dev/rendered: '{"set":"site-a/node-machines","lineage":"1589e3f3-ba9e-47cc-b430-1204c3986ea4","uid":"1589e3f3-ba9e-47cc-b430-1204c3986ea4","addresses":[{"name":"front","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"front"},"address":"10.0.0.10","prefix":24}]}'
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: Machine
      name: node
      uid: 97b4e7eb-87bf-495a-8fe8-418d4128d2bd
  spec:
    addresses:
    - name: front
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: front
    claimPrefix: node-machines
    clusterName: cluster
    secretName: node-machines
  status:
    addresses:
    - address: 10.0.0.10
      name: front
      prefix: 24
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Every entry has its address
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    rendered:
    - address: 10.0.0.10
      name: front
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: front
      prefix: 24
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: shrunk
    namespace: site-a
    uid: 316248c0-dc05-407c-a7c9-f5ec3d581f0c
    generation: 2
    finalizers:
    - ipam.moorage.dev/address-set
    annotations:
      ipam.moorage.dev/release: 'true'
      ipam.moorage.dev/rendered: '{"set":"site-a/shrunk","lineage":"316248c0-dc05-407c-a7c9-f5ec3d581f0c","uid":"316248c0-dc05-407c-a7c9-f5ec3d581f0c","addresses":[{"name":"front","poolRef":{"apiGroup":"ipam.cluster.x-k8s.io","kind":"InClusterIPPool","name":"front"},"address":"10.0.0.12","prefix":24}]}'
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Machine
      name: other
      uid: d2bd8c0c-8dcc-47ff-95f2-b1c888f1e6f0
  spec:
    addresses:
    - name: front
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: front
    secretName: shrunk
  status:
    addresses:
    - address: 10.0.0.12
      name: front
      prefix: 24
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Every entry has its address
      observedGeneration: 2
      reason: Rendered
      status: 'True'
      type: Ready
    rendered:
    - address: 10.0.0.12
      name: front
      poolRef:
        apiGroup: ipam.cluster.x-k8s.io
        kind: InClusterIPPool
        name: front
      prefix: 24
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSetTemplate
  metadata:
    name: hosts
    namespace: site-a
    uid: 2c0e1dc8-87f5-4568-90bc-6092a0d9dd62
    generation: 1
    annotations:
      ipam.moorage.dev/served-as: 2c0e1dc8-87f5-4568-90bc-6092a0d9dd62
  spec:
    target:
      kind: BareMetalHost
      selector:
        matchLabels:
          role: worker
    template:
      addresses:
      - interface: eno1
        name: front
        poolRef:
          apiGroup: ipam.cluster.x-k8s.io
          kind: InClusterIPPool
          name: front
      - interface: eno2
        name: back
        poolRef:
          apiGroup: ipam.cluster.x-k8s.io
          kind: InClusterIPPool
          name: back
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Every selected object has its addresses
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    ready: 1
    selected: 1
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSetTemplate
  metadata:
    name: machines
    namespace: site-a
    uid: 1356bc74-a871-43f2-a6e4-4d9c4e99cc85
    generation: 1
    annotations:
      ipam.moorage.dev/served-as: 1356bc74-a871-43f2-a6e4-4d9c4e99cc85
  spec:
    target:
      kind: Machine
      selector:
        matchLabels:
          role: worker
    template:
      addresses:
      - name: front
        poolRef:
          apiGroup: ipam.cluster.x-k8s.io
          kind: InClusterIPPool
          name: front
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:53:40Z'
      message: Every selected object has its addresses
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    ready: 1
    selected: 1
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    name: node
    namespace: site-a
    uid: 97b4e7eb-87bf-495a-8fe8-418d4128d2bd
    generation: 1
    labels:
      role: worker
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      name: cluster
      uid: 13f25ac3-6a78-43e1-a4a1-b0b2d8516b0a
  spec:
    bootstrap:
      dataSecretName: bootstrap
    clusterName: cluster
    infrastructureRef:
      apiGroup: infrastructure.cluster.x-k8s.io
      kind: Metal3Machine
      name: node
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    name: other
    namespace: site-a
    uid: d2bd8c0c-8dcc-47ff-95f2-b1c888f1e6f0
    generation: 1
  spec:
    bootstrap:
      dataSecretName: bootstrap
    clusterName: cluster
    infrastructureRef:
      apiGroup: infrastructure.cluster.x-k8s.io
      kind: Metal3Machine
      name: other
- apiVersion: metal3.io/v1alpha1
  kind: BareMetalHost
  metadata:
    name: host
    namespace: site-a
    uid: 73d5ec28-5003-4b1f-9155-53c413aecfd4
    generation: 2
    labels:
      ipam.moorage.dev/addresses-ready: 'true'
      role: worker
  spec:
    metaData:
      name: host-hosts
      namespace: site-a
    networkData:
      name: host-hosts
      namespace: site-a
    online: false
