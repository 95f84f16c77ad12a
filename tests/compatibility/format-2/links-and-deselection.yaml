savedAt: '2026-12-31T07:53:59Z'
installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
objects:
- apiVersion: v1
  kind: Secret
  metadata:
    name: host-hosts
    namespace: site-a
    uid: 8d54fb42-ab7c-4a5a-a3f9-9d521aab7fa6
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"host-hosts","lineage":"a908fe4b-1d97-4595-b158-68adc9f2d282","uid":"a908fe4b-1d97-4595-b158-68adc9f2d282"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: host-hosts
      uid: a908fe4b-1d97-4595-b158-68adc9f2d282
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"lan\": \"10.0.0.10\"\n}\n"
    networkData: "{\n  \"links\": [\n    {\n      \"id\": \"bond0\",\n      \"type\": \"bond\",\n      \"name\": \"bond0\",\n      \"ethernet_mac_address\": \"02:00:00:00:00:01\",\n      \"bond_links\": [\n        \"eno1\",\n        \"eno2\"\n      ],\n      \"bond_mode\": \"802.3ad\"\n    },\n    {\n      \"id\": \"eno1\",\n      \"type\": \"phy\",\n      \"name\": \"eno1\",\n      \"ethernet_mac_address\": \"02:00:00:00:00:01\"\n    },\n    {\n      \"id\": \"eno2\",\n      \"type\": \"phy\",\n      \"name\": \"eno2\",\n      \"ethernet_mac_address\": \"02:00:00:00:00:02\"\n    },\n    {\n      \"id\": \"bond0.30\",\n      \"type\": \"vlan\",\n      \"vlan_link\": \"bond0\",\n      \"vlan_id\": 30,\n      \"vlan_mac_address\": \"02:00:00:00:00:01\"\n    }\n  ],\n  \"networks\": [\n    {\n      \"id\": \"lan\",\n      \"network_id\": \"lan\",\n      \"type\": \"ipv4\",\n      \"link\": \"bond0.30\",\n      \"ip_address\": \"10.0.0.10\",\n      \"netmask\": \"255.255.255.0\",\n      \"\
      routes\": []\n    }\n  ],\n  \"services\": [\n    {\n      \"type\": \"dns\",\n      \"address\": \"10.0.0.2\"\n    }\n  ]\n}\n"
- apiVersion: v1
  kind: Secret
  metadata:
    name: node-net
    namespace: site-a
    uid: c8222af0-f952-4430-948f-b9c553169f78
    labels:
      ipam.moorage.dev/address-set: ''
    annotations:
      ipam.moorage.dev/address-set: '{"set":"node-net","lineage":"f1f9bcbb-3065-4966-be5a-596bfc23c91b","uid":"f1f9bcbb-3065-4966-be5a-596bfc23c91b"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      kind: AddressSet
      name: node-net
      uid: f1f9bcbb-3065-4966-be5a-596bfc23c91b
      controller: true
  type: Opaque
  stringData:
    metaData: "{\n  \"lan\": \"10.0.0.11\"\n}\n"
    networkData: "{\n  \"links\": [],\n  \"networks\": [],\n  \"services\": []\n}\n"
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-10
    uid: 9905e306-2947-4b96-abe1-b30135fe52ea
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: host=host
  spec:
    assignment:
      address: 10.0.0.10
      addressName: lan-10-0-0-10
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: host-hosts-lan
      namespace: site-a
      uid: e34df13b-3f19-47f5-90c2-a886c32b015a
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: lan
      namespace: site-a
    state: Bound
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressRecord
  metadata:
    name: default.10-0-0-11
    uid: da051dae-3949-45e7-a4d2-3ac7eb3419f2
    generation: 2
    labels:
      ipam.moorage.dev/network: default
      ipam.moorage.dev/prefix-length: '32'
    annotations:
      ipam.moorage.dev/given-to: machine=node&cluster=cluster
  spec:
    assignment:
      address: 10.0.0.11
      addressName: lan-10-0-0-11
      gateway: 10.0.0.1
      prefix: 24
    claim:
      kind: IPAddressClaim
      name: node-net-lan
      namespace: site-a
      uid: 5f3d30af-5c8c-4516-9ac7-741d1e78299d
    network: default
    pool:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: lan
      namespace: site-a
    state: Bound
- apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata:
    name: lan
    namespace: site-a
    uid: 053a358a-36a7-47d5-8b1e-b5e5b44a399d
    generation: 1
    finalizers:
    - ippool.ipam.metal3.io
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"053a358a-36a7-47d5-8b1e-b5e5b44a399d"}'
  spec:
    allocationStrategy: sequential
    dnsServers:
    - 10.0.0.2
    gateway: 10.0.0.1
    namePrefix: lan
    pools:
    - end: 10.0.0.19
      start: 10.0.0.10
    prefix: 24
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:58Z'
      message: Serving claims in network 'default'
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Ready
    indexes:
      host-hosts-lan: 10.0.0.10
      node-net-lan: 10.0.0.11
    ipAddresses:
      draining: 0
      free: 8
      held: 0
      outOfRange: 0
      total: 10
      used: 2
    lastUpdated: '2026-12-31T07:52:59Z'
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: host-hosts-lan
    namespace: site-a
    uid: e34df13b-3f19-47f5-90c2-a886c32b015a
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.metal3.io/ipaddressclaim
    annotations:
      ipam.moorage.dev/address-set: '{"set":"host-hosts","lineage":"a908fe4b-1d97-4595-b158-68adc9f2d282","uid":"a908fe4b-1d97-4595-b158-68adc9f2d282","keptFor":[{"apiVersion":"metal3.io/v1alpha1","kind":"BareMetalHost","name":"host","uid":"5a75fd47-54eb-41e3-b8c4-c25cfcea4aed"}]}'
      ipam.moorage.dev/binding: '{"claim":"site-a/host-hosts-lan","pool":"IPPool/lan","network":"default","assignment":{"addressName":"lan-10-0-0-10","address":"10.0.0.10","prefix":24,"gateway":"10.0.0.1"},"allocatedTo":"e34df13b-3f19-47f5-90c2-a886c32b015a"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: host-hosts
      uid: a908fe4b-1d97-4595-b158-68adc9f2d282
  spec:
    poolRef:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: lan
  status:
    addressRef:
      name: lan-10-0-0-10
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:58Z'
      message: Bound to 10.0.0.10/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:58Z'
          message: Bound to 10.0.0.10/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddressClaim
  metadata:
    name: node-net-lan
    namespace: site-a
    uid: 5f3d30af-5c8c-4516-9ac7-741d1e78299d
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    - ipam.metal3.io/ipaddressclaim
    labels:
      cluster.x-k8s.io/cluster-name: cluster
    annotations:
      ipam.moorage.dev/address-set: '{"set":"node-net","lineage":"f1f9bcbb-3065-4966-be5a-596bfc23c91b","uid":"f1f9bcbb-3065-4966-be5a-596bfc23c91b","keptFor":[{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Machine","name":"node","uid":"eaf657e9-95c3-411a-8451-b57835994056"}]}'
      ipam.moorage.dev/binding: '{"claim":"site-a/node-net-lan","pool":"IPPool/lan","network":"default","assignment":{"addressName":"lan-10-0-0-11","address":"10.0.0.11","prefix":24,"gateway":"10.0.0.1"},"allocatedTo":"5f3d30af-5c8c-4516-9ac7-741d1e78299d"}'
    ownerReferences:
    - apiVersion: ipam.moorage.dev/v1alpha1
      controller: true
      kind: AddressSet
      name: node-net
      uid: f1f9bcbb-3065-4966-be5a-596bfc23c91b
  spec:
    clusterName: cluster
    poolRef:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: lan
  status:
    addressRef:
      name: lan-10-0-0-11
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:59Z'
      message: Bound to 10.0.0.11/24
      observedGeneration: 1
      reason: Bound
      status: 'True'
      type: Ready
    deprecated:
      v1beta1:
        conditions:
        - lastTransitionTime: '2026-12-31T07:52:59Z'
          message: Bound to 10.0.0.11/24
          reason: Bound
          status: 'True'
          type: Ready
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: lan-10-0-0-10
    namespace: site-a
    uid: d099b50c-fb38-4be9-b8ff-8b06a4f9c1f3
    generation: 1
    finalizers:
    - ipam.metal3.io/ipaddress
    labels:
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: e34df13b-3f19-47f5-90c2-a886c32b015a
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: host-hosts-lan
      uid: e34df13b-3f19-47f5-90c2-a886c32b015a
    - apiVersion: ipam.metal3.io/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: IPPool
      name: lan
      uid: 053a358a-36a7-47d5-8b1e-b5e5b44a399d
  spec:
    address: 10.0.0.10
    claimRef:
      name: host-hosts-lan
    gateway: 10.0.0.1
    poolRef:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: lan
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1beta2
  kind: IPAddress
  metadata:
    name: lan-10-0-0-11
    namespace: site-a
    uid: 7bd30529-171b-468d-9eb5-feb36cc28d0c
    generation: 1
    finalizers:
    - ipam.metal3.io/ipaddress
    labels:
      cluster.x-k8s.io/cluster-name: cluster
      ipam.moorage.dev/installation: 1802c9db-aa3f-4e3c-b9e2-89a05204576f
    annotations:
      ipam.moorage.dev/claim-uid: 5f3d30af-5c8c-4516-9ac7-741d1e78299d
    ownerReferences:
    - apiVersion: ipam.cluster.x-k8s.io/v1beta2
      blockOwnerDeletion: true
      controller: true
      kind: IPAddressClaim
      name: node-net-lan
      uid: 5f3d30af-5c8c-4516-9ac7-741d1e78299d
    - apiVersion: ipam.metal3.io/v1alpha1
      blockOwnerDeletion: true
      controller: false
      kind: IPPool
      name: lan
      uid: 053a358a-36a7-47d5-8b1e-b5e5b44a399d
  spec:
    address: 10.0.0.11
    claimRef:
      name: node-net-lan
    gateway: 10.0.0.1
    poolRef:
      apiGroup: ipam.metal3.io
      kind: IPPool
      name: lan
    prefix: 24
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: cluster
    namespace: site-a
    uid: 2c1c3982-afbf-4612-b1e8-974a560e2c0d
    generation: 1
  spec:
    paused: false
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: host-hosts
    namespace: site-a
    uid: a908fe4b-1d97-4595-b158-68adc9f2d282
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    labels:
      ipam.moorage.dev/template: hosts
    annotations:
      ipam.moorage.dev/rendered: '{"set":"site-a/host-hosts","lineage":"a908fe4b-1d97-4595-b158-68adc9f2d282","uid":"a908fe4b-1d97-4595-b158-68adc9f2d282","addresses":[{"name":"lan","poolRef":{"apiGroup":"ipam.metal3.io","kind":"IPPool","name":"lan"},"address":"10.0.0.10","prefix":24,"gateway":"10.0.0.1","dnsServers":["10.0.0.2"]}],"macs":{"eno1":"02:00:00:00:00:01","eno2":"02:00:00:00:00:02"}}'
    ownerReferences:
    - apiVersion: metal3.io/v1alpha1
      controller: true
      kind: BareMetalHost
      name: host
      uid: 5a75fd47-54eb-41e3-b8c4-c25cfcea4aed
  spec:
    addresses:
    - interface: bond0
      name: lan
      poolRef:
        apiGroup: ipam.metal3.io
        kind: IPPool
        name: lan
      vlan: 30
    claimPrefix: host-hosts
    links:
    - name: eno1
    - name: eno2
    - bond:
        links:
        - eno1
        - eno2
        mode: 802.3ad
      name: bond0
    secretName: host-hosts
  status:
    addresses:
    - address: 10.0.0.10
      gateway: 10.0.0.1
      name: lan
      prefix: 24
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:59Z'
      message: Every entry has its address
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    rendered:
    - address: 10.0.0.10
      dnsServers:
      - 10.0.0.2
      gateway: 10.0.0.1
      name: lan
      poolRef:
        apiGroup: ipam.metal3.io
        kind: IPPool
        name: lan
      prefix: 24
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSet
  metadata:
    name: node-net
    namespace: site-a
    uid: f1f9bcbb-3065-4966-be5a-596bfc23c91b
    generation: 1
    finalizers:
    - ipam.moorage.dev/address-set
    labels:
      cluster.x-k8s.io/cluster-name: cluster
      ipam.moorage.dev/deselected-by: net
    annotations:
      ipam.moorage.dev/rendered: '{"set":"site-a/node-net","lineage":"f1f9bcbb-3065-4966-be5a-596bfc23c91b","uid":"f1f9bcbb-3065-4966-be5a-596bfc23c91b","addresses":[{"name":"lan","poolRef":{"apiGroup":"ipam.metal3.io","kind":"IPPool","name":"lan"},"address":"10.0.0.11","prefix":24,"gateway":"10.0.0.1"}]}'
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: Machine
      name: node
      uid: eaf657e9-95c3-411a-8451-b57835994056
  spec:
    addresses:
    - name: lan
      poolRef:
        apiGroup: ipam.metal3.io
        kind: IPPool
        name: lan
    claimPrefix: node-net
    clusterName: cluster
    secretName: node-net
  status:
    addresses:
    - address: 10.0.0.11
      gateway: 10.0.0.1
      name: lan
      prefix: 24
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:59Z'
      message: Every entry has its address
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T07:52:59Z'
      message: AddressSetTemplate net no longer selects Machine node, which keeps its addresses until it is gone. If nothing uses them, annotate the set ipam.moorage.dev/release=true
      reason: Deselected
      status: 'False'
      type: Selected
    rendered:
    - address: 10.0.0.11
      gateway: 10.0.0.1
      name: lan
      poolRef:
        apiGroup: ipam.metal3.io
        kind: IPPool
        name: lan
      prefix: 24
