"""What an operator remembers of the RangeHandovers and their carriers."""

import asyncio
from collections import defaultdict
from collections.abc import Collection

from cachetools import TTLCache

from moorage.addresses import Holdings
from moorage.api.clusters import Cluster
from moorage.api.handovers import RangeHandover
from moorage.api.references import PoolKey
from moorage.base import clock
from moorage.pools.pool import Pool
from moorage.runtime.index import index_of
from moorage.runtime.informer import Informer


class HandoverTracker:
    def __init__(self, handovers: Informer[RangeHandover], clusters: Informer[Cluster] | None) -> None:
        self._handovers, self._clusters = handovers, clusters
        self._names: defaultdict[str, Holdings[str]] = defaultdict(Holdings)
        """By network."""
        self._departed: dict[str, RangeHandover] = {}
        self.by_carrier = index_of([handovers], lambda handover: handover.spec.carrier.uid)
        self.amending: defaultdict[PoolKey, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Taken by a bind while it amends an offer, since only one of several conditional writes could succeed."""
        self.refusing: TTLCache[str, float] = TTLCache(100_000, 300, clock.monotonic)
        """By UID, when to try again a Cluster or pool whose admission has refused an annotation."""
        self.deleted_copies: TTLCache[str, None] = TTLCache(100_000, 600, clock.monotonic)
        """The UIDs of the claims that a move brought, and that were deleted before they were served."""

        handovers.on_change.append(self._handover_changed)
        if clusters:
            clusters.on_change.append(self._cluster_changed)

    @property
    def departed_endpoints(self) -> Collection[RangeHandover]:
        """A live view of the notes of endpoints whose Cluster is gone."""
        return self._departed.values()

    def of(self, pool: Pool) -> list[RangeHandover]:
        """Return the RangeHandovers that offer any of the pool's addresses."""
        if not (offered := self._names.get(pool.network)):
            return []
        names = dict.fromkeys(name for block in pool.own_blocks for name in offered.overlapping(block))
        return list(filter(None, (self._handovers.get("", name) for name in names)))

    def _handover_changed(self, old: RangeHandover | None, new: RangeHandover | None) -> None:
        if old:
            self._departed.pop(old.uid, None)
            for block in old.addresses.blocks():
                self._names[old.spec.network].remove(block, old.name)
        if new:
            for block in new.addresses.blocks():
                self._names[new.spec.network].add(block, new.name)
            self._look_for_carrier(new)

    def _cluster_changed(self, old: Cluster | None, new: Cluster | None) -> None:
        for cluster in filter(None, (old, new)):
            for note in self.by_carrier[cluster.uid]:
                self._look_for_carrier(note)

    def _look_for_carrier(self, note: RangeHandover) -> None:
        carrier = note.spec.carrier
        cluster = self._clusters.get(*carrier.object_key) if self._clusters else None
        if note.endpoint and not (cluster and cluster.uid == carrier.uid):
            self._departed[note.uid] = note
        else:
            self._departed.pop(note.uid, None)
