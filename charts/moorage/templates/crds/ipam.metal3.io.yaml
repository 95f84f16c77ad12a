{{ if and (or (empty .Values.serve) (has "metal3" .Values.serve)) (not (has "metal3" .Values.beside)) -}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ippools.ipam.metal3.io
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
    clusterctl.cluster.x-k8s.io/move-hierarchy: ''
  annotations:
    ipam.moorage.dev/served-by: moorage
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.metal3.io
  scope: Namespaced
  names:
    kind: IPPool
    listKind: IPPoolList
    plural: ippools
    singular: ippool
    categories:
    - cluster-api
    shortNames:
    - ipp
    - m3ipp
    - m3ippool
    - m3ippools
    - metal3ipp
    - metal3ippool
    - metal3ippools
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool that serves IPClaims and IPAddressClaims.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          status:
            type: object
            properties:
              ipAddresses:
                type: object
                properties:
                  total:
                    type: integer
                    description: What the pool can hand out, capped at 2^63-1.
                  used:
                    type: integer
                    description: What claims of this pool have.
                  free:
                    type: integer
                    description: 'What an ordinary new claim can get: nothing that is draining, in use or kept back.'
                  outOfRange:
                    type: integer
                    description: In use, but no longer part of the pool.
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
              indexes:
                description: Each claim's address, unless there are too many.
                type: object
                additionalProperties:
                  type: string
              lastUpdated:
                type: string
                format: date-time
          spec:
            type: object
            properties:
              namePrefix:
                description: IPAddresses are named <namePrefix>-<address>.
                type: string
              clusterName:
                type: string
                description: The Cluster that owns and pauses the pool.
              pools:
                description: Ranges, used in order. An entry's settings override the pool's.
                type: array
                items:
                  type: object
                  properties:
                    start:
                      type: string
                    end:
                      type: string
                      description: 'It needs a start. Default: the end of the subnet.'
                    subnet:
                      type: string
                      description: With no start, the entry begins after the address that is written here.
                    prefix:
                      description: The prefix length that addresses carry.
                      maximum: 128
                      type: integer
                    gateway:
                      type: string
                    dnsServers:
                      type: array
                      items:
                        type: string
              preAllocations:
                description: Addresses kept for claims, by name.
                type: object
                additionalProperties:
                  type: string
              allocationStrategy:
                enum:
                - sequential
                - random
                type: string
                default: sequential
              prefix:
                description: The prefix length that addresses carry.
                maximum: 128
                type: integer
              gateway:
                type: string
              dnsServers:
                type: array
                items:
                  type: string
            required:
            - namePrefix
        required:
        - spec
    additionalPrinterColumns:
    - name: Cluster
      type: string
      jsonPath: .spec.clusterName
    - name: Total
      type: integer
      jsonPath: .status.ipAddresses.total
    - name: Free
      type: integer
      jsonPath: .status.ipAddresses.free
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
{{ end -}}
{{ if and (or (empty .Values.serve) (has "metal3" .Values.serve)) (not (has "metal3" .Values.beside)) -}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ipclaims.ipam.metal3.io
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
  annotations:
    ipam.moorage.dev/served-by: moorage
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.metal3.io
  scope: Namespaced
  names:
    kind: IPClaim
    listKind: IPClaimList
    plural: ipclaims
    singular: ipclaim
    categories:
    - cluster-api
    shortNames:
    - ipc
    - m3ipc
    - m3ipclaim
    - m3ipclaims
    - metal3ipc
    - metal3ipclaim
    - metal3ipclaims
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Asks an IPPool in the same namespace for an address.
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
              pool:
                type: object
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  namespace:
                    type: string
                  name:
                    type: string
                  uid:
                    type: string
                  resourceVersion:
                    type: string
                  fieldPath:
                    type: string
            required:
            - pool
            x-kubernetes-validations:
            - rule: self == oldSelf
              message: spec cannot be changed
          status:
            type: object
            properties:
              address:
                type: object
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  namespace:
                    type: string
                  name:
                    type: string
                  uid:
                    type: string
                  resourceVersion:
                    type: string
                  fieldPath:
                    type: string
              errorMessage:
                type: string
        required:
        - spec
    additionalPrinterColumns:
    - name: Pool
      type: string
      jsonPath: .spec.pool.name
    - name: Address
      type: string
      jsonPath: .status.address.name
    - name: Error
      type: string
      jsonPath: .status.errorMessage
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "metal3" .Values.serve)) (not (has "metal3" .Values.beside)) -}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ipaddresses.ipam.metal3.io
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
  annotations:
    ipam.moorage.dev/served-by: moorage
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: ipam.metal3.io
  scope: Namespaced
  names:
    kind: IPAddress
    listKind: IPAddressList
    plural: ipaddresses
    singular: ipaddress
    categories:
    - metal3
    shortNames:
    - ipa
    - m3ipa
    - m3ipaddress
    - m3ipaddresses
    - metal3ipa
    - metal3ipaddress
    - metal3ipaddresses
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: The address given to an IPClaim.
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
              address:
                type: string
              pool:
                type: object
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  namespace:
                    type: string
                  name:
                    type: string
                  uid:
                    type: string
                  resourceVersion:
                    type: string
                  fieldPath:
                    type: string
              claim:
                type: object
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  namespace:
                    type: string
                  name:
                    type: string
                  uid:
                    type: string
                  resourceVersion:
                    type: string
                  fieldPath:
                    type: string
              prefix:
                description: The prefix length that addresses carry.
                maximum: 128
                type: integer
              gateway:
                type: string
              dnsServers:
                type: array
                items:
                  type: string
            required:
            - address
            - pool
            - claim
            x-kubernetes-validations:
            - rule: self.address == oldSelf.address
              message: spec.address cannot be changed
        required:
        - spec
    additionalPrinterColumns:
    - name: Address
      type: string
      jsonPath: .spec.address
    - name: Claim
      type: string
      jsonPath: .spec.claim.name
    - name: Pool
      type: string
      jsonPath: .spec.pool.name
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
{{ end -}}
