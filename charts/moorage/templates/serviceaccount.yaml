---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: moorage
  namespace: {{ quote .Release.Namespace }}
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
