{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve)) (not (has "in-cluster" .Values.beside)) -}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inclusterippools.ipam.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
    clusterctl.cluster.x-k8s.io/move-hierarchy: ''
  annotations:
    ipam.moorage.dev/served-by: moorage
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
spec:
  group: ipam.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: InClusterIPPool
    listKind: InClusterIPPoolList
    plural: inclusterippools
    singular: inclusterippool
    categories:
    - cluster-api
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool of single addresses.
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
                description: Addresses, ranges (a-b) and CIDRs to hand out, without leading zeros in IPv4.
                type: array
                items:
                  type: string
              prefix:
                type: integer
                description: The subnet's prefix length. If it is missing, it means 0.
                minimum: 0
                maximum: 128
              gateway:
                description: Copied to each address.
                type: string
              excludedAddresses:
                description: Addresses, ranges and CIDRs never to hand out.
                type: array
                items:
                  type: string
              allocateReservedIPAddresses:
                description: Also hand out the subnet's network and broadcast addresses. A /31, /32, /127 or /128 has none.
                type: boolean
              addressReuseGracePeriodSeconds:
                type: integer
                description: How long a released address rests before it is handed out again. At most ten years count.
                minimum: 0
                format: int32
            required:
            - addresses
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
        required:
        - spec
    additionalPrinterColumns:
    - name: Addresses
      type: string
      jsonPath: .spec.addresses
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
  - name: v1alpha1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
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
                  type: string
              subnet:
                type: string
              start:
                type: string
              end:
                type: string
              prefix:
                minimum: 0
                maximum: 128
                type: integer
              gateway:
                type: string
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
        required:
        - spec
    additionalPrinterColumns:
    - name: Addresses
      type: string
      jsonPath: .spec.addresses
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
    deprecated: true
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions:
      - v1
      clientConfig:
        service:
          namespace: {{ quote $.Release.Namespace }}
          name: moorage-webhook
          port: 443
          path: /convert
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve)) (not (has "in-cluster" .Values.beside)) -}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: globalinclusterippools.ipam.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    clusterctl.cluster.x-k8s.io: ''
    clusterctl.cluster.x-k8s.io/move-hierarchy: ''
  annotations:
    ipam.moorage.dev/served-by: moorage
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/moorage-webhook
spec:
  group: ipam.cluster.x-k8s.io
  scope: Cluster
  names:
    kind: GlobalInClusterIPPool
    listKind: GlobalInClusterIPPoolList
    plural: globalinclusterippools
    singular: globalinclusterippool
    categories:
    - cluster-api
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool of single addresses.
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
                description: Addresses, ranges (a-b) and CIDRs to hand out, without leading zeros in IPv4.
                type: array
                items:
                  type: string
              prefix:
                type: integer
                description: The subnet's prefix length. If it is missing, it means 0.
                minimum: 0
                maximum: 128
              gateway:
                description: Copied to each address.
                type: string
              excludedAddresses:
                description: Addresses, ranges and CIDRs never to hand out.
                type: array
                items:
                  type: string
              allocateReservedIPAddresses:
                description: Also hand out the subnet's network and broadcast addresses. A /31, /32, /127 or /128 has none.
                type: boolean
              addressReuseGracePeriodSeconds:
                type: integer
                description: How long a released address rests before it is handed out again. At most ten years count.
                minimum: 0
                format: int32
            required:
            - addresses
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
        required:
        - spec
    additionalPrinterColumns:
    - name: Addresses
      type: string
      jsonPath: .spec.addresses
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
  - name: v1alpha1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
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
                  type: string
              subnet:
                type: string
              start:
                type: string
              end:
                type: string
              prefix:
                minimum: 0
                maximum: 128
                type: integer
              gateway:
                type: string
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
        required:
        - spec
    additionalPrinterColumns:
    - name: Addresses
      type: string
      jsonPath: .spec.addresses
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
    deprecated: true
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions:
      - v1
      clientConfig:
        service:
          namespace: {{ quote $.Release.Namespace }}
          name: moorage-webhook
          port: 443
          path: /convert
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve)) (not (has "in-cluster" .Values.beside)) -}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inclusterprefixpools.ipam.cluster.x-k8s.io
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
  group: ipam.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: InClusterPrefixPool
    listKind: InClusterPrefixPoolList
    plural: inclusterprefixpools
    singular: inclusterprefixpool
    categories:
    - cluster-api
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool of IPv6 prefixes.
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
              prefixes:
                description: IPv6 CIDRs to cut blocks from, without host bits.
                type: array
                items:
                  type: string
              allocationPrefixLength:
                description: The prefix length of each block.
                minimum: 1
                maximum: 128
                type: integer
                default: 64
              gateway:
                description: Copied to each address.
                type: string
              excludedPrefixes:
                description: Addresses, ranges and CIDRs that no block may touch.
                type: array
                items:
                  type: string
            required:
            - prefixes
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
        required:
        - spec
    additionalPrinterColumns:
    - name: Prefixes
      type: string
      jsonPath: .spec.prefixes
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
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve)) (not (has "in-cluster" .Values.beside)) -}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: globalinclusterprefixpools.ipam.cluster.x-k8s.io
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
  group: ipam.cluster.x-k8s.io
  scope: Cluster
  names:
    kind: GlobalInClusterPrefixPool
    listKind: GlobalInClusterPrefixPoolList
    plural: globalinclusterprefixpools
    singular: globalinclusterprefixpool
    categories:
    - cluster-api
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool of IPv6 prefixes.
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
              prefixes:
                description: IPv6 CIDRs to cut blocks from, without host bits.
                type: array
                items:
                  type: string
              allocationPrefixLength:
                description: The prefix length of each block.
                minimum: 1
                maximum: 128
                type: integer
                default: 64
              gateway:
                description: Copied to each address.
                type: string
              excludedPrefixes:
                description: Addresses, ranges and CIDRs that no block may touch.
                type: array
                items:
                  type: string
            required:
            - prefixes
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
        required:
        - spec
    additionalPrinterColumns:
    - name: Prefixes
      type: string
      jsonPath: .spec.prefixes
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
