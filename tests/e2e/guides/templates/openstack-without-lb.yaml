apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: $CLUSTER_NAME}
spec:
  controlPlaneRef: {kind: KubeadmControlPlane, name: $CLUSTER_NAME-control-plane}
  infrastructureRef: {kind: OpenStackCluster, name: $CLUSTER_NAME}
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
---
apiVersion: v1
kind: Secret
metadata: {name: $CLUSTER_NAME-cloud-config}
data: {clouds.yaml: $OPENSTACK_CLOUD_YAML_B64}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackCluster
metadata: {name: $CLUSTER_NAME}
spec:
  identityRef: {name: $CLUSTER_NAME-cloud-config, cloudName: $OPENSTACK_CLOUD}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata: {name: $CLUSTER_NAME-control-plane}
spec:
  template: {spec: {flavor: $OPENSTACK_NODE_MACHINE_FLAVOR}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata: {name: $CLUSTER_NAME-md-0}
spec:
  template: {spec: {flavor: $OPENSTACK_NODE_MACHINE_FLAVOR}}
