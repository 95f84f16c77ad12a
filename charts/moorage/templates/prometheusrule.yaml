{{ if and .Values.monitoring -}}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ toJson (merge (dict "cluster.x-k8s.io/provider" "ipam-moorage") (.Values.monitoringLabels | default dict)) }}
spec:
  groups:
  - name: moorage
    rules:
    - alert: MooragePoolRunningOut
      expr: max without (instance, pod) (moorage_pool_free) <= 0.1 * ((max without (instance, pod) (moorage_pool_size) - max without (instance, pod) (moorage_pool_drained) or max without (instance, pod) (moorage_pool_size)) > 1) unless max without (instance, pod) (moorage_pool_takes_shares)
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: '{{ "{{" }} $labels.pool_kind }} {{ "{{" }} $labels.pool_namespace }}/{{ "{{" }} $labels.pool }} has {{ "{{" }} $value }} addresses free. Add addresses, or free some.'
    - alert: MooragePoolFullInTwoWeeks
      expr: 'floor(7 * max without (instance, pod) (max_over_time(moorage_pool_free[6h])) / (max without (instance, pod) (max_over_time(moorage_pool_free[6h] offset 7d)) - max without (instance, pod) (max_over_time(moorage_pool_free[6h])) > 0)) < 15

        and (max without (instance, pod) (max_over_time(moorage_pool_free[6h])) < 7 * (max without (instance, pod) (max_over_time(moorage_pool_free[6h] offset 3d)) - max without (instance, pod) (max_over_time(moorage_pool_free[6h]))) and max without (instance, pod) (max_over_time(moorage_pool_free[6h])) < 7 * (max without (instance, pod) (max_over_time(moorage_pool_free[6h] offset 7d)) - max without (instance, pod) (max_over_time(moorage_pool_free[6h] offset 3d))) or max without (instance, pod) (max_over_time(moorage_pool_free[6h])) < 3 * (max without (instance, pod) (max_over_time(moorage_pool_free[6h] offset 14d)) - max without (instance, pod) (max_over_time(moorage_pool_free[6h] offset 7d))))

        and max without (instance, pod) (max_over_time(moorage_pool_free[15m])) > 0

        unless max without (instance, pod) (max_over_time(moorage_pool_drained[2w])) > min without (instance, pod) (min_over_time(moorage_pool_drained[2w]))

        unless max without (instance, pod) (max_over_time(moorage_pool_takes_shares[15m]))'
      for: 1d
      labels:
        severity: warning
      annotations:
        summary: '{{ "{{" }} $labels.pool_kind }} {{ "{{" }} $labels.pool_namespace }}/{{ "{{" }} $labels.pool }} will be full in about {{ "{{" }} $value }} days. moorage pools --by-cluster shows who has its addresses.'
    - alert: MoorageRangeLowAndCutOff
      expr: max without (instance, pod) (moorage_shared_range_free) < max without (instance, pod) (moorage_shared_range_spare) and max without (instance, pod) (moorage_shared_range_parent_reachable) == 0
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: SharedRange {{ "{{" }} $labels.shared_range }} has {{ "{{" }} $value }} addresses free, and cannot reach its parent for more. Its status says why.
    - alert: MoorageRangeLow
      expr: max without (instance, pod) (moorage_shared_range_free) < max without (instance, pod) (moorage_shared_range_spare) and max without (instance, pod) (moorage_shared_range_parent_reachable) == 1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: SharedRange {{ "{{" }} $labels.shared_range }} has {{ "{{" }} $value }} addresses free, and its parent gives it no more. Its status says why.
    - alert: MoorageClaimsWaiting
      expr: max without (instance, pod) (moorage_claims_waiting) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: '{{ "{{" }} $value }} claims wait for {{ "{{" }} $labels.pool_kind }} {{ "{{" }} $labels.pool_namespace }}/{{ "{{" }} $labels.pool }}. The status of each says why.'
    - alert: MoorageAddressesStranded
      expr: max without (instance, pod) (moorage_held_records{state="Stranded"}) > 0
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: '{{ "{{" }} $labels.pool_kind }} {{ "{{" }} $labels.pool_namespace }}/{{ "{{" }} $labels.pool }} holds {{ "{{" }} $value }} addresses whose claims vanished. Run moorage doctor, then repair.'
    - alert: MoorageAddressConflict
      expr: max without (instance, pod) (moorage_audit_findings{code=~"DuplicateAddress|BindingMismatch"}) > 0
      for: 0m
      labels:
        severity: critical
      annotations:
        summary: '{{ "{{" }} $value }} addresses are in conflict ({{ "{{" }} $labels.code }}). moorage doctor names the holders.'
    - alert: MoorageRenderedWithoutClaim
      expr: max without (instance, pod) (moorage_audit_findings{code="RenderedWithoutClaim"}) > 0
      for: 0m
      labels:
        severity: critical
      annotations:
        summary: '{{ "{{" }} $value }} addresses are on machines that do not hold them. Run moorage doctor, then repair.'
    - alert: MoorageKindsUnserved
      expr: max without (instance, pod) (moorage_standing_aside{provider_runs="false"}) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Nobody serves the {{ "{{" }} $labels.family }} kinds. Start their provider, or run moorage takeover.
    - alert: MoorageSecretsRefused
      expr: max without (instance, pod) (moorage_secrets_refused) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Moorage needs the Secrets of {{ "{{" }} $labels.secret_namespace }}, and may not read them. moorage doctor gives the command that grants them.
    - alert: MoorageNotWorking
      expr: max without (instance, pod) (moorage_working) == 0 or absent(moorage_working)
      for: 10m
      labels:
        severity: critical
      annotations:
        summary: No replica of Moorage is serving claims. Read the log of its pods.
{{ end -}}
