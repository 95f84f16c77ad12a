# Health checks for Flux 2.5 or newer. Copy `wait` and `healthCheckExprs` into the Kustomization that applies your pools.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: pools
  namespace: flux-system
spec:
  interval: 10m
  path: ./pools
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  wait: true
  healthCheckExprs:
    - apiVersion: ipam.cluster.x-k8s.io/v1alpha2
      kind: InClusterIPPool
      current: &ready >-
        has(status.conditions) && status.conditions.exists(c,
          c.type == 'Ready' && c.observedGeneration == metadata.generation && c.status == 'True')
      failed: &needs-a-person >-
        has(status.conditions) && status.conditions.exists(c,
          c.type == 'Ready' && c.observedGeneration == metadata.generation && c.reason in [
            'AddressConflict', 'AddressLost', 'AllocationFailed', 'InterfaceNotFound', 'InvalidSpec', 'Misconfigured',
            'NamespaceNotAllowed', 'NetworkChangeRefused', 'NoMatchingMember', 'RequestRefused'])
    - {apiVersion: ipam.cluster.x-k8s.io/v1alpha2, kind: GlobalInClusterIPPool, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.cluster.x-k8s.io/v1alpha2, kind: InClusterPrefixPool, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.cluster.x-k8s.io/v1alpha2, kind: GlobalInClusterPrefixPool, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.cluster.x-k8s.io/v1beta2, kind: IPAddressClaim, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.metal3.io/v1alpha1, kind: IPPool, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.moorage.dev/v1alpha1, kind: NeutronFloatingIPPool, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.moorage.dev/v1alpha1, kind: NetBoxPool, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.moorage.dev/v1alpha1, kind: RemotePool, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.moorage.dev/v1alpha1, kind: AddressPoolGroup, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.moorage.dev/v1alpha1, kind: AddressSet, current: *ready, failed: *needs-a-person}
    - {apiVersion: ipam.moorage.dev/v1alpha1, kind: AddressSetTemplate, current: *ready, failed: *needs-a-person}
