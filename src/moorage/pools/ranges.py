"""A range is a set of overlapping pools in one network. It has one home, the cluster that may give all of it."""

from collections.abc import Iterable
from typing import NamedTuple

from moorage.addresses import Span, SpanSet
from moorage.api.references import PoolKey
from moorage.pools.pool import Pool


class Range(NamedTuple):
    network: str
    addresses: SpanSet
    pools: tuple[PoolKey, ...]
    """In order."""


def ranges_of(pools: Iterable[Pool]) -> list[Range]:
    """Join the pools that share an address, directly or through others. Those on an outside system are in none."""
    spans = sorted((pool.network, span, pool.key) for pool in pools for span in pool.own_range)
    joined = {key: [key] for *_, key in spans}
    reach: tuple[str, int, PoolKey] | None = None
    for network, span, key in spans:
        if reach and reach[0] == network and span.first <= reach[1] and joined[key] is not joined[reach[2]]:
            fewer, more = sorted((joined[key], joined[reach[2]]), key=len)
            more += fewer
            joined |= dict.fromkeys(fewer, more)
        if reach is None or (network, span.last) > reach[:2]:
            reach = network, span.last, key
    parts: dict[tuple[str, PoolKey], list[Span]] = {}
    for network, span, key in spans:
        parts.setdefault((network, joined[key][0]), []).append(span)
    return [Range(network, SpanSet(own), tuple(sorted(joined[key]))) for (network, key), own in parts.items()]
