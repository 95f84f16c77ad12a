# Written by `moorage manifests --chart`.
---
serve: []
beside: []
monitoring: false
extraArgs: []
image: localhost/moorage:0.1.0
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
