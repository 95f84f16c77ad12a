# Written by `moorage manifests --chart`.
---
apiVersion: v2
name: moorage
description: An IP address manager for Kubernetes Cluster API
version: 0.3.0
appVersion: 0.3.0
annotations:
  artifacthub.io/license: Apache-2.0
  org.opencontainers.image.licenses: Apache-2.0
