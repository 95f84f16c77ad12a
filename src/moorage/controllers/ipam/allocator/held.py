"""Sums up the holds on a pool's addresses, for the messages of the claims that wait."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from moorage.api.records import AddressRecord, RecordState
from moorage.api.references import PoolKey
from moorage.api.shares import WITHDRAWN
from moorage.pools.pool import Pool
from moorage.records.holds import Lasts, holds_of
from moorage.runtime.index import Index

_SHORTEST_FIRST = (
    Lasts.UNTIL_ITS_DEADLINE,
    Lasts.WHILE_NEEDED,
    Lasts.UNTIL_THE_OTHER_CLUSTER_LETS_GO,
    Lasts.UNTIL_A_PERSON_ACTS,
)


class HeldSummary(NamedTuple):
    first_deadlines: dict[Lasts, str]
    """For each way in which a hold ends, from the shortest to the longest. It is empty if some hold has none."""
    has_resting: bool


class HeldAddresses:
    """It keeps each summary until a held record or the pool changes, so a backlog of claims shares one."""

    def __init__(self, held: Index[PoolKey, AddressRecord], pools: Mapping[PoolKey, Pool]) -> None:
        self._held, self._pools = held, pools
        self._summaries: dict[PoolKey, tuple[Pool | None, HeldSummary]] = {}

    def forget(self) -> None:
        """Drop every summary. Call it when a held record comes, changes or goes."""
        self._summaries.clear()

    def of(self, key: PoolKey) -> HeldSummary:
        pool = self._pools.get(key)
        if key not in self._summaries or self._summaries[key][0] is not pool:
            records = (*self._held[key], *self._through_others(pool))
            # A withdrawn block is not given again when its rest ends.
            self._summaries[key] = pool, _summarize([record for record in records if record.claim != WITHDRAWN])
        return self._summaries[key][1]

    def _through_others(self, pool: Pool | None) -> Iterator[AddressRecord]:
        """Yield the held records that other pools, which may be gone by now, have for this pool's addresses."""
        if pool is None or pool.layout is None:
            return
        network, addresses = pool.network, pool.layout.addresses
        for record in (record for key in self._held if key != pool.key for record in self._held[key]):
            if record.spec.network == network and record.block and addresses.meets(record.block.span):
                yield record


def _summarize(records: list[AddressRecord]) -> HeldSummary:
    deadlines: dict[Lasts, list[str]] = {}
    for record in records:
        if ways := {hold.reason.lasts for hold in holds_of(record)}:
            deadlines.setdefault(max(ways, key=_SHORTEST_FIRST.index), []).append(record.spec.until or "")
    first = {lasts: min(deadlines[lasts]) for lasts in _SHORTEST_FIRST if lasts in deadlines}
    return HeldSummary(first, any(record.state is RecordState.RESTING for record in records))
