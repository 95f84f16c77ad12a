"""The addresses that a cluster shows to be in use, whether or not a claim holds them.

The allocator, pool status and the audit all read uses through this module, so that they agree.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from moorage.addresses import AddressError, Block, parse_address, parse_subnet
from moorage.api import metal3_data
from moorage.api.address_sets import SETS, AddressSet
from moorage.api.claims import Address
from moorage.api.clusters import CLUSTERS, MACHINES, Cluster, Machine
from moorage.api.meta import Movable
from moorage.api.metal3_data import Metal3Data
from moorage.api.records import GivenTo
from moorage.consumers import metal3

CLUSTER, MACHINE, SET, DATA, ADDRESS = CLUSTERS[0].kind, MACHINES[0].kind, SETS.kind, metal3_data.DATA.name, "IPAddress"


class Use(NamedTuple):
    block: Block
    kind: str
    """Of the object that shows the use. A Cluster's is its endpoint, or a pod or service network."""
    namespace: str
    name: str
    uid: str
    cluster: str | None
    port: int | None = None
    """Set for an endpoint."""
    is_shared: bool = False
    """Whether it is an endpoint that has only a port on the address of a node or an ingress."""

    @property
    def is_a_network(self) -> bool:
        return self.kind == CLUSTER and self.block.host_bits > 0

    def keeps_held(self, namespace: str, whom: GivenTo) -> bool:
        """Whether the use keeps a hold on the address that a claim in this namespace had.

        A port on the address does so only if the claim was its Cluster's, or may have been since it names nobody.
        """
        return not self.is_shared or (namespace == self.namespace and whom.names in ({}, {"cluster": self.name}))

    def seen_from(self, namespace: str) -> str:
        """Name the user for a message in this namespace. One in another namespace is named by its kind alone."""
        return str(self) if namespace == self.namespace else f"another namespace's {self.kind}"

    def __str__(self) -> str:
        named = f"{self.kind} {self.namespace}/{self.name}"
        if self.kind != CLUSTER:
            return named
        return f"{'a pod or service network' if self.is_a_network else 'the endpoint'} of {named}"


def uses_of(user: Cluster | Machine | AddressSet | Address, machines: Iterable[Machine] = ()) -> list[Use]:
    """Return what the object shows to be in use. Pass an IPAddress only if another provider serves its pool.

    A Cluster's own `machines` tell whether its endpoint is shared.
    """
    if isinstance(user, Cluster):
        endpoints = _uses(user, CLUSTER, _blocks([user.endpoint]))
        networks = _uses(user, CLUSTER, _subnets(user.networks))
        return [use._replace(port=user.port, is_shared=is_hosted(user, machines)) for use in endpoints] + networks
    if isinstance(user, Machine):
        # On Metal3 the addresses are inspection data, and may be a stale lease.
        return [] if metal3.runs_on_a_host(user) else _uses(user, MACHINE, _blocks(user.addresses))
    if isinstance(user, AddressSet):
        return _uses(user, SET, (rendered.block for rendered in user.note.addresses))
    return _uses(user, ADDRESS, [user.block])


def is_hosted(cluster: Cluster, machines: Iterable[Machine]) -> bool:
    """Whether the Cluster, which has these Machines, has only a port on the address of a node or an ingress."""
    return cluster.looks_hosted and not any(carries_the_endpoint(machine, cluster) for machine in machines)


def carries_the_endpoint(machine: Machine, cluster: Cluster) -> bool:
    """Whether one of the Cluster's own Machines shows that the endpoint's address is the Cluster's alone."""
    # Control-plane Machines can be virtual machines in another cluster, behind one of its node ports.
    if machine.is_control_plane and not cluster.has_a_node_port:
        return True
    return not set(_blocks([cluster.endpoint])).isdisjoint(use.block for use in uses_of(machine))


def uses_of_data(data: Metal3Data, rendered: Iterable[Block]) -> list[Use]:
    return _uses(data, DATA, rendered)


def _uses(subject: Movable, kind: str, blocks: Iterable[Block | None]) -> list[Use]:
    where = kind, subject.namespace, subject.name, subject.uid, subject.cluster_name
    return [Use(block, *where) for block in dict.fromkeys(blocks) if block]


def _blocks(texts: Iterable[str]) -> Iterator[Block]:
    """Yield those that are addresses. Others are host names. Some providers add a prefix length or brackets."""
    for text in texts:
        with contextlib.suppress(AddressError):
            yield Block(parse_address(text.partition("/")[0].strip("[] ")))


def _subnets(texts: Iterable[str]) -> Iterator[Block]:
    """Yield those that are CIDRs of several addresses. Others may be placeholders."""
    for text in texts:
        with contextlib.suppress(AddressError):
            if (subnet := parse_subnet(text)).host_bits:
                yield subnet
