# Written by `moorage manifests --chart`.
---
apiVersion: v2
name: moorage
description: An IP address manager for Kubernetes Cluster API
version: 0.1.0
appVersion: 0.1.0
