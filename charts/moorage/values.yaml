# Written by `moorage manifests --chart`.
---
serve: []
beside: []
secretNamespaces: []
monitoring: false
extraArgs: []
monitoringLabels:
  release: kube-prometheus-stack
image: localhost/moorage:0.3.0
replicas: 2
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi
tolerations:
- key: node-role.kubernetes.io/control-plane
  effect: NoSchedule
nodeSelector: {}
imagePullSecrets: []
env: []
affinity: {}
priorityClassName: ''
podAnnotations:
  cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: state
