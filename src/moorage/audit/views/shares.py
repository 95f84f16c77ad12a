"""Which cluster has which part of a pool."""

from typing import NamedTuple

from moorage.addresses import SpanSet
from moorage.audit.findings import some_of
from moorage.audit.holders import HolderTable
from moorage.audit.read.snapshot import grouped
from moorage.kube.objects import Json
from moorage.pools.pool import Pool

_MOST_NAMED = 8


class Shares(NamedTuple):
    given: dict[str, SpanSet]
    """The shares of the pool's addresses that other clusters have from this one, by a name for the cluster."""
    shared_ranges: tuple[str, ...] = ()
    """The SharedRanges that govern the pool."""
    may_give: SpanSet | None = None
    """None if this cluster is the home of all of it."""
    closed: int = 0
    """How many of its addresses, or prefixes, this cluster may not give."""

    def lines(self) -> list[str]:
        lines = [f"Shared with {cluster}: {_named(addresses)}." for cluster, addresses in self.given.items()]
        if self.may_give is not None:
            own = f"only {_named(self.may_give)}" if self.may_give else "nothing new"
            lines.append(f"This cluster is not the home, and gives {own} (SharedRange {some_of(self.shared_ranges)}).")
        return lines

    def to_json(self) -> Json:
        return {
            "shares": [{"sharedWith": name, "addresses": addresses.entries} for name, addresses in self.given.items()],
            "sharedRanges": list(self.shared_ranges),
            "mayGive": None if self.may_give is None else self.may_give.entries,
        }


NO_SHARES = Shares({})


def shares_of(holders: HolderTable, pool: Pool) -> Shares:
    near = (share for share in holders.given_shares if share.network == pool.network)
    inside = (share for share in near if share.pool == pool.key or pool.own_range.meets(share.block.span))
    spans = grouped((share.shared_with or "", share.block.span) for share in inside)
    given = {cluster: SpanSet(spans[cluster]) for cluster in sorted(spans)}
    if not (pool.sharing.by and pool.layout):
        return Shares(given)
    own, bits = pool.own_range - pool.sharing.closed, pool.layout.host_bits
    return Shares(given, pool.sharing.by, own, pool.layout.size - (own.whole_blocks(bits).size >> bits))


def _named(addresses: SpanSet) -> str:
    return some_of(addresses.entries, _MOST_NAMED)
