"""Settings of the machine providers that cannot take effect, and that only their own logs would show."""

from moorage.addresses import SpanSet
from moorage.api import in_cluster, keys, openstack, proxmox
from moorage.api.claims import Claim
from moorage.api.clusters import Machine
from moorage.api.openstack import OpenStackCluster
from moorage.api.proxmox import ProxmoxCluster, WantedPool
from moorage.api.references import PoolKey
from moorage.audit import codes, kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Results, Severity, finding, some_of
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers.lineage import lineage_of
from moorage.pools.layout import FieldErrors


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    for kind in (openstack.CLUSTER, proxmox.CLUSTER):
        yield from snapshot.unchecked(f"The settings of each {kind.name}", kind)
    if snapshot.all(openstack.CLUSTER):
        for claim in snapshot.claims.values():
            machine = lineage_of(snapshot, claim).machine
            if machine and machine.is_control_plane and not machine.terminating:
                yield from _of_control_plane_claim(snapshot, claim, machine)
    for infrastructure in snapshot.all(proxmox.CLUSTER):
        if not (infrastructure.terminating or snapshot.is_paused(infrastructure)):
            for wanted in infrastructure.pools:
                yield from _of_range(inputs, infrastructure, wanted)


def _of_control_plane_claim(snapshot: Snapshot, claim: Claim, machine: Machine) -> Results:
    """Report a floating IP from a pool on the port where the provider must put the API server's."""
    cluster = snapshot.clusters.get((machine.namespace, machine.cluster_name or ""))
    is_on_a_server = any(owner.kind == "OpenStackServer" for owner in claim.metadata.owner_references)
    if cluster is None or cluster.infrastructure.kind != openstack.CLUSTER.name or not is_on_a_server:
        return
    found: OpenStackCluster | None = snapshot.get(openstack.CLUSTER, cluster.namespace, cluster.infrastructure.name)
    address = snapshot.address_shown_by(claim)
    block = address.block if address else None
    if found and found.spec.wants_floating_ip and not found.spec.has_load_balancer and str(block) != cluster.endpoint:
        said = (
            f"is a control-plane machine with a floating IP from {claim.named_pool}, in a cluster with no load "
            "balancer. Its port takes only one, so Neutron refuses the second: that fixed IP already has a floating IP"
        )
        fix = (
            "Give the control plane a machine template without floatingIPPoolRef. Delete this Machine only if it "
            "never became ready. Or create the cluster with a load balancer"
        )
        yield finding(codes.FLOATING_IP_CONFLICT, Severity.ERROR, block, [machine, claim, found, cluster], said, fix)


def _of_range(inputs: CheckInput, owner: ProxmoxCluster, wanted: WantedPool) -> Results:
    """Report a pool that does not have the range that its ProxmoxCluster asks for."""
    snapshot = inputs.snapshot
    key, config = PoolKey(*in_cluster.IP_POOLS.group_kind, owner.namespace, wanted.name), wanted.config
    pool = snapshot.pools.get(key)
    spec = pool.object.spec if pool and isinstance(pool.object, in_cluster.InClusterIPPool) else None
    if spec is None or (spec.addresses, spec.prefix, spec.gateway) == (config.addresses, config.prefix, config.gateway):
        return
    problems = FieldErrors()
    asked_for = in_cluster.InClusterIPPool(
        owner.metadata, in_cluster.IPPoolSpec(config.addresses, config.prefix, config.gateway)
    )
    layout = kinds.POOLS[key.group_kind].layout(asked_for, problems)
    remaining = layout.addresses if layout else SpanSet()
    given = sorted(holder.block for holder in inputs.holders.in_pool(key) if holder.address)
    cut_off = [block for block in given if not remaining.covers(block.span)]
    said = (
        f"has a {wanted.field} that did not reach {key}, so new machines get addresses from {some_of(spec.addresses)}"
    )
    if problems.errors:
        said, fix = f"{said}. As a pool it is invalid: {problems.errors[0]}", f"Correct {wanted.field}"
    elif cut_off:
        said += f". The edit would cut off addresses in use: {some_of(cut_off)}"
        fix = (
            f"Annotate the pool {keys.DRAINING} with the addresses that are to go, and replace the machines that "
            f"have them. The provider then updates the pool. Or undo the edit to {wanted.field}"
        )
    else:
        fix = "Wait for the Proxmox provider's next attempt, which can take some minutes. If this stays, read its log"
    cluster = snapshot.clusters.get((owner.namespace, owner.cluster_name or owner.name))
    severity = Severity.ERROR if problems.errors or cut_off else Severity.WARNING
    yield finding(codes.POOL_NOT_UPDATED, severity, None, [owner, pool, cluster], said, fix)
