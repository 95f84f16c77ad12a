"""The addresses that a cluster shows to be in use, whether or not a claim holds them.

The allocator, pool status and the audit all read uses through this module, so that they agree.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from moorage.addresses import AddressError, Block, parse_address
from moorage.api import metal3_data
from moorage.api.address_sets import SETS, AddressSet
from moorage.api.claims import Address, Claim
from moorage.api.clusters import CLUSTERS, MACHINES, Cluster, Machine
from moorage.api.meta import Movable
from moorage.api.metal3_data import Metal3Data
from moorage.api.references import PoolKey
from moorage.consumers import metal3
from moorage.pools.pool import Pool

CLUSTER, MACHINE, SET, DATA, ADDRESS = CLUSTERS[0].kind, MACHINES[0].kind, SETS.kind, metal3_data.DATA.name, "IPAddress"


class Use(NamedTuple):
    block: Block
    kind: str
    """Of the object that shows the use. A Cluster's is its endpoint."""
    namespace: str
    name: str
    uid: str
    cluster: str | None

    def seen_from(self, namespace: str) -> str:
        """Name the user for a message in this namespace. One in another namespace is named by its kind alone."""
        return str(self) if namespace == self.namespace else f"another namespace's {self.kind}"

    def __str__(self) -> str:
        return f"{'the endpoint of ' if self.kind == CLUSTER else ''}{self.kind} {self.namespace}/{self.name}"


def uses_of(each: Cluster | Machine | AddressSet | Address) -> list[Use]:
    """Return what the object shows to be in use. Pass an IPAddress only if another provider serves its pool."""
    if isinstance(each, Cluster):
        return _uses(each, CLUSTER, _blocks([each.endpoint]))
    if isinstance(each, Machine):
        # On Metal3 the addresses are inspection data, and may be a stale lease.
        return [] if metal3.runs_on_a_host(each) else _uses(each, MACHINE, _blocks(each.addresses))
    if isinstance(each, AddressSet):
        return _uses(each, SET, (one.block for one in each.note.addresses))
    return _uses(each, ADDRESS, [each.block])


def uses_of_data(data: Metal3Data, rendered: Iterable[Block]) -> list[Use]:
    return _uses(data, DATA, rendered)


def networks_of(
    namespace: str,
    labels: Mapping[str, str] | None,
    pools: Iterable[Pool],
    claims_on: Callable[[PoolKey], Sequence[Claim]],
) -> set[str]:
    """Return the networks in which a namespace's uses count.

    Tenants can write uses, and other sites have the same private ranges. So they count only in the networks of the
    namespace's own pools, and of the shared pools that it may and does claim from, or still has addresses of.
    """

    def is_shared_with_it(pool: Pool) -> bool:
        claims = claims_on(pool.key) if pool.key.is_cluster_scoped else ()
        return any(each.block for each in claims) if pool.limits.excludes(labels) else bool(claims)

    return {pool.network for pool in pools if pool.key.namespace == namespace or is_shared_with_it(pool)}


def _uses(subject: Movable, kind: str, blocks: Iterable[Block | None]) -> list[Use]:
    where = kind, subject.namespace, subject.name, subject.uid, subject.cluster_name
    return [Use(block, *where) for block in dict.fromkeys(blocks) if block]


def _blocks(texts: Iterable[str]) -> Iterator[Block]:
    """Yield those that are addresses. Others are host names. Some providers add a prefix length or brackets."""
    for text in texts:
        with contextlib.suppress(AddressError):
            yield Block(parse_address(text.partition("/")[0].strip("[] ")))
