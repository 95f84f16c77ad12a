"""Floating IPs that Cluster API's OpenStack provider created and then lost track of. Nothing here writes."""

import json
import shlex
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import msgspec

from moorage.api import openstack
from moorage.api.openstack import OpenStackCluster, OpenStackFloatingIPPool
from moorage.audit import codes
from moorage.audit.checks.freeing import advice
from moorage.audit.checks.outside import BackendReader, outside_subject
from moorage.audit.findings import Finding, Severity, Subject
from moorage.audit.holders import HolderTable
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.remedies import DeleteOutside
from moorage.backends import Allocation, BackendError, Misconfigured
from moorage.backends.connection import Connection
from moorage.backends.neutron import Neutron
from moorage.backends.neutron.spec import IdentityRef, NeutronSpec
from moorage.consumers import uses
from moorage.kube.objects import ObjectKey
from moorage.pools.outside import OutsideKind
from moorage.pools.pool import Pool

if TYPE_CHECKING:
    from moorage.backends.neutron.api import FloatingIP

_Maker = OpenStackCluster | OpenStackFloatingIPPool
_MAKERS = (openstack.CLUSTER, openstack.FLOATING_IP_POOL)


async def check(backend_reader: BackendReader, holders: HolderTable) -> AsyncIterator[Finding | str]:
    snapshot = holders.snapshot
    for note in snapshot.unchecked("The floating IPs of the OpenStack provider", *_MAKERS):
        yield note
    makers: list[_Maker] = [maker for kind in _MAKERS for maker in snapshot.all(kind)]
    known = {address for maker in makers for address in maker.known_addresses}
    known.update(str(holder.block) for holder in holders.all if holder.address)
    known.update(str(use.block) for use in holders.uses.all if use.kind in (uses.CLUSTER, uses.MACHINE))
    by_description = {maker.description: maker for maker in makers}
    # The pools' credentials still lead to a project after its last OpenStackCluster has gone.
    pools = [pool for pool in snapshot.pools.values() if _is_on_neutron(pool) and not snapshot.is_pool_paused(pool.key)]
    asked, seen = set(), set()
    for source in (*makers, *pools):
        subject = Subject.of(source)
        try:
            secret, cloud, region = identity = _identity(snapshot, source)
            if identity in asked:
                continue
            asked.add(identity)
            backend_reader.reader.progress(f"Asking Neutron for {subject}")
            connection = await backend_reader.connect(
                snapshot, Neutron, NeutronSpec(IdentityRef(secret[1], cloud, region)), secret
            )
            found = await connection.ask(lambda neutron: neutron.described(openstack.MADE_BY_IT))
        except BackendError as error:
            if not isinstance(source, Pool):  # the check of a pool's own addresses has said so
                yield f"The floating IPs of {subject}: {error}"
            continue
        for floating_ip, device in found:
            # A name says nothing of the namespace, so the maker that led us to this project comes first.
            owner = by_description.get(floating_ip.description)
            if not isinstance(source, Pool) and source.description == floating_ip.description:
                owner = source
            if floating_ip.address in known or floating_ip.id in seen or (owner and snapshot.is_paused(owner)):
                continue
            seen.add(floating_ip.id)
            if floating_ip.port is None:
                yield _unattached(connection, floating_ip, owner, subject.namespace)
            elif isinstance(owner, OpenStackCluster) and not device.startswith("compute:"):
                yield _on_the_load_balancer(floating_ip, owner)


def _is_on_neutron(pool: Pool) -> bool:
    return isinstance(pool.kind, OutsideKind) and pool.kind.backend is Neutron and not pool.errors


def _identity(snapshot: Snapshot, maker: _Maker | Pool) -> tuple[ObjectKey, str, str]:
    if isinstance(maker, Pool):
        assert maker.access is not None
        own = msgspec.convert(maker.access.pool_spec, NeutronSpec).identity_ref
        return (maker.key.namespace, own.name), own.cloud_name, own.region
    reference = maker.spec.identity_ref
    if reference is None:
        raise Misconfigured("it has no identityRef")
    secret = maker.namespace, reference.name
    if reference.type == "ClusterIdentity":
        if (identity := snapshot.get(openstack.IDENTITY, "", reference.name)) is None:
            raise Misconfigured(f"{openstack.IDENTITY.name} {reference.name} does not exist, or could not be read")
        secret = identity.spec.secret_ref.namespace, identity.spec.secret_ref.name
    return secret, reference.cloud_name, reference.region


def _allocation(found: "FloatingIP") -> Allocation:
    return Allocation(found.id, found.address, 32, version=str(found.revision))


def _unattached(connection: Connection, found: "FloatingIP", owner: _Maker | None, asked_from: str) -> Finding:
    allocation = _allocation(found)
    if owner:
        why = f"{Subject.of(owner)} does not record it"
        doubt = "somebody may have kept it, or a cluster of that name elsewhere"
    else:
        why, doubt = "what it was made for is not here", "it may be another management cluster's"
    remedy = DeleteOutside(connection, allocation, found.description, doubt=doubt)
    subjects = (outside_subject("FloatingIP", allocation), *([Subject.of(owner)] if owner else []))
    made_for = found.description.removeprefix(openstack.MADE_BY_IT)
    message = f"The floating IP {found.address} was made for {made_for}. It is attached to nothing, and {why}"
    severity = Severity.ERROR if owner else Severity.WARNING
    fix, namespace = advice(remedy, found.address), owner.namespace if owner else asked_from
    return Finding(codes.ORPHANED_OUTSIDE, severity, found.address, subjects, message, fix, remedy, namespace)


def _on_the_load_balancer(found: "FloatingIP", cluster: OpenStackCluster) -> Finding:
    """Report a floating IP that is on a cluster's load balancer, with the command that makes the cluster reuse it.

    The provider takes the recorded address, else the endpoint, and refuses a floatingIP field that is set late.
    """
    command = ["kubectl", "patch", "openstackcluster", "-n", cluster.namespace, cluster.name, "--type", "merge"]
    if recorded := cluster.recorded_load_balancer:
        command += ["--subresource", "status", "-p", json.dumps({"status": {recorded[0]: {"ip": found.address}}})]
    else:
        command += ["-p", json.dumps({"spec": {"controlPlaneEndpoint": {"host": found.address, "port": 6443}}})]
    subject = Subject.of(cluster)
    message = (
        f"The floating IP {found.address} is on the load balancer's port {found.port}, "
        f"but {subject} does not record it, so no other can be attached"
    )
    fix = f"Reuse it, and do not delete it: {shlex.join(command)}"
    subjects = (outside_subject("FloatingIP", _allocation(found)), subject)
    return Finding(codes.ORPHANED_OUTSIDE, Severity.ERROR, found.address, subjects, message, fix)
