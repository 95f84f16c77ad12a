{{ if and .Values.monitoring -}}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: moorage
  namespace: {{ quote .Release.Namespace }}
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: moorage-metrics
  endpoints:
  - port: metrics
    scheme: https
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      insecureSkipVerify: true
{{ end -}}
