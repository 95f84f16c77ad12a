written-at-v1alpha1:
- apiVersion: ipam.cluster.x-k8s.io/v1alpha1
  kind: InClusterIPPool
  metadata:
    name: written-at-v1alpha1
    namespace: site-a
    uid: a642600b-7e44-49fe-9833-312b82a4f3a4
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"a642600b-7e44-49fe-9833-312b82a4f3a4"}'
  spec:
    gateway: 10.9.0.1
    subnet: 10.9.0.0/29
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: written-at-v1alpha1
    namespace: site-a
    uid: a642600b-7e44-49fe-9833-312b82a4f3a4
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      cluster.x-k8s.io/conversion-data: '{"spec":{"gateway":"10.9.0.1","subnet":"10.9.0.0/29"}}'
      ipam.moorage.dev/stamp: '{"network":"default","uid":"a642600b-7e44-49fe-9833-312b82a4f3a4"}'
  spec:
    addresses:
    - 10.9.0.1-10.9.0.6
    gateway: 10.9.0.1
    prefix: 29
written-at-v1alpha2:
- apiVersion: ipam.cluster.x-k8s.io/v1alpha1
  kind: InClusterIPPool
  metadata:
    name: written-at-v1alpha2
    namespace: site-a
    uid: 37092c78-1074-4cb6-9a33-ffaed123a582
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"37092c78-1074-4cb6-9a33-ffaed123a582"}'
      ipam.moorage.dev/v1alpha2-fields: '{"addressReuseGracePeriodSeconds":60,"allocateReservedIPAddresses":true,"excludedAddresses":["10.8.0.11"]}'
  spec:
    addresses:
    - 10.8.0.10-10.8.0.19
    prefix: 24
- apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata:
    name: written-at-v1alpha2
    namespace: site-a
    uid: 37092c78-1074-4cb6-9a33-ffaed123a582
    generation: 1
    finalizers:
    - ipam.cluster.x-k8s.io/ProtectPool
    annotations:
      ipam.moorage.dev/stamp: '{"network":"default","uid":"37092c78-1074-4cb6-9a33-ffaed123a582"}'
  spec:
    addressReuseGracePeriodSeconds: 60
    addresses:
    - 10.8.0.10-10.8.0.19
    allocateReservedIPAddresses: true
    excludedAddresses:
    - 10.8.0.11
    prefix: 24
