---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: moorage-controller-manager
  namespace: {{ quote $.Release.Namespace }}
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    control-plane: controller-manager
spec:
  replicas: {{ toJson .Values.replicas }}
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: ipam-moorage
      control-plane: controller-manager
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: ipam-moorage
        control-plane: controller-manager
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: moorage
      containers:
      - name: manager
        image: {{ toJson .Values.image }}
        command:
        - moorage
        - run
        args: {{ toJson (concat (list "--leader-elect" "--webhook-port=9443" "--webhook-cert-dir=/tmp/k8s-webhook-server/serving-certs" "--health-addr=:9440" "--diagnostics-address=:8443" "--state-dir=/var/lib/moorage" "--logging-format=json" "--shutdown-delay=5s" (and .Values.serve (printf "--serve=%s" (join "," .Values.serve))) (and .Values.beside (printf "--beside=%s" (join "," .Values.beside)))) .Values.extraArgs | compact) }}
        env: {{ toJson .Values.env }}
        ports:
        - name: webhooks
          containerPort: 9443
        - name: health
          containerPort: 9440
        - name: metrics
          containerPort: 8443
        resources: {{ toJson .Values.resources }}
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 5
          timeoutSeconds: 5
          failureThreshold: 3
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 15
          timeoutSeconds: 5
          failureThreshold: 6
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        - name: state
          mountPath: /var/lib/moorage
        - name: certificate
          mountPath: /tmp/k8s-webhook-server/serving-certs
          readOnly: true
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      volumes:
      - name: tmp
        emptyDir:
          medium: Memory
          sizeLimit: 16Mi
      - name: state
        emptyDir: {}
      - name: certificate
        secret:
          secretName: moorage-webhook-cert
      topologySpreadConstraints:
      - maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels:
            cluster.x-k8s.io/provider: ipam-moorage
            control-plane: controller-manager
      tolerations: {{ toJson .Values.tolerations }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      affinity: {{ toJson .Values.affinity }}
      priorityClassName: {{ toJson .Values.priorityClassName }}
