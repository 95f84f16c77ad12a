"""Which of a pool's addresses belong to another management cluster."""

from collections.abc import Iterable
from typing import NamedTuple

from moorage.addresses import SpanSet
from moorage.api.shares import SharedRange


class Sharing(NamedTuple):
    by: tuple[str, ...]
    """The names of the SharedRanges that govern some of the pool, in order."""
    governed: SpanSet
    """Its addresses of which this cluster is not the home."""
    closed: SpanSet
    """Those of them that this cluster has no share of."""


UNSHARED = Sharing((), SpanSet(), SpanSet())


def sharing_of(network: str, addresses: SpanSet, shared_ranges: Iterable[SharedRange]) -> Sharing:
    """Apply a network's SharedRanges to a pool's addresses. They add up, and a share in any of them counts for all."""
    here = [shared for shared in shared_ranges if shared.spec.network == network]
    parts = {shared.name: part for shared in here if (part := shared.governed(addresses))}
    if not parts:
        return UNSHARED
    governed = SpanSet(span for part in parts.values() for span in part)
    return Sharing(tuple(sorted(parts)), governed, governed - SpanSet(span for shared in here for span in shared.own))
