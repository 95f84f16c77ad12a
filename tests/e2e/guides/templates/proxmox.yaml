apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: $CLUSTER_NAME}
spec:
  controlPlaneRef: {kind: KubeadmControlPlane, name: $CLUSTER_NAME-control-plane}
  infrastructureRef: {kind: ProxmoxCluster, name: $CLUSTER_NAME}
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
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxCluster
metadata: {name: $CLUSTER_NAME}
spec:
  controlPlaneEndpoint: {host: $CONTROL_PLANE_ENDPOINT_IP, port: 6443}
  ipv4Config: {addresses: $NODE_IP_RANGES, prefix: $IP_PREFIX, gateway: $GATEWAY}
  dnsServers: $DNS_SERVERS
