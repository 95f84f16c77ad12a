apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: $CLUSTER_NAME}
spec:
  controlPlaneRef: {kind: KubeadmControlPlane, name: $CLUSTER_NAME-control-plane}
  topology:
    variables:
      - {name: identityRef, value: {name: $CLOUD_CONFIG_SECRET, cloudName: $OPENSTACK_CLOUD}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: $CLUSTER_NAME-control-plane}
spec: {}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: $CLUSTER_NAME-md-0}
spec: {clusterName: $CLUSTER_NAME, replicas: $WORKER_MACHINE_COUNT}
