apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: $CLUSTER_NAME}
spec:
  controlPlaneRef: {kind: KubeadmControlPlane, name: $CLUSTER_NAME-control-plane}
  infrastructureRef: {kind: VSphereCluster, name: $CLUSTER_NAME}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: $CLUSTER_NAME-control-plane}
spec:
  files:
    - content: |
        vip: $CONTROL_PLANE_ENDPOINT_IP
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: $CLUSTER_NAME-md-0}
spec: {clusterName: $CLUSTER_NAME, replicas: $WORKER_MACHINE_COUNT}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereCluster
metadata: {name: $CLUSTER_NAME}
spec:
  controlPlaneEndpoint: {host: $CONTROL_PLANE_ENDPOINT_IP, port: 6443}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata: {name: $CLUSTER_NAME-control-plane}
spec:
  template:
    spec:
      network:
        devices:
          - nameservers: [$NAMESERVER]
            addressesFromPools:
              - {apiGroup: $NODE_IPAM_POOL_API_GROUP, kind: $NODE_IPAM_POOL_KIND, name: $NODE_IPAM_POOL_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata: {name: $CLUSTER_NAME-md-0}
spec:
  template:
    spec:
      network:
        devices:
          - nameservers: [$NAMESERVER]
            addressesFromPools:
              - {apiGroup: $NODE_IPAM_POOL_API_GROUP, kind: $NODE_IPAM_POOL_KIND, name: $NODE_IPAM_POOL_NAME}