- apiVersion: ipam.moorage.dev/v1alpha1
  kind: AddressSetTemplate
  metadata:
    name: hosts
    namespace: site-a
    uid: 9c8cf797-dca6-4041-900d-912402458947
    generation: 1
    annotations:
      ipam.moorage.dev/served-as: 9c8cf797-dca6-4041-900d-912402458947
  spec:
    target:
      kind: BareMetalHost
      selector:
        matchLabels:
          role: worker
    template:
      addresses:
      - interface: bond0
        name: lan
        poolRef:
          apiGroup: ipam.metal3.io
          kind: IPPool
          name: lan
        vlan: 30
      links:
      - name: eno1
      - name: eno2
      - bond:
          links:
          - eno1
          - eno2
          mode: 802.3ad
        name: bond0
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:59Z'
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
    name: net
    namespace: site-a
    uid: f5150513-cd1f-46da-972b-9c8358c7c0d9
    generation: 1
    annotations:
      ipam.moorage.dev/served-as: f5150513-cd1f-46da-972b-9c8358c7c0d9
  spec:
    target:
      kind: Machine
      selector:
        matchLabels:
          role: worker
    template:
      addresses:
      - name: lan
        poolRef:
          apiGroup: ipam.metal3.io
          kind: IPPool
          name: lan
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T07:52:59Z'
      message: 'Every selected object has its addresses. Sets kept for objects that are no longer selected: 1'
      observedGeneration: 1
      reason: Rendered
      status: 'True'
      type: Ready
    ready: 0
    selected: 0
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    name: node
    namespace: site-a
    uid: eaf657e9-95c3-411a-8451-b57835994056
    generation: 1
    labels:
      role: other
  spec:
    bootstrap:
      dataSecretName: bootstrap
    clusterName: cluster
    infrastructureRef:
      apiGroup: infrastructure.cluster.x-k8s.io
      kind: Metal3Machine
      name: node
- apiVersion: metal3.io/v1alpha1
  kind: BareMetalHost
  metadata:
    name: host
    namespace: site-a
    uid: 5a75fd47-54eb-41e3-b8c4-c25cfcea4aed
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
  status:
    hardware:
      nics:
      - mac: 02:00:00:00:00:01
        name: eno1
      - mac: 02:00:00:00:00:02
        name: eno2
