"""The kinds that an audit reads, and the types that it reads them as."""

import difflib

from moorage.api import cluster_api, metal3, metal3_data, openstack, proxmox, rollouts
from moorage.api.address_sets import SETS
from moorage.api.clusters import CLUSTERS, HOSTS, MACHINES
from moorage.api.dns import DNS_ENDPOINTS
from moorage.api.groups import GROUPS
from moorage.api.handovers import HANDOVERS
from moorage.api.history import HISTORIES
from moorage.api.providers import INVENTORY
from moorage.api.records import RECORDS
from moorage.api.reservations import RESERVATIONS
from moorage.api.set_templates import TEMPLATES
from moorage.api.shares import SHARED_RANGES
from moorage.catalog import KINDS
from moorage.consumers import vsphere
from moorage.kube.discovery import DEFINITION_NAMES, DefinitionHead
from moorage.kube.objects import NAMESPACES, Kind, KubeObject
from moorage.kube.secrets import SECRETS
from moorage.pools.outside import OutsideKind

POOLS = {kind.resource.group_kind: kind for kinds in KINDS.values() for kind in kinds}
OUTSIDE_POOLS = {name for name, kind in POOLS.items() if isinstance(kind, OutsideKind)}
GROUP = GROUPS.group_kind
CLAIMS = {resource.kind: resource.group_kind for resource in (cluster_api.CLAIMS[0], metal3.CLAIMS)}
ADDRESSES = dict(zip(CLAIMS, (cluster_api.ADDRESSES[0].group_kind, metal3.ADDRESSES.group_kind), strict=True))
"""The kind of address, by the name of the claim's kind, which is also the key of CLAIMS."""
CLUSTER = CLUSTERS[0].group_kind
MACHINE = MACHINES[0].group_kind
HOST = HOSTS.group_kind
RECORD = RECORDS.group_kind
HISTORY = HISTORIES.group_kind
SHARED_RANGE = SHARED_RANGES.group_kind
RESERVATION = RESERVATIONS.group_kind
HANDOVER = HANDOVERS.group_kind
SET = SETS.group_kind
TEMPLATE = TEMPLATES.group_kind
DNS_ENDPOINT = DNS_ENDPOINTS.group_kind
SECRET = SECRETS.group_kind
NAMESPACE = NAMESPACES.group_kind
DEFINITION = DEFINITION_NAMES.group_kind

# In the order in which they are listed: whatever an object rests on was made before it, and is listed after it.
CORE: dict[Kind, type[KubeObject]] = {
    metal3_data.DATA: metal3_data.Metal3Data,
    metal3_data.DATA_TEMPLATE: metal3_data.Metal3DataTemplate,
    metal3_data.METAL3_MACHINE: metal3_data.Metal3Machine,
    **{resource.group_kind: resource.model for resource in (SETS, cluster_api.CLAIMS[0], metal3.CLAIMS)},
    **{resource.group_kind: resource.model for resource in (cluster_api.ADDRESSES[0], metal3.ADDRESSES, RECORDS)},
    SHARED_RANGE: SHARED_RANGES.model,
    RESERVATION: RESERVATIONS.model,
    GROUP: GROUPS.model,
    **{name: kind.resource.model for name, kind in POOLS.items()},
    CLUSTER: CLUSTERS[0].model,
}
CONSUMERS: dict[Kind, type[KubeObject]] = {MACHINE: MACHINES[0].model, HOST: HOSTS.model, vsphere.VM: vsphere.VSphereVM}
"""An audit goes on without these if they cannot be listed."""
OPENSTACK: dict[Kind, type[KubeObject]] = {
    openstack.CLUSTER: openstack.OpenStackCluster,
    openstack.FLOATING_IP_POOL: openstack.OpenStackFloatingIPPool,
    openstack.IDENTITY: openstack.OpenStackClusterIdentity,
}
INFRASTRUCTURE: dict[Kind, type[KubeObject]] = {
    openstack.CLUSTER: openstack.OpenStackCluster,
    proxmox.CLUSTER: proxmox.ProxmoxCluster,
}
"""These are read if a Cluster refers to one."""
FOR_A_MOVE: dict[Kind, type[KubeObject]] = {
    DEFINITION: DefinitionHead,
    INVENTORY.group_kind: KubeObject,
    HANDOVER: HANDOVERS.model,
}
FOR_THE_WAY_BACK: dict[Kind, type[KubeObject]] = {TEMPLATE: TEMPLATES.model}
FOR_NAMES: dict[Kind, type[KubeObject]] = {DNS_ENDPOINT: DNS_ENDPOINTS.model}
_ON_REQUEST = FOR_A_MOVE | FOR_THE_WAY_BACK | FOR_NAMES | {HISTORY: HISTORIES.model}
MODELS = CORE | CONSUMERS | OPENSTACK | INFRASTRUCTURE | _ON_REQUEST
"""The type that each kind is read as. Of any other kind, only the metadata is read."""
_POOL_KINDS = {kind.name.lower(): kind for kind in (*POOLS, GROUP)}


def model_of(kind: Kind) -> type[KubeObject] | None:
    return rollouts.MachineGroup if rollouts.is_a_machine_group(kind) else MODELS.get(kind)


def nearly_named(written: Kind) -> str | None:
    """Suggest the kind of pool that a reference nearly names."""
    # In another group, a name that is merely close may be another provider's.
    name = written.name.lower()
    rivals = [known for known, kind in _POOL_KINDS.items() if known == name or written.group in ("", kind.group)]
    close = difflib.get_close_matches(name, rivals, 1, 0.85)
    meant = written if written in _POOL_KINDS.values() or not close else _POOL_KINDS[close[0]]
    return None if meant == written else f"did you mean apiGroup {meant.group} and kind {meant.name}?"
