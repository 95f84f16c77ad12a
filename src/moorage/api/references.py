"""How pools and claims are named, and what a claim is given."""

import functools
from typing import Annotated, NamedTuple

from msgspec import Meta

from moorage.addresses import AddressError, Block, parse_address, subnet_of
from moorage.api import keys
from moorage.kube.objects import Kind, Model

CLUSTER_API_IPAM = "ipam.cluster.x-k8s.io"
POOL_GROUP = Kind(keys.GROUP, "AddressPoolGroup")

_CLUSTER_SCOPED_POOLS = {(CLUSTER_API_IPAM, "GlobalInClusterIPPool"), (CLUSTER_API_IPAM, "GlobalInClusterPrefixPool")}
_PREFIX_POOLS = {(CLUSTER_API_IPAM, "InClusterPrefixPool"), (CLUSTER_API_IPAM, "GlobalInClusterPrefixPool")}


_kind = functools.lru_cache(256)(Kind)
"""A bind asks for a pool's kind some forty times."""


class PoolKey(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str

    @classmethod
    @functools.lru_cache(1024)  # so that all that names one pool shares one key
    def seen_from(cls, namespace: str, group: str, kind: str, name: str) -> "PoolKey":
        """The pool that a reference means when it is made in `namespace`."""
        return cls(group, kind, "" if (group, kind) in _CLUSTER_SCOPED_POOLS else namespace, name)

    @property
    def group_kind(self) -> Kind:
        return _kind(self.group, self.kind)

    @property
    def gives_prefixes(self) -> bool:
        return (self.group, self.kind) in _PREFIX_POOLS

    @property
    def is_a_group(self) -> bool:
        return (self.group, self.kind) == POOL_GROUP

    @property
    def is_cluster_scoped(self) -> bool:
        return (self.group, self.kind) in _CLUSTER_SCOPED_POOLS

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


_Text = Annotated[str, Meta(extra_json_schema={"minLength": 1, "maxLength": 253})]


class PoolRef(Model):
    api_group: _Text
    kind: _Text
    name: _Text

    @classmethod
    def to(cls, pool: PoolKey) -> "PoolRef":
        return cls(pool.group, pool.kind, pool.name)

    def seen_from(self, namespace: str) -> PoolKey:
        return PoolKey.seen_from(namespace, self.api_group, self.kind, self.name)


class ClaimKey(NamedTuple):
    """A claim's name. Over time it may stand for several claims, each with its own UID."""

    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


class Assignment(Model):
    """The content of an IPAddress, in its exact spelling, because its spec cannot be changed later."""

    address_name: str
    address: str
    prefix: int
    gateway: str | None = None
    dns_servers: tuple[str, ...] = ()
    is_block: bool = False
    """Whether the claim asked for a block. `prefix` is then the block's length, and not its subnet's."""

    def block(self, pool: PoolKey) -> Block | None:
        """Return the address or prefix that the holder occupies, or None if the address cannot be read."""
        return _block_at(self.address, self.prefix if self.is_block or pool.gives_prefixes else None)

    @property
    def is_well_formed(self) -> bool:
        try:
            subnet_of(parse_address(self.address), self.prefix)
            for address in filter(None, (self.gateway, *self.dns_servers)):
                parse_address(address)
        except AddressError:
            return False
        return True


@functools.lru_cache(256)  # so that a bind reads its address once, and its three objects share the result
def _block_at(address: str, prefix: int | None) -> Block | None:
    try:
        return Block(parse_address(address)) if prefix is None else subnet_of(parse_address(address), prefix)
    except AddressError:
        return None


def name_seen_from(namespace: str, key: PoolKey | ClaimKey) -> str:
    """Name the object for a message in this namespace. One in another namespace is named by its kind alone."""
    return str(key) if key.namespace in ("", namespace) else f"another namespace's {key.kind}"
