# Health checks for Argo CD. Add them with:
#   kubectl -n argocd patch configmap argocd-cm --patch-file examples/gitops/argocd-health.yaml
data:
  resource.customizations.health.ipam.cluster.x-k8s.io_InClusterIPPool: &by-ready-condition |
    local by_reason = {
      Paused = "Suspended",
      AddressConflict = "Degraded",
      AddressLost = "Degraded",
      AllocationFailed = "Degraded",
      InterfaceNotFound = "Degraded",
      InvalidSpec = "Degraded",
      Misconfigured = "Degraded",
      NamespaceNotAllowed = "Degraded",
      NetworkChangeRefused = "Degraded",
      NoMatchingMember = "Degraded",
      RequestRefused = "Degraded",
    }
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      if condition.type == "Ready" and condition.observedGeneration == obj.metadata.generation then
        local status = condition.status == "True" and "Healthy" or by_reason[condition.reason] or "Progressing"
        return {status = status, message = condition.message}
      end
    end
    return {status = "Progressing", message = "Waiting for Moorage"}
  resource.customizations.health.ipam.cluster.x-k8s.io_GlobalInClusterIPPool: *by-ready-condition
  resource.customizations.health.ipam.cluster.x-k8s.io_InClusterPrefixPool: *by-ready-condition
  resource.customizations.health.ipam.cluster.x-k8s.io_GlobalInClusterPrefixPool: *by-ready-condition
  resource.customizations.health.ipam.cluster.x-k8s.io_IPAddressClaim: *by-ready-condition
  resource.customizations.health.ipam.metal3.io_IPPool: *by-ready-condition
  resource.customizations.health.ipam.moorage.dev_NeutronFloatingIPPool: *by-ready-condition
  resource.customizations.health.ipam.moorage.dev_NetBoxPool: *by-ready-condition
  resource.customizations.health.ipam.moorage.dev_RemotePool: *by-ready-condition
  resource.customizations.health.ipam.moorage.dev_AddressPoolGroup: *by-ready-condition
  resource.customizations.health.ipam.moorage.dev_AddressSet: *by-ready-condition
  resource.customizations.health.ipam.moorage.dev_AddressSetTemplate: *by-ready-condition
