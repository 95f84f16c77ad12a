---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: moorage-leader-election
  namespace: {{ quote $.Release.Namespace }}
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - moorage
  verbs:
  - get
  - watch
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: moorage-leader-election
  namespace: {{ quote $.Release.Namespace }}
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: moorage-leader-election
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  resourceNames:
  - moorage-secrets
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - get
  - create
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) (has "all" (.Values.secretNamespaces | default list)) -}}
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - list
  - watch
{{ end -}}
{{ if and (or (empty .Values.serve) (has "metal3" .Values.serve)) (has "all" (.Values.secretNamespaces | default list)) -}}
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
{{ end -}}
{{ if and (or (empty .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) (has "all" (.Values.secretNamespaces | default list)) -}}
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
  - patch
{{ end -}}
{{ if and (or (empty .Values.serve) (has "address-sets" .Values.serve)) (has "all" (.Values.secretNamespaces | default list)) -}}
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
  - patch
  - create
  - delete
{{ end -}}
{{ if and (or (empty .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) (has "all" (.Values.secretNamespaces | default list)) -}}
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  resourceNames:
  - moorage-secrets
  verbs:
  - get
  - patch
{{ end -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-secrets
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - list
  - watch
{{ end -}}
{{ if and (or (empty .Values.serve) (has "metal3" .Values.serve)) -}}
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
{{ end -}}
{{ if and (or (empty .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
  - patch
{{ end -}}
{{ if and (or (empty .Values.serve) (has "address-sets" .Values.serve)) -}}
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
  - patch
  - create
  - delete
{{ end -}}
{{ if and (or (empty .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  resourceNames:
  - moorage-secrets
  verbs:
  - get
  - patch
{{ end -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-audit
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addressrecords
  - sharedranges
  - rangehandovers
  - addressreservations
  - addresssets
  - addresspoolgroups
  - netboxpools
  - neutronfloatingippools
  - remotepools
  verbs:
  - list
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - inclusterippools
  - globalinclusterippools
  - inclusterprefixpools
  - globalinclusterprefixpools
  - ipaddressclaims
  - ipaddresses
  verbs:
  - list
- apiGroups:
  - ipam.metal3.io
  resources:
  - ippools
  - ipclaims
  - ipaddresses
  verbs:
  - list
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - metal3datas
  - metal3datatemplates
  - metal3machines
  verbs:
  - list
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - list
- apiGroups:
  - metal3.io
  resources:
  - baremetalhosts
  verbs:
  - list
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - openstackclusters
  - proxmoxclusters
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-audit
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-audit
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-claims
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addressrecords
  - addresshistories
  - sharedranges
  - rangehandovers
  verbs:
  - get
  - list
  - watch
  - patch
  - create
  - delete
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddresses
  verbs:
  - get
  - list
  - watch
  - patch
  - create
  - delete
- apiGroups:
  - ipam.moorage.dev
  resources:
  - sharedranges/status
  verbs:
  - patch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addressreservations
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - patch
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddressclaims
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddressclaims/status
  verbs:
  - patch
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddressclaims
  verbs:
  - create
  - delete
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddressclaims/finalizers
  verbs:
  - update
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-claims
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-claims
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-uses
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - vspherevms
  - metal3datas
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addresssets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ipam.metal3.io
  resources:
  - ipaddresses
  verbs:
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - metal3datatemplates
  verbs:
  - list
  - watch
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddressclaims
  verbs:
  - create
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-uses
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-uses
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: moorage-dns
  namespace: {{ quote $.Release.Namespace }}
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - externaldns.k8s.io
  resources:
  - dnsendpoints
  verbs:
  - get
  - list
  - watch
  - patch
  - create
  - delete
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve) (has "metal3" .Values.serve) (has "netbox" .Values.serve) (has "neutron" .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: moorage-dns
  namespace: {{ quote $.Release.Namespace }}
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: moorage-dns
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-in-cluster
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - inclusterippools
  - globalinclusterippools
  - inclusterprefixpools
  - globalinclusterprefixpools
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - inclusterippools/status
  - globalinclusterippools/status
  - inclusterprefixpools/status
  - globalinclusterprefixpools/status
  verbs:
  - patch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - 7bb7acb4.ipam.cluster.x-k8s.io
  verbs:
  - list
  - watch
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - inclusterippools/finalizers
  - globalinclusterippools/finalizers
  - inclusterprefixpools/finalizers
  - globalinclusterprefixpools/finalizers
  verbs:
  - update
{{ end -}}
{{ if and (or (empty .Values.serve) (has "in-cluster" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-in-cluster
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-in-cluster
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "metal3" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-metal3
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.metal3.io
  resources:
  - ippools
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ipam.metal3.io
  resources:
  - ippools/status
  verbs:
  - patch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - controller-leader-election-ipam-capm3
  verbs:
  - list
  - watch
- apiGroups:
  - ipam.metal3.io
  resources:
  - ippools/finalizers
  verbs:
  - update
- apiGroups:
  - ipam.metal3.io
  resources:
  - ippools
  verbs:
  - delete
- apiGroups:
  - ipam.metal3.io
  resources:
  - ipclaims
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ipam.metal3.io
  resources:
  - ipclaims/status
  verbs:
  - patch
- apiGroups:
  - ipam.metal3.io
  resources:
  - ipclaims
  verbs:
  - create
- apiGroups:
  - ipam.metal3.io
  resources:
  - ipaddresses
  verbs:
  - get
  - list
  - watch
  - patch
  - create
  - delete
{{ end -}}
{{ if and (or (empty .Values.serve) (has "metal3" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-metal3
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-metal3
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "netbox" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-netbox
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.moorage.dev
  resources:
  - netboxpools
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - netboxpools/status
  verbs:
  - patch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - netboxpools/finalizers
  verbs:
  - update
{{ end -}}
{{ if and (or (empty .Values.serve) (has "netbox" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-netbox
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-netbox
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "neutron" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-neutron
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.moorage.dev
  resources:
  - neutronfloatingippools
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - neutronfloatingippools/status
  verbs:
  - patch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - neutronfloatingippools/finalizers
  verbs:
  - update
{{ end -}}
{{ if and (or (empty .Values.serve) (has "neutron" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-neutron
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-neutron
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-remote
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.moorage.dev
  resources:
  - remotepools
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - remotepools/status
  verbs:
  - patch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - remotepools/finalizers
  verbs:
  - update
{{ end -}}
{{ if and (or (empty .Values.serve) (has "remote" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-remote
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-remote
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "address-sets" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-address-sets
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addresssets
  verbs:
  - get
  - list
  - watch
  - patch
  - create
  - delete
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddressclaims
  verbs:
  - get
  - list
  - watch
  - patch
  - create
  - delete
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addresssettemplates
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - metal3.io
  resources:
  - baremetalhosts
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addresssets/status
  - addresssettemplates/status
  verbs:
  - patch
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddresses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ipam.metal3.io
  resources:
  - ippools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinedeployments
  - machinepools
  - machines
  verbs:
  - get
- apiGroups:
  - addons.cluster.x-k8s.io
  resources:
  - helmchartproxies
  verbs:
  - get
- apiGroups:
  - bootstrap.cluster.x-k8s.io
  resources:
  - k0sworkerconfigtemplates
  - kubeadmconfigtemplates
  - rke2configtemplates
  verbs:
  - get
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - k0scontrolplanes
  - kubeadmcontrolplanes
  - rke2controlplanes
  - taloscontrolplanes
  verbs:
  - get
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - metal3clusters
  - metal3machinetemplates
  - openstackclusters
  - openstackmachinetemplates
  - proxmoxclusters
  - proxmoxmachinetemplates
  - vsphereclusters
  - vspheremachinetemplates
  verbs:
  - get
- apiGroups:
  - vmware.infrastructure.cluster.x-k8s.io
  resources:
  - vsphereclusters
  verbs:
  - get
{{ end -}}
{{ if and (or (empty .Values.serve) (has "address-sets" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-address-sets
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-address-sets
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ if and (or (empty .Values.serve) (has "pool-groups" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-pool-groups
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addresspoolgroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addresspoolgroups/status
  verbs:
  - patch
- apiGroups:
  - metal3.io
  resources:
  - baremetalhosts
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - metal3dataclaims
  - metal3datas
  - metal3datatemplates
  - metal3machines
  - openstackmachines
  - openstackservers
  - proxmoxmachines
  - vspheremachines
  - vspherevms
  verbs:
  - get
{{ end -}}
{{ if and (or (empty .Values.serve) (has "pool-groups" .Values.serve)) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-pool-groups
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-pool-groups
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-metrics-reader
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-tenant
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
rules:
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddressclaims
  - ipaddresses
  - inclusterippools
  - globalinclusterippools
  - inclusterprefixpools
  - globalinclusterprefixpools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ipam.metal3.io
  resources:
  - ipclaims
  - ipaddresses
  - ippools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - addresssets
  - addresssettemplates
  - addresspoolgroups
  - netboxpools
  - neutronfloatingippools
  - remotepools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ipam.moorage.dev
  resources:
  - sharedranges
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage-remote-pool
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
rules:
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddressclaims
  verbs:
  - list
  - create
  - patch
  - delete
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - ipaddresses
  verbs:
  - list
{{ if and .Values.monitoring -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage-metrics
  labels: {{ toJson (merge (dict "cluster.x-k8s.io/provider" "ipam-moorage") (.Values.monitoringLabels | default dict)) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-metrics-reader
subjects:
- kind: ServiceAccount
  name: moorage-metrics
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
{{ range without (.Values.secretNamespaces | default list) "none" "all" | uniq -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: moorage-secrets
  namespace: {{ toJson . }}
  labels:
    cluster.x-k8s.io/provider: ipam-moorage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: moorage-secrets
subjects:
- kind: ServiceAccount
  name: moorage
  namespace: {{ quote $.Release.Namespace }}
{{ end -}}
