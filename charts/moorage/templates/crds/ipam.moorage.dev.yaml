---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addressrecords.ipam.moorage.dev
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.moorage.dev
  scope: Cluster
  names:
    kind: AddressRecord
    listKind: AddressRecordList
    plural: addressrecords
    singular: addressrecord
    categories:
    - moorage
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: 'Written by Moorage: who holds one address in one network. Deleting it frees the address.'
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
              network:
                type: string
                description: Within a network, an address has one holder.
              assignment:
                type: object
                properties:
                  addressName:
                    type: string
                  address:
                    type: string
                  prefix:
                    type: integer
                  gateway:
                    type: string
                  dnsServers:
                    type: array
                    items:
                      type: string
                  isBlock:
                    type: boolean
                required:
                - addressName
                - address
                - prefix
                description: What the claim's IPAddress says.
              claim:
                type: object
                properties:
                  kind:
                    type: string
                  namespace:
                    type: string
                  name:
                    type: string
                  uid:
                    type: string
                required:
                - kind
                - namespace
                - name
                - uid
                description: The claim that holds the address, or last did.
              pool:
                type: object
                properties:
                  apiGroup:
                    type: string
                  kind:
                    type: string
                  namespace:
                    type: string
                  name:
                    type: string
                required:
                - apiGroup
                - kind
                - namespace
                - name
              state:
                type: string
                enum:
                - Pending
                - Bound
                - Resting
                - MovedAway
                - Orphaned
                - Stranded
                - Releasing
                - Released
              until:
                type: string
                format: date-time
                description: When a Resting, Orphaned or Released record goes.
              outside:
                type: object
                properties:
                  access:
                    type: object
                    properties:
                      secret:
                        type: string
                        description: The Secret with the credentials, in the pool's namespace.
                      poolSpec:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - secret
                    - poolSpec
                  resource:
                    type: string
                    description: The id of what the claim got. It never changes.
                  lent:
                    type: boolean
                    description: The resource bears no token, and outlives the claim.
                  options:
                    type: object
                    additionalProperties:
                      type: string
                    description: What the claim last asked for, such as a port.
                  applied:
                    type: object
                    additionalProperties:
                      type: string
                    description: The options that are known to be in effect.
                  failure:
                    type: string
                    description: Why the release has not succeeded.
                  abandoned:
                    type: boolean
                    description: The claim was let go without a release.
                  released:
                    type: string
                    format: date-time
                required:
                - access
                description: Set if the record is named after a token.
            required:
            - network
            - assignment
            - claim
            - pool
            - state
        required:
        - spec
    additionalPrinterColumns:
    - name: Address
      type: string
      jsonPath: .spec.assignment.address
    - name: State
      type: string
      jsonPath: .spec.state
    - name: Namespace
      type: string
      jsonPath: .spec.claim.namespace
    - name: Claim
      type: string
      jsonPath: .spec.claim.name
    - name: Pool
      type: string
      jsonPath: .spec.pool.name
    - name: Network
      type: string
      jsonPath: .spec.network
      priority: 1
    - name: Until
      type: string
      jsonPath: .spec.until
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    selectableFields:
    - jsonPath: .spec.state
    - jsonPath: .spec.pool.name
    - jsonPath: .spec.claim.name
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: netboxpools.ipam.moorage.dev
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
    clusterctl.cluster.x-k8s.io/move-hierarchy: ''
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.moorage.dev
  scope: Namespaced
  names:
    kind: NetBoxPool
    listKind: NetBoxPoolList
    plural: netboxpools
    singular: netboxpool
    categories:
    - cluster-api
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool of the addresses in one NetBox prefix or IP range.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
              credentialsRef:
                type: object
                properties:
                  name:
                    type: string
                    description: A Secret in the pool's namespace, with url, token and perhaps cacert.
                required:
                - name
              prefix:
                type: string
                description: A prefix that NetBox has, such as 10.30.0.0/24.
              range:
                type: string
                description: Or an IP range that NetBox has, such as 10.30.0.10-10.30.0.99.
              gateway:
                type: string
                description: Copied to each address, and never handed out.
              vrf:
                type: string
                description: 'The name of the prefix''s VRF. Default: the global table.'
              tenant:
                type: string
                description: 'Set on each address: a slug, or an id.'
              tags:
                type: array
                items:
                  type: string
                description: 'Set on each address: slugs, or ids.'
              dnsZone:
                type: string
                description: Each address gets the DNS name <claim>.<dnsZone>.
              tokenField:
                type: string
                description: A unique text custom field that holds Moorage's token.
            required:
            - credentialsRef
          status:
            type: object
            properties:
              ipAddresses:
                type: object
                properties:
                  used:
                    type: integer
                    description: Held by claims of this pool.
                  held:
                    type: integer
                    description: 'Kept back with no claim: resting, moved or lost.'
                  draining:
                    type: integer
                    description: Still in use in the entries being drained.
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    severity:
                      type: string
                    lastTransitionTime:
                      type: string
                    observedGeneration:
                      type: integer
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
        required:
        - spec
    additionalPrinterColumns:
    - name: Used
      type: integer
      jsonPath: .status.ipAddresses.used
    - name: Held
      type: integer
      jsonPath: .status.ipAddresses.held
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: neutronfloatingippools.ipam.moorage.dev
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
    clusterctl.cluster.x-k8s.io/move-hierarchy: ''
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.moorage.dev
  scope: Namespaced
  names:
    kind: NeutronFloatingIPPool
    listKind: NeutronFloatingIPPoolList
    plural: neutronfloatingippools
    singular: neutronfloatingippool
    categories:
    - cluster-api
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool of floating IPs in one OpenStack project.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
              identityRef:
                type: object
                properties:
                  name:
                    type: string
                    description: A Secret in the pool's namespace, with clouds.yaml and perhaps cacert.
                  cloudName:
                    type: string
                    description: The entry under clouds.
                  region:
                    type: string
                    description: Overrides the entry's region.
                  type:
                    type: string
                    enum:
                    - Secret
                required:
                - name
                - cloudName
              floatingIPNetwork:
                type: object
                properties:
                  id:
                    type: string
                  filter:
                    type: object
                    properties:
                      name:
                        type: string
                      description:
                        type: string
                      projectID:
                        type: string
                      tags:
                        type: array
                        items:
                          type: string
                      tagsAny:
                        type: array
                        items:
                          type: string
                      notTags:
                        type: array
                        items:
                          type: string
                      notTagsAny:
                        type: array
                        items:
                          type: string
                description: 'By id or by filter. Default: the only external network.'
              preAllocatedFloatingIPs:
                type: array
                items:
                  type: string
                description: Existing floating IPs. They are used first, and never deleted.
              maxIPs:
                type: integer
                description: No floating IP is created while this many are claimed.
                minimum: 0
              reclaimPolicy:
                type: string
                enum:
                - Delete
                - Retain
                description: Retain keeps a released floating IP for later claims.
            required:
            - identityRef
          status:
            type: object
            properties:
              ipAddresses:
                type: object
                properties:
                  used:
                    type: integer
                    description: Held by claims of this pool.
                  held:
                    type: integer
                    description: 'Kept back with no claim: resting, moved or lost.'
                  draining:
                    type: integer
                    description: Still in use in the entries being drained.
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    severity:
                      type: string
                    lastTransitionTime:
                      type: string
                    observedGeneration:
                      type: integer
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
        required:
        - spec
    additionalPrinterColumns:
    - name: Used
      type: integer
      jsonPath: .status.ipAddresses.used
    - name: Held
      type: integer
      jsonPath: .status.ipAddresses.held
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addresssets.ipam.moorage.dev
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
    clusterctl.cluster.x-k8s.io/move-hierarchy: ''
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.moorage.dev
  scope: Namespaced
  names:
    kind: AddressSet
    listKind: AddressSetList
    plural: addresssets
    singular: addressset
    categories:
    - cluster-api
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: All the addresses of one machine, host or cluster.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
              addresses:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The key in metaData, and the end of the claim's name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    poolRef:
                      type: object
                      properties:
                        apiGroup:
                          type: string
                          minLength: 1
                          maxLength: 253
                        kind:
                          type: string
                          minLength: 1
                          maxLength: 253
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                      required:
                      - apiGroup
                      - kind
                      - name
                    requestedAddress:
                      type: string
                      description: This address or none.
                      maxLength: 49
                    interface:
                      type: string
                      description: With neither this nor macAddress, the entry is not in networkData.
                      pattern: ^[!-.0-9;-~]{1,15}$
                    macAddress:
                      type: string
                      description: The interface's.
                      pattern: ^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$
                    vlan:
                      type: integer
                      description: Puts the address on this VLAN of the interface.
                      minimum: 1
                      maximum: 4094
                    mtu:
                      type: integer
                      description: Of the VLAN if there is one, else of the interface.
                      minimum: 68
                      maximum: 65535
                    defaultRoute:
                      type: boolean
                      description: Route all else of this IP version through the pool's gateway.
                    routes:
                      type: array
                      items:
                        type: object
                        properties:
                          to:
                            type: string
                            description: The destination, as a CIDR.
                            maxLength: 49
                          via:
                            type: string
                            description: 'Default: the pool''s gateway.'
                            maxLength: 49
                          gatewayOf:
                            type: string
                            description: Route through this entry's gateway instead.
                            maxLength: 63
                          metric:
                            type: integer
                            description: Among routes to one place, the lowest wins.
                            minimum: 0
                          dnsServers:
                            type: array
                            items:
                              type: string
                              maxLength: 49
                            description: Resolvers that it reaches.
                            maxItems: 16
                        required:
                        - to
                      description: Further routes.
                      maxItems: 64
                    dnsServers:
                      type: array
                      items:
                        type: string
                        maxLength: 49
                      description: Added to the machine's resolvers.
                      maxItems: 16
                    dnsFromPool:
                      type: boolean
                      description: 'Add an IPPool''s DNS servers too. Default: true in a set that has links.'
                    prefixLength:
                      type: integer
                      description: Ask for an aligned block of this length, and not one address.
                      minimum: 1
                      maximum: 128
                    role:
                      type: string
                      enum:
                      - ControlPlaneEndpoint
                      description: 'In a template: give this address to each new OpenStackCluster, as its API server''s floating IP.'
                  required:
                  - name
                  - poolRef
                description: One claim is made for each.
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
                maxItems: 256
              wireHost:
                type: boolean
                description: 'Name the Secret in the BareMetalHost that owns the set. Default: true.'
              links:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      pattern: ^[!-.0-9;-~]{1,15}$
                      description: The device's name, by which entries and other links name it.
                    macAddress:
                      type: string
                      description: 'Default, on a host: that of the NIC of this name.'
                      pattern: ^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$
                    hostInterface:
                      type: string
                      description: Take the MAC address from this NIC in the host's inspection data.
                      maxLength: 253
                    macAnnotation:
                      type: string
                      description: Take the MAC address from this annotation of the set's owner.
                      maxLength: 317
                    type:
                      type: string
                      enum:
                      - bridge
                      - dvs
                      - hw_veb
                      - hyperv
                      - ovs
                      - phy
                      - tap
                      - vhostuser
                      - vif
                    mtu:
                      type: integer
                      description: 'Default: the largest of the links on it.'
                      minimum: 68
                      maximum: 65535
                    dhcp4:
                      type: boolean
                    dhcp6:
                      type: boolean
                    slaac:
                      type: boolean
                    routes:
                      type: array
                      items:
                        type: object
                        properties:
                          to:
                            type: string
                            description: The destination, as a CIDR.
                            maxLength: 49
                          via:
                            type: string
                            description: 'Default: the pool''s gateway.'
                            maxLength: 49
                          gatewayOf:
                            type: string
                            description: Route through this entry's gateway instead.
                            maxLength: 63
                          metric:
                            type: integer
                            description: Among routes to one place, the lowest wins.
                            minimum: 0
                          dnsServers:
                            type: array
                            items:
                              type: string
                              maxLength: 49
                            description: Resolvers that it reaches.
                            maxItems: 16
                        required:
                        - to
                      description: Routes beside those that DHCP or SLAAC gives.
                      maxItems: 64
                    bond:
                      type: object
                      properties:
                        links:
                          type: array
                          items:
                            type: string
                            pattern: ^[!-.0-9;-~]{1,15}$
                          description: The links that it joins.
                          minItems: 1
                          maxItems: 64
                        mode:
                          type: string
                          enum:
                          - 802.3ad
                          - active-backup
                          - balance-alb
                          - balance-rr
                          - balance-tlb
                          - balance-xor
                          - broadcast
                        xmitHashPolicy:
                          type: string
                          enum:
                          - encap2+3
                          - encap3+4
                          - layer2
                          - layer2+3
                          - layer3+4
                        parameters:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: Further options of the kernel's bonding driver, such as miimon.
                      required:
                      - links
                      - mode
                    vlan:
                      type: object
                      properties:
                        link:
                          type: string
                          pattern: ^[!-.0-9;-~]{1,15}$
                          description: The link that it is on.
                        id:
                          type: integer
                          description: The tag.
                          minimum: 1
                          maximum: 4094
                      required:
                      - link
                      - id
                  required:
                  - name
                description: NICs, bonds and VLANs, and which have DHCP or SLAAC.
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
                maxItems: 256
              clusterName:
                type: string
                description: 'The Cluster that pauses the set. Default: its owner''s.'
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              claimPrefix:
                type: string
                description: 'Claims are named <claimPrefix>-<entry name>. Default: the set''s name.'
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              secretName:
                type: string
                description: The Secret to render, with keys metaData and networkData.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
            x-kubernetes-validations:
            - rule: '(has(self.claimPrefix) ? self.claimPrefix : '''') == (has(oldSelf.claimPrefix) ? oldSelf.claimPrefix : '''')'
              message: claimPrefix cannot be changed
            - rule: '!has(oldSelf.secretName) || (has(self.secretName) && self.secretName == oldSelf.secretName)'
              message: secretName cannot be changed once it is set
          status:
            type: object
            properties:
              addresses:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                    address:
                      type: string
                    prefix:
                      type: integer
                    gateway:
                      type: string
                  required:
                  - name
                  - address
                  - prefix
                description: What is rendered, once every entry has an address.
              rendered:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                    poolRef:
                      type: object
                      properties:
                        apiGroup:
                          type: string
                          minLength: 1
                          maxLength: 253
                        kind:
                          type: string
                          minLength: 1
                          maxLength: 253
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                      required:
                      - apiGroup
                      - kind
                      - name
                    address:
                      type: string
                    prefix:
                      type: integer
                    gateway:
                      type: string
                    held:
                      type: boolean
                    isBlock:
                      type: boolean
                    member:
                      type: object
                      properties:
                        apiGroup:
                          type: string
                          minLength: 1
                          maxLength: 253
                        kind:
                          type: string
                          minLength: 1
                          maxLength: 253
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                      required:
                      - apiGroup
                      - kind
                      - name
                    dnsServers:
                      type: array
                      items:
                        type: string
                  required:
                  - name
                  - poolRef
                  - address
                  - prefix
                description: A copy of the annotation, should that be lost.
              movedClaims:
                type: array
                items:
                  type: string
                description: Claims that left in a move, and are not made again.
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    severity:
                      type: string
                    lastTransitionTime:
                      type: string
                    observedGeneration:
                      type: integer
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
        required:
        - spec
    additionalPrinterColumns:
    - name: Address
      type: string
      jsonPath: .status.addresses[0].address
    - name: Secret
      type: string
      jsonPath: .spec.secretName
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addresssettemplates.ipam.moorage.dev
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
    clusterctl.cluster.x-k8s.io/move-hierarchy: ''
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.moorage.dev
  scope: Namespaced
  names:
    kind: AddressSetTemplate
    listKind: AddressSetTemplateList
    plural: addresssettemplates
    singular: addresssettemplate
    categories:
    - cluster-api
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Makes one AddressSet for each selected Machine, BareMetalHost or Cluster, or for a Cluster's placeholders.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
              template:
                type: object
                properties:
                  addresses:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          description: The key in metaData, and the end of the claim's name.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        poolRef:
                          type: object
                          properties:
                            apiGroup:
                              type: string
                              minLength: 1
                              maxLength: 253
                            kind:
                              type: string
                              minLength: 1
                              maxLength: 253
                            name:
                              type: string
                              minLength: 1
                              maxLength: 253
                          required:
                          - apiGroup
                          - kind
                          - name
                        requestedAddress:
                          type: string
                          description: This address or none.
                          maxLength: 49
                        interface:
                          type: string
                          description: With neither this nor macAddress, the entry is not in networkData.
                          pattern: ^[!-.0-9;-~]{1,15}$
                        macAddress:
                          type: string
                          description: The interface's.
                          pattern: ^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$
                        vlan:
                          type: integer
                          description: Puts the address on this VLAN of the interface.
                          minimum: 1
                          maximum: 4094
                        mtu:
                          type: integer
                          description: Of the VLAN if there is one, else of the interface.
                          minimum: 68
                          maximum: 65535
                        defaultRoute:
                          type: boolean
                          description: Route all else of this IP version through the pool's gateway.
                        routes:
                          type: array
                          items:
                            type: object
                            properties:
                              to:
                                type: string
                                description: The destination, as a CIDR.
                                maxLength: 49
                              via:
                                type: string
                                description: 'Default: the pool''s gateway.'
                                maxLength: 49
                              gatewayOf:
                                type: string
                                description: Route through this entry's gateway instead.
                                maxLength: 63
                              metric:
                                type: integer
                                description: Among routes to one place, the lowest wins.
                                minimum: 0
                              dnsServers:
                                type: array
                                items:
                                  type: string
                                  maxLength: 49
                                description: Resolvers that it reaches.
                                maxItems: 16
                            required:
                            - to
                          description: Further routes.
                          maxItems: 64
                        dnsServers:
                          type: array
                          items:
                            type: string
                            maxLength: 49
                          description: Added to the machine's resolvers.
                          maxItems: 16
                        dnsFromPool:
                          type: boolean
                          description: 'Add an IPPool''s DNS servers too. Default: true in a set that has links.'
                        prefixLength:
                          type: integer
                          description: Ask for an aligned block of this length, and not one address.
                          minimum: 1
                          maximum: 128
                        role:
                          type: string
                          enum:
                          - ControlPlaneEndpoint
                          description: 'In a template: give this address to each new OpenStackCluster, as its API server''s floating IP.'
                      required:
                      - name
                      - poolRef
                    description: One claim is made for each.
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                    maxItems: 256
                  wireHost:
                    type: boolean
                    description: 'Name the Secret in the BareMetalHost that owns the set. Default: true.'
                  links:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          pattern: ^[!-.0-9;-~]{1,15}$
                          description: The device's name, by which entries and other links name it.
                        macAddress:
                          type: string
                          description: 'Default, on a host: that of the NIC of this name.'
                          pattern: ^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$
                        hostInterface:
                          type: string
                          description: Take the MAC address from this NIC in the host's inspection data.
                          maxLength: 253
                        macAnnotation:
                          type: string
                          description: Take the MAC address from this annotation of the set's owner.
                          maxLength: 317
                        type:
                          type: string
                          enum:
                          - bridge
                          - dvs
                          - hw_veb
                          - hyperv
                          - ovs
                          - phy
                          - tap
                          - vhostuser
                          - vif
                        mtu:
                          type: integer
                          description: 'Default: the largest of the links on it.'
                          minimum: 68
                          maximum: 65535
                        dhcp4:
                          type: boolean
                        dhcp6:
                          type: boolean
                        slaac:
                          type: boolean
                        routes:
                          type: array
                          items:
                            type: object
                            properties:
                              to:
                                type: string
                                description: The destination, as a CIDR.
                                maxLength: 49
                              via:
                                type: string
                                description: 'Default: the pool''s gateway.'
                                maxLength: 49
                              gatewayOf:
                                type: string
                                description: Route through this entry's gateway instead.
                                maxLength: 63
                              metric:
                                type: integer
                                description: Among routes to one place, the lowest wins.
                                minimum: 0
                              dnsServers:
                                type: array
                                items:
                                  type: string
                                  maxLength: 49
                                description: Resolvers that it reaches.
                                maxItems: 16
                            required:
                            - to
                          description: Routes beside those that DHCP or SLAAC gives.
                          maxItems: 64
                        bond:
                          type: object
                          properties:
                            links:
                              type: array
                              items:
                                type: string
                                pattern: ^[!-.0-9;-~]{1,15}$
                              description: The links that it joins.
                              minItems: 1
                              maxItems: 64
                            mode:
                              type: string
                              enum:
                              - 802.3ad
                              - active-backup
                              - balance-alb
                              - balance-rr
                              - balance-tlb
                              - balance-xor
                              - broadcast
                            xmitHashPolicy:
                              type: string
                              enum:
                              - encap2+3
                              - encap3+4
                              - layer2
                              - layer2+3
                              - layer3+4
                            parameters:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              description: Further options of the kernel's bonding driver, such as miimon.
                          required:
                          - links
                          - mode
                        vlan:
                          type: object
                          properties:
                            link:
                              type: string
                              pattern: ^[!-.0-9;-~]{1,15}$
                              description: The link that it is on.
                            id:
                              type: integer
                              description: The tag.
                              minimum: 1
                              maximum: 4094
                          required:
                          - link
                          - id
                      required:
                      - name
                    description: NICs, bonds and VLANs, and which have DHCP or SLAAC.
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                    maxItems: 256
              target:
                type: object
                properties:
                  kind:
                    type: string
                    enum:
                    - BareMetalHost
                    - Cluster
                    - Machine
                  selector:
                    type: object
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                              enum:
                              - DoesNotExist
                              - Exists
                              - In
                              - NotIn
                            values:
                              type: array
                              items:
                                type: string
                          required:
                          - key
                          - operator
                    description: 'Default: all in the template''s namespace.'
                required:
                - kind
                description: Without it, the template serves placeholders only.
                x-kubernetes-validations:
                - rule: self.kind == oldSelf.kind
                  message: kind cannot be changed
            required:
            - template
          status:
            type: object
            properties:
              selected:
                type: integer
                description: How many objects the template selects.
              ready:
                type: integer
                description: How many of them have a set that is ready.
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    severity:
                      type: string
                    lastTransitionTime:
                      type: string
                    observedGeneration:
                      type: integer
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
        required:
        - spec
    additionalPrinterColumns:
    - name: Target
      type: string
      jsonPath: .spec.target.kind
    - name: Selected
      type: integer
      jsonPath: .status.selected
    - name: Sets ready
      type: integer
      jsonPath: .status.ready
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addresspoolgroups.ipam.moorage.dev
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
    clusterctl.cluster.x-k8s.io/move-hierarchy: ''
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.moorage.dev
  scope: Namespaced
  names:
    kind: AddressPoolGroup
    listKind: AddressPoolGroupList
    plural: addresspoolgroups
    singular: addresspoolgroup
    categories:
    - cluster-api
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: One name for several pools. Editing or deleting it changes no address.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
              pools:
                type: array
                items:
                  type: object
                  properties:
                    poolRef:
                      type: object
                      properties:
                        apiGroup:
                          type: string
                          minLength: 1
                          maxLength: 253
                        kind:
                          type: string
                          minLength: 1
                          maxLength: 253
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                      required:
                      - apiGroup
                      - kind
                      - name
                      description: A pool in the group's namespace, or a global one.
                    failureDomain:
                      type: string
                      description: Only for machines in this one.
                      minLength: 1
                      maxLength: 256
                    selector:
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                                enum:
                                - DoesNotExist
                                - Exists
                                - In
                                - NotIn
                              values:
                                type: array
                                items:
                                  type: string
                            required:
                            - key
                            - operator
                      description: Only where the labels of the claim, its Machine and its host match.
                  required:
                  - poolRef
                description: A claim is served from the first that matches it and has room.
                minItems: 1
                maxItems: 256
            required:
            - pools
          status:
            type: object
            properties:
              pools:
                type: array
                items:
                  type: object
                  properties:
                    kind:
                      type: string
                    name:
                      type: string
                    reason:
                      type: string
                      description: Serving, or why the pool is not.
                    used:
                      type: integer
                      description: How many claims it serves through this group.
                    free:
                      type: integer
                      description: As in its own status.
                  required:
                  - kind
                  - name
                  - reason
                  - used
              used:
                type: integer
                description: How many claims the members serve through this group.
              waiting:
                type: integer
                description: How many claims wait for a member.
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    severity:
                      type: string
                    lastTransitionTime:
                      type: string
                    observedGeneration:
                      type: integer
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
        required:
        - spec
    additionalPrinterColumns:
    - name: Used
      type: integer
      jsonPath: .status.used
    - name: Waiting
      type: integer
      jsonPath: .status.waiting
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
