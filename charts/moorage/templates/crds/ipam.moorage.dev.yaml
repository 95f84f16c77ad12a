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
                description: Within a network, an address has one holder.
                type: string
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
                enum:
                - Bound
                - MovedAway
                - Orphaned
                - Pending
                - Released
                - Releasing
                - Resting
                - Stranded
                type: string
              until:
                format: date-time
                type: string
                description: When a held record goes, at the earliest.
              outside:
                type: object
                properties:
                  access:
                    type: object
                    properties:
                      secret:
                        description: The Secret with the credentials, in the pool's namespace.
                        type: string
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
                    description: The resource bears no token, and outlives the claim.
                    type: boolean
                  options:
                    description: What the claim last asked for, such as a port.
                    type: object
                    additionalProperties:
                      type: string
                  applied:
                    description: The options that are known to be in effect.
                    type: object
                    additionalProperties:
                      type: string
                  failure:
                    type: string
                    description: Why the release has not succeeded.
                  abandoned:
                    description: The claim was let go without a release.
                    type: boolean
                  released:
                    format: date-time
                    type: string
                  dnsName:
                    type: string
                    description: The name that the resource was asked to have.
                required:
                - access
                description: Set if the record is named after a token.
            required:
            - network
            - assignment
            - claim
            - pool
            - state
            x-kubernetes-map-type: atomic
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
    - jsonPath: .spec.assignment.address
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addresshistories.ipam.moorage.dev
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
    kind: AddressHistory
    listKind: AddressHistoryList
    plural: addresshistories
    singular: addresshistory
    categories:
    - moorage
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: 'Written by Moorage: who had which addresses, and when. moorage history reads it.'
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
              count:
                description: How many intervals it has.
                type: integer
              until:
                description: When the last of them ended.
                type: string
              intervals:
                description: Lines of JSON, compressed with gzip.
                type: string
            required:
            - count
            - until
            - intervals
        required:
        - spec
    additionalPrinterColumns:
    - name: Intervals
      type: integer
      jsonPath: .spec.count
    - name: Until
      type: string
      jsonPath: .spec.until
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sharedranges.ipam.moorage.dev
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
    kind: SharedRange
    listKind: SharedRangeList
    plural: sharedranges
    singular: sharedrange
    categories:
    - moorage
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Within this range, every pool of the network gives only from the shares that this cluster has.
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
              range:
                description: A CIDR or a range, or several with commas between them.
                minLength: 1
                type: string
              network:
                minLength: 1
                maxLength: 253
                description: It governs the pools of this network.
                type: string
              shares:
                description: The shares that were given by hand.
                type: array
                items:
                  type: string
              from:
                type: object
                properties:
                  apiGroup:
                    minLength: 1
                    maxLength: 253
                    type: string
                  kind:
                    minLength: 1
                    maxLength: 253
                    type: string
                  namespace:
                    minLength: 1
                    maxLength: 253
                    type: string
                  name:
                    minLength: 1
                    maxLength: 253
                    type: string
                required:
                - apiGroup
                - kind
                - namespace
                - name
                description: A pool on an outside system, from which it takes shares by itself.
              prefixLength:
                type: integer
                description: 'The size of each share that it takes. Default: 28 in IPv4, 120 in IPv6, or 16 of a prefix pool''s prefixes, but at most a quarter of the range.'
                minimum: 1
                maximum: 127
              spare:
                type: integer
                description: 'How many free addresses it keeps ready. Default: half a share.'
                minimum: 0
              taken:
                description: 'Written by Moorage: the shares that it took.'
                type: array
                items:
                  type: string
              reusable:
                description: 'Written by Moorage: addresses that came by a move, and were released here.'
                type: array
                items:
                  type: string
              wholePools:
                description: Whether a pool that overlaps the range is governed outside it too. With from, it is.
                type: boolean
            required:
            - range
          status:
            type: object
            properties:
              shares:
                type: integer
                description: How many shares this cluster gives from.
              total:
                type: integer
                description: How many addresses of the range this cluster may give.
              free:
                type: integer
                description: How many of those new claims can get.
              retiring:
                type: integer
                description: How many taken shares give no new address, and go back once they are empty.
              waiting:
                type: integer
                description: How many claims wait for a share. Without from, a sharded operator leaves this out.
              conditions:
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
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
        required:
        - spec
    additionalPrinterColumns:
    - name: Range
      type: string
      jsonPath: .spec.range
    - name: Network
      type: string
      jsonPath: .spec.network
    - name: From
      type: string
      jsonPath: .spec.from.name
    - name: Shares
      type: integer
      jsonPath: .status.shares
    - name: Free
      type: integer
      jsonPath: .status.free
    - name: Waiting
      type: integer
      jsonPath: .status.waiting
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
  name: rangehandovers.ipam.moorage.dev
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
    kind: RangeHandover
    listKind: RangeHandoverList
    plural: rangehandovers
    singular: rangehandover
    categories:
    - moorage
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: 'Written by Moorage: this cluster is the range''s home until the carrier is moved to another.'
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
              range:
                type: string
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
                description: One of the range's pools.
              carrier:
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
                  uid:
                    type: string
                required:
                - apiGroup
                - kind
                - namespace
                - name
                - uid
                description: The Cluster or pool that takes the range along if it is moved.
              installation:
                description: The UID of kube-system in the cluster that made the offer.
                type: string
              endpoint:
                description: 'In place of a range: the carrier''s endpoint, which is held if the carrier is moved.'
                type: string
            required:
            - network
            - range
            - pool
            - carrier
            - installation
        required:
        - spec
    additionalPrinterColumns:
    - name: Range
      type: string
      jsonPath: .spec.range
    - name: Network
      type: string
      jsonPath: .spec.network
    - name: Kind
      type: string
      jsonPath: .spec.carrier.kind
    - name: Namespace
      type: string
      jsonPath: .spec.carrier.namespace
    - name: Carrier
      type: string
      jsonPath: .spec.carrier.name
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addressreservations.ipam.moorage.dev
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
  scope: Cluster
  names:
    kind: AddressReservation
    listKind: AddressReservationList
    plural: addressreservations
    singular: addressreservation
    categories:
    - moorage
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Names hosts and ranges that no pool of a network may give. It takes no address from a claim that has one.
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
              entries:
                maxItems: 5000
                type: array
                items:
                  type: object
                  properties:
                    addresses:
                      description: It is an address, a range such as 10.0.0.10-10.0.0.19, or a CIDR.
                      maxLength: 100
                      x-kubernetes-validations:
                      - rule: 'self.contains(''-'') ? isIP(self.replace('' '', '''').substring(0, self.replace('' '', '''').indexOf(''-''))) && isIP(self.replace('' '', '''').substring(self.replace('' '', '''').indexOf(''-'') + 1)) : isIP(self.replace('' '', '''')) || isCIDR(self.replace('' '', ''''))'
                        message: must be an address, a range such as 10.0.0.10-10.0.0.19, or a CIDR
                      type: string
                    name:
                      description: The host, or what the range is for.
                      maxLength: 253
                      type: string
                    description:
                      description: Any text, such as who owns the host.
                      maxLength: 1000
                      type: string
                  required:
                  - addresses
              network:
                description: The network whose pools pass over the entries.
                minLength: 1
                type: string
                default: default
            required:
            - entries
        required:
        - spec
    additionalPrinterColumns:
    - name: Network
      type: string
      jsonPath: .spec.network
    - name: First
      type: string
      jsonPath: .spec.entries[0].addresses
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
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
                    description: A Secret in the pool's namespace, with url, token and perhaps cacert.
                    type: string
                required:
                - name
              prefix:
                description: A prefix that NetBox has, such as 10.30.0.0/24.
                type: string
              range:
                description: Or an IP range that NetBox has, such as 10.30.0.10-10.30.0.99.
                type: string
              excludedAddresses:
                description: Addresses, ranges and CIDRs to pass over.
                type: array
                items:
                  type: string
                maxItems: 256
              gateway:
                description: Copied to each address, and never handed out.
                type: string
              subnetPrefixLength:
                description: 'The mask that machines get. Default: NetBox''s.'
                type: integer
                minimum: 1
                maximum: 128
              vrf:
                description: 'The VRF''s name, route distinguisher or id, tried in that order. Default: the global table.'
                type: string
              tenant:
                description: 'Set on each address: a slug, or an id.'
                type: string
              tags:
                description: 'Set on each address: slugs, or ids.'
                type: array
                items:
                  type: string
              customFields:
                description: Set on each address, as NetBox's API takes them. Give each that NetBox requires.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              dnsZone:
                description: Each new address is named in this zone after its Machine, or failing that its claim.
                type: string
              tokenField:
                description: A unique text custom field for Moorage's token, with the filter logic Exact.
                type: string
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
                    description: What claims of this pool have.
                  held:
                    type: integer
                    description: 'Kept back with no claim: resting, moved or lost.'
                  draining:
                    type: integer
                    description: Still in use in the entries being drained.
              conditions:
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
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
                    description: A Secret in the pool's namespace, with clouds.yaml and perhaps cacert.
                    type: string
                  cloudName:
                    description: The entry under clouds.
                    type: string
                  region:
                    description: Overrides the entry's region.
                    type: string
                  type:
                    enum:
                    - Secret
                    type: string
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
                description: Existing floating IPs, used first and in order, and never deleted. One on a port is skipped.
                type: array
                items:
                  type: string
              maxIPs:
                type: integer
                description: None is created while this many are claimed. Pre-allocated ones and spares are still given.
                minimum: 0
              reclaimPolicy:
                description: Retain keeps a released floating IP for later claims.
                enum:
                - Delete
                - Retain
                type: string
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
                    description: What claims of this pool have.
                  held:
                    type: integer
                    description: 'Kept back with no claim: resting, moved or lost.'
                  draining:
                    type: integer
                    description: Still in use in the entries being drained.
              conditions:
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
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
  name: remotepools.ipam.moorage.dev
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
    kind: RemotePool
    listKind: RemotePoolList
    plural: remotepools
    singular: remotepool
    categories:
    - cluster-api
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool of the addresses of a pool in another cluster.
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
                    description: A Secret in the pool's namespace, with the key kubeconfig or value.
                    type: string
                required:
                - name
              namespace:
                description: Where its claims are made, in the other cluster.
                type: string
              poolRef:
                type: object
                properties:
                  apiGroup:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                required:
                - apiGroup
                - kind
                - name
                description: The pool or group that those claims name. A prefix pool gives only blocks.
            required:
            - credentialsRef
            - namespace
            - poolRef
          status:
            type: object
            properties:
              ipAddresses:
                type: object
                properties:
                  used:
                    type: integer
                    description: What claims of this pool have.
                  held:
                    type: integer
                    description: 'Kept back with no claim: resting, moved or lost.'
                  draining:
                    type: integer
                    description: Still in use in the entries being drained.
              conditions:
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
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
                description: One claim is made for each.
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
                maxItems: 256
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: The key in metaData, and the end of the claim's name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    poolRef:
                      type: object
                      properties:
                        apiGroup:
                          minLength: 1
                          maxLength: 253
                          type: string
                        kind:
                          minLength: 1
                          maxLength: 253
                          type: string
                        name:
                          minLength: 1
                          maxLength: 253
                          type: string
                      required:
                      - apiGroup
                      - kind
                      - name
                    requestedAddress:
                      type: string
                      description: This address or none. The pool's provider must honour requests.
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
                      description: Route all else through the pool's gateway. One entry of each IP version can have it.
                      type: boolean
                    routes:
                      description: Further routes.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          to:
                            description: The destination, as a CIDR.
                            maxLength: 49
                            type: string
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
                            description: Resolvers that it reaches.
                            maxItems: 16
                            type: array
                            items:
                              maxLength: 49
                              type: string
                        required:
                        - to
                    dnsServers:
                      description: Added to the machine's resolvers.
                      maxItems: 16
                      type: array
                      items:
                        maxLength: 49
                        type: string
                    dnsFromPool:
                      type: boolean
                      description: 'Add an IPPool''s DNS servers too. Default: true in a set that has links.'
                    prefixLength:
                      type: integer
                      description: Ask for an aligned block of this length. It cannot have a link, and metaData has it as a CIDR.
                      minimum: 1
                      maximum: 128
                    dnsName:
                      type: string
                      description: 'The address''s name in its pool''s DNS zone. Only one set can have it. Default: the Machine''s.'
                      maxLength: 254
                    role:
                      enum:
                      - ControlPlaneEndpoint
                      type: string
                      description: 'In a template: give this address to each new OpenStackCluster, as its API server''s floating IP.'
                  required:
                  - name
                  - poolRef
              wireHost:
                description: 'Name the Secret in the BareMetalHost that owns the set. Default: true.'
                type: boolean
              links:
                description: NICs, bonds and VLANs, and which have DHCP or SLAAC.
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
                maxItems: 256
                type: array
                items:
                  type: object
                  properties:
                    name:
                      pattern: ^[!-.0-9;-~]{1,15}$
                      description: The device's name. cloud-init renames the NIC that has its MAC address.
                      type: string
                    macAddress:
                      type: string
                      description: 'Default: that of the host''s NIC of this name, or of a bond''s or VLAN''s first link.'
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
                      type: string
                      description: 'What network_data.json calls a NIC. Default: phy.'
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
                      description: Beside a static IPv6 address it needs dhcp6, or cloud-init turns it off.
                      type: boolean
                    routes:
                      description: Routes beside those that DHCP or SLAAC gives.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          to:
                            description: The destination, as a CIDR.
                            maxLength: 49
                            type: string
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
                            description: Resolvers that it reaches.
                            maxItems: 16
                            type: array
                            items:
                              maxLength: 49
                              type: string
                        required:
                        - to
                    bond:
                      type: object
                      properties:
                        links:
                          description: The links that it joins.
                          minItems: 1
                          maxItems: 64
                          type: array
                          items:
                            pattern: ^[!-.0-9;-~]{1,15}$
                            type: string
                        mode:
                          enum:
                          - 802.3ad
                          - active-backup
                          - balance-alb
                          - balance-rr
                          - balance-tlb
                          - balance-xor
                          - broadcast
                          type: string
                        xmitHashPolicy:
                          enum:
                          - encap2+3
                          - encap3+4
                          - layer2
                          - layer2+3
                          - layer3+4
                          type: string
                        parameters:
                          description: Further options of the kernel's bonding driver. SUSE needs miimon.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - links
                      - mode
                    vlan:
                      type: object
                      properties:
                        link:
                          pattern: ^[!-.0-9;-~]{1,15}$
                          description: The link that it is on.
                          type: string
                        id:
                          description: The tag.
                          minimum: 1
                          maximum: 4094
                          type: integer
                      required:
                      - link
                      - id
                      description: For a static address, the entry's own vlan is enough.
                  required:
                  - name
              clusterName:
                type: string
                description: 'The Cluster that pauses the set. Default: its owner''s.'
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              claimPrefix:
                type: string
                description: 'Claims are named <claimPrefix>-<entry name>. Default: the set''s name. It cannot be changed.'
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              secretName:
                type: string
                description: The Secret to render, with keys metaData and networkData. Once set, it cannot be changed.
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
                description: What is rendered, once every entry has an address.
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
              rendered:
                description: A copy of the annotation, should that be lost.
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
                          minLength: 1
                          maxLength: 253
                          type: string
                        kind:
                          minLength: 1
                          maxLength: 253
                          type: string
                        name:
                          minLength: 1
                          maxLength: 253
                          type: string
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
                          minLength: 1
                          maxLength: 253
                          type: string
                        kind:
                          minLength: 1
                          maxLength: 253
                          type: string
                        name:
                          minLength: 1
                          maxLength: 253
                          type: string
                      required:
                      - apiGroup
                      - kind
                      - name
                    dnsServers:
                      type: array
                      items:
                        type: string
                    replaces:
                      type: string
                  required:
                  - name
                  - poolRef
                  - address
                  - prefix
              movedClaims:
                description: Claims that left in a move, and are not made again.
                type: array
                items:
                  type: string
              conditions:
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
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
                    description: One claim is made for each.
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                    maxItems: 256
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          description: The key in metaData, and the end of the claim's name.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        poolRef:
                          type: object
                          properties:
                            apiGroup:
                              minLength: 1
                              maxLength: 253
                              type: string
                            kind:
                              minLength: 1
                              maxLength: 253
                              type: string
                            name:
                              minLength: 1
                              maxLength: 253
                              type: string
                          required:
                          - apiGroup
                          - kind
                          - name
                        requestedAddress:
                          type: string
                          description: This address or none. The pool's provider must honour requests.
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
                          description: Route all else through the pool's gateway. One entry of each IP version can have it.
                          type: boolean
                        routes:
                          description: Further routes.
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            properties:
                              to:
                                description: The destination, as a CIDR.
                                maxLength: 49
                                type: string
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
                                description: Resolvers that it reaches.
                                maxItems: 16
                                type: array
                                items:
                                  maxLength: 49
                                  type: string
                            required:
                            - to
                        dnsServers:
                          description: Added to the machine's resolvers.
                          maxItems: 16
                          type: array
                          items:
                            maxLength: 49
                            type: string
                        dnsFromPool:
                          type: boolean
                          description: 'Add an IPPool''s DNS servers too. Default: true in a set that has links.'
                        prefixLength:
                          type: integer
                          description: Ask for an aligned block of this length. It cannot have a link, and metaData has it as a CIDR.
                          minimum: 1
                          maximum: 128
                        dnsName:
                          type: string
                          description: 'The address''s name in its pool''s DNS zone. Only one set can have it. Default: the Machine''s.'
                          maxLength: 254
                        role:
                          enum:
                          - ControlPlaneEndpoint
                          type: string
                          description: 'In a template: give this address to each new OpenStackCluster, as its API server''s floating IP.'
                      required:
                      - name
                      - poolRef
                  wireHost:
                    description: 'Name the Secret in the BareMetalHost that owns the set. Default: true.'
                    type: boolean
                  links:
                    description: NICs, bonds and VLANs, and which have DHCP or SLAAC.
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                    maxItems: 256
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          pattern: ^[!-.0-9;-~]{1,15}$
                          description: The device's name. cloud-init renames the NIC that has its MAC address.
                          type: string
                        macAddress:
                          type: string
                          description: 'Default: that of the host''s NIC of this name, or of a bond''s or VLAN''s first link.'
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
                          type: string
                          description: 'What network_data.json calls a NIC. Default: phy.'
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
                          description: Beside a static IPv6 address it needs dhcp6, or cloud-init turns it off.
                          type: boolean
                        routes:
                          description: Routes beside those that DHCP or SLAAC gives.
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            properties:
                              to:
                                description: The destination, as a CIDR.
                                maxLength: 49
                                type: string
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
                                description: Resolvers that it reaches.
                                maxItems: 16
                                type: array
                                items:
                                  maxLength: 49
                                  type: string
                            required:
                            - to
                        bond:
                          type: object
                          properties:
                            links:
                              description: The links that it joins.
                              minItems: 1
                              maxItems: 64
                              type: array
                              items:
                                pattern: ^[!-.0-9;-~]{1,15}$
                                type: string
                            mode:
                              enum:
                              - 802.3ad
                              - active-backup
                              - balance-alb
                              - balance-rr
                              - balance-tlb
                              - balance-xor
                              - broadcast
                              type: string
                            xmitHashPolicy:
                              enum:
                              - encap2+3
                              - encap3+4
                              - layer2
                              - layer2+3
                              - layer3+4
                              type: string
                            parameters:
                              description: Further options of the kernel's bonding driver. SUSE needs miimon.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - links
                          - mode
                        vlan:
                          type: object
                          properties:
                            link:
                              pattern: ^[!-.0-9;-~]{1,15}$
                              description: The link that it is on.
                              type: string
                            id:
                              description: The tag.
                              minimum: 1
                              maximum: 4094
                              type: integer
                          required:
                          - link
                          - id
                          description: For a static address, the entry's own vlan is enough.
                      required:
                      - name
              target:
                type: object
                properties:
                  kind:
                    description: It cannot be changed.
                    enum:
                    - BareMetalHost
                    - Cluster
                    - Machine
                    type: string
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
                              enum:
                              - DoesNotExist
                              - Exists
                              - In
                              - NotIn
                              type: string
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
                description: How many of them have a set that is ready and, for a host, wired.
              conditions:
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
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
                description: A claim is served from the first that matches it and has room.
                minItems: 1
                maxItems: 256
                type: array
                items:
                  type: object
                  properties:
                    poolRef:
                      type: object
                      properties:
                        apiGroup:
                          minLength: 1
                          maxLength: 253
                          type: string
                        kind:
                          minLength: 1
                          maxLength: 253
                          type: string
                        name:
                          minLength: 1
                          maxLength: 253
                          type: string
                      required:
                      - apiGroup
                      - kind
                      - name
                      description: A pool in the group's namespace, or a global one. It cannot be a group.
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
                                enum:
                                - DoesNotExist
                                - Exists
                                - In
                                - NotIn
                                type: string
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
                      description: Serving, or why the pool is not.
                      type: string
                    used:
                      description: How many claims it serves through this group.
                      type: integer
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
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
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
